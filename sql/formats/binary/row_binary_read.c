/* Cutting finds where each row starts, and checks its sizes. Decoding then goes a column at a time through a tile of
 * rows, with a place in each. */
#include "sql/analysis/analyze.h"
#include "sql/formats/binary/fields.h"
#include "sql/formats/binary/partial.h"
#include "sql/formats/binary/row_binary.h"
#include "sql/formats/binary/scanner.h"

#define TILE_ROWS 512

typedef struct {
    const Coding *coding;
    const Field *field; /* NULL if the column is skipped */
} SentColumn;

/* What cutting passes over next: bytes that it need not look at, and then a value, unless `coding` is NULL. */
typedef struct {
    size_t bytes;
    const Coding *coding;
} Stride;

typedef struct {
    Fields named; /* by the header, with the types that it gives */
    LIST(SentColumn) columns;
    LIST(Stride) strides;
} RowShape;

typedef LIST(size_t) RowStarts;

/* One column of a piece, as it is decoded. */
typedef struct {
    SentColumn sent;
    Builder values;
    u8 *gaps;
} ColumnReader;

static RowLimits limits_of(const Settings *settings)
{
    u64 string_bytes = settings->format_binary_max_string_size, elements = settings->format_binary_max_array_size;
    return (RowLimits){ string_bytes ? string_bytes : UINT64_MAX, elements ? elements : UINT64_MAX };
}

static const Coding *as_settings_ask(const BinaryPiece *piece, Arena *arena, const Coding *coding)
{
    const Settings *settings = piece->context->settings;
    return coding_with_json_text(coding, arena, settings->input_format_binary_read_json_as_string ? settings : NULL);
}

static bool take_header(const BinaryPiece *piece, Cursor *cursor, Fields *named)
{
    const RowBinaryKind *kind = piece->format->data;
    u64 count;
    if (!partial_varint(cursor, &count))
        return false;
    if (count > MOST_COLUMNS)
        fail(TOO_LARGE_ARRAY_SIZE, "%s has a header of %lu columns, and the most is %d", piece->name, count,
             MOST_COLUMNS);
    Cursor texts = *cursor;
    for (u64 i = 0; i < count * (1 + kind->has_types); i++) {
        if (!partial_sized(cursor, LONGEST_COLUMN_NAME, &(Str){ 0 }))
            return false;
    }
    Arena *shared = piece->context->shared;
    for (u32 i = 0; i < count; i++)
        LIST_ADD(shared, named, (Field){ i, str_copy(shared, cursor_sized(&texts)) });
    for (u32 i = 0; kind->has_types && i < count; i++)
        named->items[i].type = type_parse(shared, cursor_sized(&texts));
    return true;
}

static void add_column(const BinaryPiece *piece, RowShape *shape, const Field *field, const Field *named)
{
    Context *context = piece->context;
    if (!field && !named->type)
        fail(INCORRECT_DATA, "%s has the unknown column `%.*s`, which cannot be skipped without its type", piece->name,
             STR_ARG(named->name));
    bool checks_type = field && named->type && context->settings->input_format_with_types_use_header;
    if (checks_type && !type_equal(field->type, named->type))
        fail(INCORRECT_DATA, "%s has column `%.*s` as %s, not as %s", piece->name, STR_ARG(field->name),
             type_name(piece->arena, named->type), type_name(piece->arena, field->type));
    const Coding *coding = coding_of(context->shared, field ? field->type : named->type, false);
    LIST_ADD(context->shared, &shape->columns, (SentColumn){ as_settings_ask(piece, context->shared, coding), field });
}

static void match_by_name(const BinaryPiece *piece, RowShape *shape)
{
    const FieldFinder *finder = field_finder_create(piece);
    bool *is_taken = ARENA_ZEROED(piece->arena, bool, piece->request->fields.count);
    bool names_a_field = false;
    FOR_EACH (named, shape->named) {
        const Field *field =
            field_finder_find(finder, named->name, piece->context->settings->input_format_skip_unknown_fields);
        if (field && is_taken[field->id])
            fail(INCORRECT_DATA, "%s has two columns named `%.*s`", piece->name, STR_ARG(field->name));
        if (field)
            names_a_field = is_taken[field->id] = true;
        add_column(piece, shape, field, named);
    }
    if (!names_a_field)
        fail_without_fields(piece);
}

static void match_by_position(const BinaryPiece *piece, RowShape *shape)
{
    Fields fields = piece->request->fields;
    bool has_types = ((const RowBinaryKind *)piece->format->data)->has_types;
    if (has_types && shape->named.count != fields.count)
        fail(INCORRECT_DATA, "%s has %u columns, not %u", piece->name, shape->named.count, fields.count);
    for (u32 i = 0; i < fields.count; i++)
        add_column(piece, shape, &fields.items[i], has_types ? &shape->named.items[i] : &(Field){ 0 });
}

