/* In RowBinary a JSON is a count, and each path with its value. In Native it is text, or else a column for each typed
 * path, one for each path that its prefix names, and, unless it is flattened, a Map of the others to their values as
 * RowBinary. */
#include <stdlib.h>

#include "sql/formats/binary/open_types.h"
#include "sql/formats/binary/partial.h"

enum { FIRST_LAYOUT = 0, TEXT_LAYOUT = 1 };

static void write_row(const Coding *coding, Buffer *out, const Vector *vector, u32 row)
{
    const JsonOf *json = coding->type->json;
    const Type *typed = json->typed;
    Str document = vector_str(vector, row);
    u64 count = typed->child_count;
    Entry entry;
    for (Cursor cursor = document_cursor(document); document_next(&cursor, &entry);)
        count += json_typed_position(json, entry.path) < 0;
    buffer_add_varint(out, count);
    for (u32 i = 0; i < typed->child_count; i++) {
        Arena *scratch = arena_child(out->arena);
        Str value = document_find(document, typed->child_names[i]);
        const Vector *dynamic = vector_over(scratch, type_of(TYPE_STRING), &value, NULL, 1);
        buffer_add_sized(out, typed->child_names[i]);
        coding_write_row(&coding->children[i], out, dynamics_extract(scratch, dynamic, typed->children[i]), 0);
        arena_destroy(scratch);
    }
    for (Cursor cursor = document_cursor(document); document_next(&cursor, &entry);) {
        if (json_typed_position(json, entry.path) < 0) {
            buffer_add_sized(out, entry.path);
            dynamic_to_binary(out, entry.value, NULL);
        }
    }
}

static bool skip_row(const Coding *coding, Cursor *cursor, const RowLimits *limits)
{
    u64 count;
    if (!partial_varint(cursor, &count))
        return false;
    if (count > MOST_JSON_PATHS)
        fail(TOO_LARGE_ARRAY_SIZE, "%s has a JSON value of %lu paths, and the most is %d", cursor->what, count,
             MOST_JSON_PATHS);
    for (Str path; count; count--) {
        if (!partial_sized(cursor, LONGEST_JSON_PATH, &path))
            return false;
        i64 typed = json_typed_position(coding->type->json, path);
        if (!(typed < 0 ? dynamic_skip_binary(cursor, limits, NULL)
                        : coding_skip_row(&coding->children[typed], cursor, limits)))
            return false;
    }
    return true;
}

/* A default is left out. */
static const Str *typed_values(Arena *arena, const Type *type, const Vector *vector)
{
    Str absent = *dynamics_of(arena, type, vector_defaults(arena, type, 1));
    Str *values = dynamics_of(arena, type, vector);
    for (u32 row = 0; row < vector->rows; row++)
        values[row].size = str_equal(values[row], absent) ? 0 : values[row].size;
    return values;
}

/* Sorts the columns, and fails if a row has a value at one path in two of them. */
static Str *join_columns(Arena *arena, PathColumns columns, u32 rows, const Cursor *source)
{
    Str *documents = documents_join(arena, columns, rows);
    for (u32 row = 0; row < rows; row++) {
        Entry entry, last = { 0 };
        for (Cursor cursor = document_cursor(documents[row]); document_next(&cursor, &entry); last = entry) {
            if (last.path.data && str_equal(last.path, entry.path))
                fail(INCORRECT_DATA, "%s has a JSON value with the path `%.*s` twice", source->what,
                     STR_ARG(entry.path));
        }
    }
    return documents;
}

static void read_row(const Coding *coding, Builder *builder, Cursor *cursor)
{
    Arena *scratch = arena_child(builder->arena);
    PathColumns columns = { 0 };
    for (u64 left = cursor_varint(cursor); left; left--) {
        PathColumn column = { cursor_sized(cursor), 1 };
        i64 typed = json_typed_position(coding->type->json, column.path);
        if (typed < 0) {
            Str value = dynamic_from_binary(scratch, cursor, NULL);
            column.values = arena_copy(scratch, &value, sizeof value);
        } else {
            Builder value = builder_start(scratch, coding->children[typed].type, 1);
            coding_read_row(&coding->children[typed], &value, cursor);
            column.values = typed_values(scratch, value.type, builder_finish(&value));
        }
        LIST_ADD(scratch, &columns, column);
    }
    builder_add_str(builder, *join_columns(scratch, columns, 1, cursor));
    arena_destroy(scratch);
}

/* A Native coding has a child for each of its `paths`, and then any Map. With no `paths`, its one child is the text. */
static Coding *use_columns(Coding *coding, Arena *arena, const Str *named, u32 count, bool is_flattened)
{
    const Type *typed = coding->type->json->typed, *string = type_of(TYPE_STRING);
    const Type *dynamic = type_dynamic(arena, coding->type->max_types);
    u32 total = typed->child_count + count;
    Coding *children = ARENA_ARRAY(arena, Coding, total + 1);
    Str *paths = ARENA_ARRAY(arena, Str, total);
    for (u32 i = 0; i < total; i++) {
        bool is_typed = i < typed->child_count;
        children[i] = *coding_of(arena, is_typed ? typed->children[i] : dynamic, true);
        paths[i] = is_typed ? typed->child_names[i] : named[i - typed->child_count];
    }
    children[total] = *coding_of(arena, type_map(arena, string, string), true);
    *coding = (Coding){ coding->layout, coding->type,   .child_count = total + !is_flattened,
                        children,       .paths = paths, .is_flattened = is_flattened };
    return children;
}

