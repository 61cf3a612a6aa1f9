/* Rows are laid out a tile at a time: first each row's size, then each column's values at their places. */
#include "sql/formats/binary/coding.h"
#include "sql/formats/binary/partial.h"
#include "sql/formats/binary/row_binary.h"
#include "sql/formats/binary/sink.h"

#define TILE_ROWS 1024

typedef struct {
    BinarySink base;
    const Coding *fields; /* as those of a tuple */
    const Settings *json_as_text;
} RowSink;

/* One column's values in a tile, as bytes. */
typedef struct {
    const char *numbers; /* `width` bytes each; without them, there are `strings` */
    size_t width;
    const Str *strings;
    bool are_sized;
    const u8 *nulls; /* a flag to write for each row, or NULL */
} Cells;

static const Str *encode_each(Arena *arena, const Coding *coding, const Vector *vector)
{
    Str *strings = ARENA_ARRAY(arena, Str, vector->rows);
    Buffer bytes = { arena };
    for (u32 row = 0; row < vector->rows; row++) {
        coding_write_row(coding, &bytes, vector, row);
        strings[row].size = bytes.size;
    }
    Str all = buffer_finish(&bytes);
    for (size_t row = 0, start = 0; row < vector->rows; start += strings[row++].size)
        strings[row] = str_slice(all, start, strings[row].size - start);
    return strings;
}

static Cells cells_of(Arena *arena, const Coding *coding, const Vector *vector)
{
    if (coding->layout != &number_layout && coding->layout != &string_layout)
        return (Cells){ .strings = encode_each(arena, coding, vector) };
    const Vector *flat = vector_flatten(arena, vector);
    const u8 *nulls = !coding->type->nullable ? NULL : flat->nulls ? flat->nulls : ARENA_ZEROED(arena, u8, flat->rows);
    if (coding->layout == &string_layout)
        return (Cells){ .strings = flat->data, !coding->width, nulls };
    char *numbers = arena_array(arena, flat->rows, coding->width);
    numbers_to_bytes(coding, numbers, flat->data, flat->rows);
    return (Cells){ numbers, coding->width, .nulls = nulls };
}

INLINE size_t varint_size(u64 value)
{
    return LIKELY(value < 0x80) ? 1 : CEIL_DIV(bit_width(value), 7);
}

/* Returns what every row takes besides. */
static size_t add_sizes(size_t *restrict sizes, Cells cells, size_t rows)
{
    if (cells.numbers && !cells.nulls)
        return cells.width;
    for (size_t i = 0; i < rows; i++) {
        size_t size = cells.numbers ? cells.width : cells.strings[i].size;
        size += cells.are_sized ? varint_size(size) : 0;
        sizes[i] += cells.nulls && cells.nulls[i] ? 0 : size;
    }
    return cells.nulls != NULL;
}

/* A `width` of 0 stands for strings. */
INLINE void place_each(char **restrict places, Cells cells, size_t rows, size_t width)
{
    for (size_t i = 0; i < rows; i++) {
        char *to = places[i];
        if (cells.nulls && (*to++ = (char)cells.nulls[i])) {
            places[i] = to;
            continue;
        }
        Str value = width ? (Str){ cells.numbers + i * width, width } : cells.strings[i];
        if (!width && cells.are_sized)
            to = put_varint(to, value.size);
        if (value.size)
            memcpy(to, value.data, value.size);
        places[i] = to + value.size;
    }
}

static void place(char **restrict places, Cells cells, size_t rows)
{
    if (!cells.numbers)
        place_each(places, cells, rows, 0);
    else if (cells.width == sizeof(u8))
        place_each(places, cells, rows, sizeof(u8));
    else if (cells.width == sizeof(u16))
        place_each(places, cells, rows, sizeof(u16));
    else if (cells.width == sizeof(u32))
        place_each(places, cells, rows, sizeof(u32));
    else if (cells.width == sizeof(u64))
        place_each(places, cells, rows, sizeof(u64));
    else
        place_each(places, cells, rows, cells.width);
}

static void write_tile(const Coding *fields, Arena *arena, Buffer *out, const Block *tile)
{
    Cells *cells = ARENA_ARRAY(arena, Cells, tile->count);
    size_t *sizes = ARENA_ZEROED(arena, size_t, tile->rows);
    size_t common = 0;
    for (u32 i = 0; i < tile->count; i++) {
        cells[i] = cells_of(arena, &fields[i], tile->columns[i]);
        common += add_sizes(sizes, cells[i], tile->rows);
    }
    size_t total = common * tile->rows;
    for (u32 row = 0; row < tile->rows; row++)
        total += sizes[row];
    char **places = ARENA_ARRAY(arena, char *, tile->rows);
    char *to = buffer_reserve(out, total);
    for (u32 row = 0; row < tile->rows; to += common + sizes[row++])
        places[row] = to;
    for (u32 i = 0; i < tile->count; i++)
        place(places, cells[i], tile->rows);
    out->size += total;
}

static void encode(Context *context, BinarySink *sink, Arena *scratch, Buffer *out, const Block *block)
{
    const RowSink *rows = (const RowSink *)sink;
    const Coding *fields = coding_with_json_text(rows->fields, scratch, rows->json_as_text);
    Arena *arena = arena_child(scratch);
    for (u32 start = 0; start < block->rows; start += TILE_ROWS) {
        Block tile = block_slice(arena, block, start, MIN(TILE_ROWS, block->rows - start));
        write_tile(fields->children, arena, out, &tile);
        arena_reset(arena);
    }
}

void row_binary_write_single(void *state, Buffer *out, const Vector *const *columns, u32 row)
{
    const RowSink *rows = (const RowSink *)binary_sink_of(state);
    buffer_add_str(out, rows->base.head);
    Arena *scratch = rows->json_as_text ? arena_child(out->arena) : NULL;
    const Coding *fields = coding_with_json_text(rows->fields, scratch, rows->json_as_text);
    for (u32 i = 0; i < fields->child_count; i++)
        coding_write_row(&fields->children[i], out, columns[i], row);
    if (scratch)
        arena_destroy(scratch);
}

Sink *row_binary_write(Context *context, const Format *format, Fields fields, Output *output)
{
    Arena *shared = context->shared;
    const RowBinaryKind *kind = format->data;
    const Type **types = ARENA_ARRAY(context->arena, const Type *, fields.count);
    Buffer head = { shared };
    if (kind->has_names)
        buffer_add_varint(&head, fields.count);
    for (u32 i = 0; i < fields.count; i++) {
        types[i] = fields.items[i].type;
        if (kind->has_names)
            buffer_add_sized(&head, fields.items[i].name);
    }
    for (u32 i = 0; kind->has_types && i < fields.count; i++)
        buffer_add_sized(&head, str_of(type_name(context->arena, types[i])));
    const Coding *coding = coding_of(shared, type_tuple(shared, types, NULL, fields.count), false);
    return (Sink *)ARENA_NEW(shared, RowSink, { binary_sink, output, encode, .head = buffer_finish(&head) }, coding,
                             context->settings->output_format_binary_write_json_as_string ? context->settings : NULL);
}