static void plan_strides(Arena *arena, RowShape *shape, bool has_defaults)
{
    size_t bytes = 0;
    FOR_EACH (column, shape->columns) {
        const Coding *coding = column->coding;
        if (coding->width && !coding->type->nullable && !has_defaults) {
            bytes += coding->width;
            continue;
        }
        LIST_ADD(arena, &shape->strides, (Stride){ bytes, coding });
        bytes = 0;
    }
    if (bytes)
        LIST_ADD(arena, &shape->strides, (Stride){ bytes });
}

/* NULL if the bytes end inside the header. */
static const RowShape *find_shape(const BinaryPiece *piece, Cursor *cursor)
{
    const RowBinaryKind *kind = piece->format->data;
    Context *context = piece->context;
    RowShape shape = { 0 };
    if (kind->has_names && !take_header(piece, cursor, &shape.named))
        return NULL;
    if (piece->request->scan && kind->has_names && context->settings->input_format_with_names_use_header)
        match_by_name(piece, &shape);
    else if (piece->request->scan)
        match_by_position(piece, &shape);
    plan_strides(context->shared, &shape, kind->has_defaults);
    return arena_copy(context->shared, &shape, sizeof shape);
}

INLINE bool skip_value(const Coding *coding, Cursor *cursor, const RowLimits *limits)
{
    if (coding->layout != &number_layout && coding->layout != &string_layout) {
        /* The copy lets the caller's cursor stay in registers. */
        Cursor copy = *cursor;
        bool is_whole = coding_skip_row(coding, &copy, limits);
        cursor->at = copy.at;
        return is_whole;
    }
    if (coding->type->nullable && !cursor_left(cursor))
        return false;
    if (coding->type->nullable && *cursor->at++)
        return true;
    u64 size = coding->width;
    return (size || partial_size(cursor, limits->string_bytes, &size)) && partial_skip(cursor, size);
}

INLINE bool skip_row(const RowShape *shape, bool has_defaults, Cursor *cursor, const RowLimits *limits)
{
    for (const Stride *stride = shape->strides.items, *end = stride + shape->strides.count; stride < end; stride++) {
        if (!partial_skip(cursor, stride->bytes) || (has_defaults && !cursor_left(cursor)))
            return false;
        if (!stride->coding || (has_defaults && *cursor->at++))
            continue;
        if (!skip_value(stride->coding, cursor, limits))
            return false;
    }
    return true;
}

static void cut_rows(BinaryPiece *piece)
{
    Cursor header = cursor_over(piece->bytes, CANNOT_READ_ALL_DATA, piece->name);
    if (!piece->header)
        piece->header = find_shape(piece, &header);
    if (!piece->header)
        return;
    piece->whole = piece->bytes.size - cursor_left(&header);
    if (!piece->request->scan)
        return;
    const RowShape *shape = piece->header;
    bool has_defaults = ((const RowBinaryKind *)piece->format->data)->has_defaults;
    RowLimits limits = limits_of(piece->context->settings);
    RowStarts starts = { 0 };
    size_t whole = piece->whole;
    for (Cursor cursor = header; cursor_left(&cursor) && skip_row(shape, has_defaults, &cursor, &limits);) {
        size_t end = piece->bytes.size - cursor_left(&cursor);
        if (end == whole)
            fail(INCORRECT_DATA, "%s has bytes, though its rows take none", piece->name);
        LIST_ADD(piece->arena, &starts, whole);
        whole = end;
    }
    piece->whole = whole;
    piece->rows = starts.count;
    piece->state = starts.items;
}

/* Takes a byte from each row that has no 1 in `blanks` yet, and adds the rows where it is not 0. */
static void take_flags(const u8 **restrict places, u8 *restrict blanks, size_t rows)
{
    for (size_t i = 0; i < rows; i++) {
        if (!blanks[i])
            blanks[i] = *places[i]++ != 0;
    }
}

INLINE void take_each(char *restrict out, const u8 **restrict places, const u8 *blanks, size_t rows, size_t width)
{
    for (size_t i = 0; i < rows; i++) {
        if (blanks && blanks[i]) {
            memset(out + i * width, 0, width);
            continue;
        }
        memcpy(out + i * width, places[i], width);
        places[i] += width;
    }
}

static void take_numbers(const Coding *coding, void *values, const u8 **places, const u8 *blanks, size_t rows)
{
    char bytes[TILE_ROWS * sizeof(u256)];
    if (coding->width == sizeof(u8))
        take_each(bytes, places, blanks, rows, sizeof(u8));
    else if (coding->width == sizeof(u16))
        take_each(bytes, places, blanks, rows, sizeof(u16));
    else if (coding->width == sizeof(u32))
        take_each(bytes, places, blanks, rows, sizeof(u32));
    else if (coding->width == sizeof(u64))
        take_each(bytes, places, blanks, rows, sizeof(u64));
    else
        take_each(bytes, places, blanks, rows, coding->width);
    numbers_from_bytes(coding, values, bytes, blanks, rows);
}