static u32 path_count(const Coding *coding)
{
    return coding->child_count - !coding->is_flattened;
}

static void use_text(Coding *coding, Arena *arena, const Settings *settings)
{
    *coding = (Coding){ coding->layout, coding->type, .child_count = 1, coding_of(arena, type_of(TYPE_STRING), true),
                        .settings = settings };
}

static PathColumns sorted_columns(Arena *arena, const Vector *flat)
{
    PathColumns columns = { 0 };
    documents_split(arena, &columns, flat);
    if (columns.count)
        qsort(columns.items, columns.count, sizeof *columns.items, compare_leading_strs);
    return columns;
}

/* Every row's value for a child. The path is left with none among the columns. */
static const Vector *take_column(const Coding *coding, u32 child, Arena *arena, PathColumns columns, u32 rows)
{
    PathColumn *column = columns.count ? bsearch(&coding->paths[child], columns.items, columns.count, sizeof *column,
                                                 compare_leading_strs)
                                       : NULL;
    Str *values = ARENA_ARRAY(arena, Str, rows);
    for (u32 row = 0; row < rows; row++)
        values[row] = (Str){ (const char *)values, 0 };
    for (u32 i = 0; column && i < column->count; i++)
        values[column->rows[i]] = column->values[i];
    if (column)
        column->count = 0;
    return dynamics_extract(arena, vector_over(arena, type_of(TYPE_STRING), values, NULL, rows),
                            coding->children[child].type);
}

static void fit(Coding *coding, Arena *arena, const Vector *vector, const Settings *settings)
{
    if (settings->output_format_native_write_json_as_string) {
        use_text(coding, arena, settings);
        coding->outline = (Str){ arena_copy(arena, &(u64){ TEXT_LAYOUT }, sizeof(u64)), sizeof(u64) };
        return;
    }
    const JsonOf *json = coding->type->json;
    const Vector *flat = vector_flatten(arena, vector);
    PathColumns columns = sorted_columns(arena, flat);
    PathColumns ranked = { arena_copy(arena, columns.items, columns.count * sizeof *columns.items), columns.count };
    Str *named = ARENA_ARRAY(arena, Str, columns.count);
    u32 count = 0;
    bool is_flattened = settings->output_format_native_use_flattened_dynamic_and_json_serialization;
    for (u32 i = 0, chosen = is_flattened ? ranked.count : documents_choose(ranked, json); i < chosen; i++) {
        if (json_typed_position(json, ranked.items[i].path) < 0)
            named[count++] = ranked.items[i].path;
    }
    qsort(named, count, sizeof *named, compare_leading_strs);
    Coding *children = use_columns(coding, arena, named, count, is_flattened);
    for (u32 i = 0; i < json->typed->child_count; i++)
        children[i] =
            *coding_for_values(&children[i], arena, take_column(coding, i, arena, columns, flat->rows), settings);
    for (u32 i = 0; i < count; i++) {
        const PathColumn *column =
            bsearch(&named[i], columns.items, columns.count, sizeof *column, compare_leading_strs);
        Coding *own = &children[json->typed->child_count + i];
        *own = *coding_for_values(own, arena, vector_over(arena, own->type, column->values, NULL, column->count),
                                  settings);
    }
    coding->outline = outline_of_names(arena, is_flattened ? FLATTENED_LAYOUT : FIRST_LAYOUT, named, count);
}

static bool take_outline(Coding *coding, PrefixReader *reader)
{
    u64 version;
    if (!partial_u64(reader->cursor, &version))
        return false;
    if (version > FLATTENED_LAYOUT)
        fail(NOT_IMPLEMENTED, "%s has a JSON in layout %lu, where only 0 to 3 are known", reader->cursor->what,
             version);
    Str *named;
    u32 count;
    if (version == TEXT_LAYOUT)
        use_text(coding, reader->arena, reader->settings);
    else if (outline_take_names(reader, version == FIRST_LAYOUT, MOST_JSON_PATHS, &named, &count))
        use_columns(coding, reader->arena, named, count, version == FLATTENED_LAYOUT);
    else
        return false;
    return true;
}

static const Vector *shared_maps(Arena *arena, const Type *type, const Str *documents, u32 rows)
{
    Builder maps = builder_start(arena, type, rows);
    Buffer value = { arena };
    for (u32 row = 0; row < rows; row++) {
        Entry entry;
        for (Cursor cursor = document_cursor(documents[row]); document_next(&cursor, &entry); value.size = 0) {
            dynamic_to_binary(&value, entry.value, NULL);
            builder_add(maps.children);
            builder_add_view(&maps.children->children[0], entry.path);
            builder_add_str(&maps.children->children[1], buffer_finish(&value));
        }
        builder_end_array(&maps);
    }
    return builder_finish(&maps);
}

