/* RowBinary's JSON as a string of its text, which drivers ask for with a setting. */
#include "sql/formats/binary/open_types.h"
#include "sql/formats/binary/partial.h"
#include "sql/formats/value/json_parser.h"

static void write_row(const Coding *coding, Buffer *out, const Vector *vector, u32 row)
{
    JsonTexts *texts = coding->texts;
    if (!texts->writer)
        texts->writer = text_writer(texts->arena, coding->settings, type_plain(texts->arena, coding->type), TEXT_JSON);
    size_t start = sized_begin(out);
    text_write(texts->writer, out, vector, row);
    sized_end(out, start);
}

static bool skip_row(const Coding *coding, Cursor *cursor, const RowLimits *limits)
{
    return partial_sized(cursor, limits->string_bytes, &(Str){ 0 });
}

Str document_of_text(JsonParser *parser, Arena *arena, Str text, const Cursor *source)
{
    Str document;
    if (!json_parse_document(parser, arena, text, &document))
        fail(INCORRECT_DATA, "%s has a wrong JSON value. %s", source->what, json_parser_problem(parser)->message);
    return document;
}

static void read_row(const Coding *coding, Builder *builder, Cursor *cursor)
{
    JsonTexts *texts = coding->texts;
    if (!texts->parser)
        texts->parser = json_parser(texts->arena, coding->settings, coding->type);
    builder_add_view(builder, document_of_text(texts->parser, builder->arena, cursor_sized(cursor), cursor));
}

static const BinaryLayout json_text_layout = { .write_row = write_row, skip_row, read_row };

const Coding *coding_with_json_text(const Coding *coding, Arena *arena, const Settings *settings)
{
    if (!settings || !type_holds_open(coding->type))
        return coding;
    if (coding->type->id == TYPE_JSON)
        return ARENA_NEW(arena, Coding, &json_text_layout, coding->type, .settings = settings,
                         ARENA_NEW(arena, JsonTexts, arena));
    Coding *copy = arena_copy(arena, coding, sizeof *coding);
    Coding *children = ARENA_ARRAY(arena, Coding, coding->child_count);
    for (u32 i = 0; i < coding->child_count; i++)
        children[i] = *coding_with_json_text(&coding->children[i], arena, settings);
    copy->children = children;
    copy->settings = settings;
    return copy;
}
