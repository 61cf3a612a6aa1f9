#include "sql/formats/binary/fields.h"

#include "sql/analysis/name_map.h"

struct FieldFinder {
    const BinaryPiece *piece;
    NameMap fields;
    bool *is_scanned;
};

DecodedRows decoded_rows_new(const BinaryPiece *piece, Arena *arena, u32 rows)
{
    u32 count = piece->request->fields.count;
    return (DecodedRows){ rows, ARENA_ZEROED(arena, const Vector *, count), ARENA_ZEROED(arena, const u8 *, count) };
}

static const Vector *column_at(const BinaryPiece *piece, Arena *arena, const DecodedRows *decoded, u32 position)
{
    Fields fields = piece->request->fields;
    if (position < fields.count && decoded->values[position])
        return decoded->values[position];
    if (position < fields.count)
        return vector_defaults(arena, fields.items[position].type, decoded->rows);
    if (position < FORMAT_GAPS(fields, 0))
        return input_file_column(arena, piece->file, position - fields.count, decoded->rows);
    u32 field = position - FORMAT_GAPS(fields, 0);
    const Type *flag = type_of(TYPE_UINT8);
    if (decoded->gaps[field])
        return vector_over(arena, flag, decoded->gaps[field], NULL, decoded->rows);
    bool is_omitted = !decoded->values[field] && piece->context->settings->input_format_defaults_for_omitted_fields;
    return vector_repeat(arena, vector_of_integer(arena, flag, is_omitted), 0, decoded->rows);
}

bool decoded_rows_push(const BinaryPiece *piece, Arena *arena, const DecodedRows *decoded, Pipe *pipe)
{
    const ScanRequest *scan = piece->request->scan;
    Block all = block_new(arena, scan->column_count, decoded->rows);
    for (u32 i = 0; i < all.count; i++)
        all.columns[i] = column_at(piece, arena, decoded, scan->columns[i].position);
    for (u32 start = 0; start < all.rows; start += BLOCK_ROWS) {
        Block block = block_slice(pipe_arena(pipe), &all, start, MIN(BLOCK_ROWS, all.rows - start));
        if (!pipe_push(pipe, &block))
            return false;
    }
    return true;
}

FieldFinder *field_finder_create(const BinaryPiece *piece)
{
    const ReadRequest *request = piece->request;
    Fields fields = request->fields;
    FieldFinder *finder =
        ARENA_NEW(piece->arena, FieldFinder, piece, { piece->arena }, ARENA_ZEROED(piece->arena, bool, fields.count));
    FOR_EACH (field, fields)
        name_map_add(&finder->fields, field->name, field);
    for (u32 i = 0; i < request->scan->column_count; i++) {
        u32 position = request->scan->columns[i].position;
        if (position >= FORMAT_GAPS(fields, 0))
            position -= FORMAT_GAPS(fields, 0);
        if (position < fields.count)
            finder->is_scanned[position] = true;
    }
    return finder;
}

const Field *field_finder_find(const FieldFinder *finder, Str name, bool may_skip)
{
    const Field *field = name_map_get(&finder->fields, name);
    if (!field && !may_skip)
        fail(INCORRECT_DATA, "%s has the unknown column `%.*s`", finder->piece->name, STR_ARG(name));
    return field;
}

bool field_finder_is_scanned(const FieldFinder *finder, const Field *field)
{
    return finder->is_scanned[field->id];
}

void fail_without_fields(const BinaryPiece *piece)
{
    fail(INCORRECT_DATA, "%s has none of the columns, such as `%.*s`", piece->name,
         STR_ARG(piece->request->fields.items[0].name));
}