static void take_strings(Arena *arena, const Coding *coding, Str *restrict strings, const u8 **places, const u8 *blanks,
                         size_t rows, Cursor cursor)
{
    Str blank = { blanks ? arena_zeroed(arena, coding->width, 1) : NULL, coding->width };
    for (size_t i = 0; i < rows; i++) {
        if (blanks && blanks[i]) {
            strings[i] = blank;
            continue;
        }
        cursor.at = places[i];
        u64 size = coding->width;
        if (!size)
            partial_varint(&cursor, &size);
        strings[i] = (Str){ (const char *)cursor.at, size };
        places[i] = cursor.at + size;
    }
}

static void take_scalars(ColumnReader *column, const u8 **places, const u8 *gaps, size_t rows, Cursor cursor)
{
    const Coding *coding = column->sent.coding;
    Builder *builder = &column->values;
    const u8 *blanks = gaps;
    if (builder->nulls) {
        u8 *nulls = builder->nulls + builder->rows;
        if (gaps)
            memcpy(nulls, gaps, rows);
        take_flags(places, nulls, rows);
        blanks = nulls;
    }
    void *values = builder->data + (size_t)builder->rows * coding->type->width;
    if (coding->layout == &number_layout)
        take_numbers(coding, values, places, blanks, rows);
    else
        take_strings(builder->arena, coding, values, places, blanks, rows, cursor);
    builder->rows += rows;
}

/* `cursor` ends where the rows do. */
static void take_tile(ColumnReader *column, const u8 **places, size_t first_row, size_t rows, Cursor cursor)
{
    const Coding *coding = column->sent.coding;
    u8 *gaps = column->gaps ? column->gaps + first_row : NULL;
    if (gaps)
        take_flags(places, gaps, rows);
    if (coding->layout == &number_layout || coding->layout == &string_layout) {
        take_scalars(column, places, gaps, rows, cursor);
        return;
    }
    for (size_t i = 0; i < rows; i++) {
        cursor.at = places[i];
        if (gaps && gaps[i])
            builder_add_default(&column->values);
        else
            coding_read_row(coding, &column->values, &cursor);
        places[i] = cursor.at;
    }
}

static ColumnReader start_column(Arena *arena, SentColumn sent, u32 rows, bool has_defaults)
{
    ColumnReader column = { sent, builder_start(arena, sent.coding->type, rows) };
    if (sent.coding->type->nullable)
        column.values.nulls = ARENA_ZEROED(arena, u8, rows);
    if (has_defaults)
        column.gaps = ARENA_ZEROED(arena, u8, rows);
    return column;
}

static bool push_rows(BinaryPiece *piece, Pipe *pipe)
{
    const RowShape *shape = piece->header;
    const size_t *starts = piece->state;
    Arena *arena = piece->arena;
    u32 rows = piece->rows;
    bool has_defaults = ((const RowBinaryKind *)piece->format->data)->has_defaults;
    ColumnReader *columns = ARENA_ARRAY(arena, ColumnReader, shape->columns.count);
    for (u32 i = 0; i < shape->columns.count; i++) {
        columns[i] = start_column(arena, shape->columns.items[i], rows, has_defaults);
        /* The shape's is every executor's. */
        columns[i].sent.coding = as_settings_ask(piece, arena, columns[i].sent.coding);
    }
    Cursor cursor = binary_piece_cursor(piece);
    for (size_t first = 0; first < rows; first += TILE_ROWS) {
        const u8 *places[TILE_ROWS];
        size_t count = MIN(TILE_ROWS, rows - first);
        for (size_t row = 0; row < count; row++)
            places[row] = cursor.at + starts[first + row];
        for (u32 i = 0; i < shape->columns.count; i++)
            take_tile(&columns[i], places, first, count, cursor);
    }
    DecodedRows decoded = decoded_rows_new(piece, arena, rows);
    for (ColumnReader *column = columns; column < columns + shape->columns.count; column++) {
        if (!column->sent.field)
            continue;
        decoded.values[column->sent.field->id] = builder_finish(&column->values);
        decoded.gaps[column->sent.field->id] = column->gaps;
    }
    return decoded_rows_push(piece, arena, &decoded, pipe);
}

static const Cutter row_cutter = { cut_rows, push_rows };

static Fields describe(const BinaryPiece *piece)
{
    return ((const RowShape *)piece->header)->named;
}

Fields row_binary_infer(Context *context, const Format *format, Input *input)
{
    if (!((const RowBinaryKind *)format->data)->has_types)
        fail(BAD_ARGUMENTS, "%s does not name its types, so it needs a structure", format->name);
    return binary_infer(context, format, &row_cutter, input, describe);
}

Source *row_binary_read(Context *context, const Format *format, const ReadRequest *request)
{
    return binary_source(context, format, &row_cutter, request);
}