static void write_column(const Coding *coding, Arena *scratch, Buffer *out, const Vector *vector)
{
    const Vector *flat = vector_flatten(scratch, vector);
    const Coding *last = &coding->children[path_count(coding)];
    nulls_write(coding, out, flat);
    if (!coding->paths) {
        const Type *plain = type_plain(scratch, coding->type);
        Str *texts = text_write_all(scratch, text_writer(scratch, coding->settings, plain, TEXT_JSON),
                                    vector_retype(scratch, flat, plain));
        coding_write(last, scratch, out, vector_over(scratch, last->type, texts, NULL, flat->rows));
        return;
    }
    PathColumns columns = sorted_columns(scratch, flat);
    Arena *arena = arena_child(scratch);
    for (u32 i = 0; i < path_count(coding); i++) {
        coding_write(&coding->children[i], arena, out, take_column(coding, i, arena, columns, flat->rows));
        arena_reset(arena);
    }
    if (!coding->is_flattened)
        coding_write(last, scratch, out,
                     shared_maps(scratch, last->type, documents_join(scratch, columns, flat->rows), flat->rows));
}

static Str *read_texts(const Coding *coding, Arena *arena, Cursor *cursor, const u8 *nulls, u32 rows)
{
    const Vector *texts = coding_read(coding->children, arena, cursor, rows);
    JsonParser *parser = json_parser(arena, coding->settings, coding->type);
    Str *documents = ARENA_ARRAY(arena, Str, rows);
    for (u32 row = 0; row < rows; row++) {
        Str text = vector_str(texts, row);
        documents[row] = nulls && nulls[row] ? str_slice(text, 0, 0) : document_of_text(parser, arena, text, cursor);
    }
    return documents;
}

static void add_shared_columns(Arena *arena, PathColumns *columns, const JsonOf *json, const Vector *maps,
                               const Cursor *cursor)
{
    const Vector *const *pairs = maps->children[0]->children;
    for (u32 row = 0; row < maps->rows; row++) {
        Span span = vector_span(maps, row);
        const u32 *own_row = span.size ? arena_copy(arena, &row, sizeof row) : NULL;
        for (u32 i = span.start; i < span.start + span.size; i++) {
            Str path = vector_str(pairs[0], i);
            cursor_expect(cursor, json_typed_position(json, path) < 0, "a typed path is among the shared ones");
            Str value = dynamic_from_checked_binary(arena, vector_str(pairs[1], i), cursor);
            LIST_ADD(arena, columns, (PathColumn){ path, 1, own_row, arena_copy(arena, &value, sizeof value) });
        }
    }
}

/* Keeps only the rows that have a value, since most paths may be rare. */
static PathColumn keep_values(Arena *arena, Str path, const Str *values, u32 rows)
{
    LIST(u32) filled = { 0 };
    LIST(Str) kept = { 0 };
    for (u32 row = 0; row < rows; row++) {
        if (values[row].size) {
            LIST_ADD(arena, &filled, row);
            LIST_ADD(arena, &kept, values[row]);
        }
    }
    strings_copy_bytes(arena, kept.items, kept.count);
    return (PathColumn){ path, kept.count, filled.items, kept.items };
}

static const Vector *read_column(const Coding *coding, Arena *arena, Cursor *cursor, u32 rows)
{
    const u8 *nulls = nulls_read(coding, arena, cursor, rows);
    if (!coding->paths)
        return vector_over(arena, coding->type, read_texts(coding, arena, cursor, nulls, rows), nulls, rows);
    const JsonOf *json = coding->type->json;
    PathColumns columns = { 0 };
    Arena *scratch = arena_child(arena);
    u32 last = path_count(coding);
    for (u32 i = 0; i < last; i++) {
        const Coding *child = &coding->children[i];
        cursor_expect(cursor, i < json->typed->child_count || json_typed_position(json, coding->paths[i]) < 0,
                      "a typed path comes twice");
        const Str *values = typed_values(scratch, child->type, coding_read(child, scratch, cursor, rows));
        LIST_ADD(arena, &columns, keep_values(arena, coding->paths[i], values, rows));
        arena_reset(scratch);
    }
    if (!coding->is_flattened)
        add_shared_columns(arena, &columns, json, coding_read(&coding->children[last], arena, cursor, rows), cursor);
    return vector_over(arena, coding->type, join_columns(arena, columns, rows, cursor), nulls, rows);
}

static bool scan_column(Scanner *scanner, ScanStep *step, Cursor *cursor)
{
    for (u32 i = step->coding->child_count; i--;)
        scanner_push_values(scanner, &step->coding->children[i], step->count);
    scanner_push_bytes(scanner, step->coding->type->nullable ? step->count : 0);
    return true;
}

const BinaryLayout json_layout = {
    .write = write_column, read_column, scan_column, write_row, skip_row, read_row, fit, take_outline
};
