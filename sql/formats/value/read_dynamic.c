/* Reads a Dynamic as the type that a column of that one value would be inferred to have. */
#include "sql/analysis/name_map.h"
#include "sql/formats/read/guess.h"
#include "sql/formats/read/seen.h"
#include "sql/formats/value/reader.h"
#include "sql/functions/open/dynamic.h"

struct DynamicReader {
    Settings settings;
    Arena *scratch;
    NameMap readers; /* by style and code */
    JsonParser *json;
};

DynamicReader *dynamic_reader(Arena *arena, const Settings *settings)
{
    DynamicReader *reader = ARENA_NEW(arena, DynamicReader, *settings, arena_child(arena), { arena });
    reader->settings.schema_inference_make_columns_nullable = NULLABLE_IF_SEEN;
    reader->settings.enable_nullable_tuple_type = false;
    /* Or it would read a text once for each level of its nesting. */
    reader->settings.input_format_json_infer_array_of_dynamic_from_array_of_different_types = false;
    return reader;
}

static const Type *infer(DynamicReader *reader, Str text, TextStyle style)
{
    Arena *scratch = reader->scratch;
    Guess guess = { 0 };
    guess_cell(&(Guesser){ scratch, scratch, &reader->settings }, &guess,
               &(Tile){ scratch, &reader->settings, { style } }, 0, text);
    return type_plain(scratch, guess_type(scratch, &reader->settings, &guess));
}

static const TextReader *reader_for(DynamicReader *reader, const Type *type, TextStyle style)
{
    Arena *arena = reader->readers.arena;
    Buffer key = { reader->scratch };
    buffer_add_byte(&key, style);
    type_code_write(&key, type);
    const TextReader *known = name_map_get(&reader->readers, buffer_finish(&key));
    if (!known) {
        known = text_reader(arena, &reader->settings, type_copy(arena, type), style, 0);
        name_map_set(&reader->readers, str_copy(arena, buffer_finish(&key)), known);
    }
    return known;
}

static bool read_as(DynamicReader *reader, Arena *arena, const Type *type, Str text, TextStyle style, Str *value)
{
    Builder typed = builder_start(reader->scratch, type, 1);
    if (text_read(reader_for(reader, type, style), text, &typed) != TEXT_OK)
        return false;
    Buffer bytes = { reader->scratch };
    dynamic_write(&bytes, type, builder_finish(&typed), 0);
    *value = str_copy(arena, buffer_finish(&bytes));
    return true;
}

/* True for a value without parts, and for an array whose elements have no one type. */
static bool read_as_in_json_type(DynamicReader *reader, Arena *arena, Str text, Str *value)
{
    Arena *own = reader->readers.arena;
    if (!reader->json)
        reader->json = json_parser(own, &reader->settings, type_plain_json(own));
    if (text.data[0] == '{' || !json_parse_dynamic(reader->json, arena, text, value))
        return false;
    return text.data[0] != '[' || dynamic_open(*value).code.data[1] == CODE_DYNAMIC;
}

TextStatus dynamic_reader_read(DynamicReader *reader, Arena *arena, Str text, TextStyle style, Str *value)
{
    scratch_trim(reader->scratch);
    bool is_read = (style == TEXT_JSON && read_as_in_json_type(reader, arena, text, value)) ||
                   read_as(reader, arena, infer(reader, text, style), text, style, value) ||
                   read_as(reader, arena, type_of(TYPE_STRING), text, style, value);
    return status_of(is_read);
}
