#include "sql/formats/orc/stripe_writer.h"

#include <stdlib.h>

#include "runtime/column/elements.h"
#include "runtime/column/selection.h"
#include "runtime/column/wide.h"
#include "sql/formats/container/dictionary.h"
#include "sql/formats/container/values.h"
#include "sql/formats/orc/protobuf.h"
#include "sql/formats/orc/runs.h"

typedef struct {
    bool is_used;
    Buffer plain; /* less than a chunk, between two blocks */
    LIST(Str) packed;
} StreamWriter;

typedef struct {
    OrcKind kind;
    StreamWriter streams[STREAM_KINDS];
    OrcStatistics statistics;
    /* Bits and codes can be encoded only when all are known. */
    Buffer present; /* a byte a row, once there has been a NULL */
    Buffer flags;
    Buffer codes;
    ChunkDictionary dictionary; /* its width is 0 if there is none */
} ColumnWriter;

struct StripeWriter {
    Arena *arena;
    Packer *packer;
    const OrcStyle *style;
    ColumnWriter *columns;
    Buffer chunks;
};

StripeWriter *stripe_writer_create(Arena *arena, Packer *packer, const OrcStyle *style)
{
    ColumnWriter *columns = ARENA_ARRAY(arena, ColumnWriter, style->columns.count);
    for (u32 i = 0; i < style->columns.count; i++) {
        OrcKind kind = style->columns.items[i].kind;
        columns[i] = (ColumnWriter){ kind, .present = { arena }, { arena }, { arena }, { .entries = { arena } } };
        for (u32 stream = 0; stream < STREAM_KINDS; stream++)
            columns[i].streams[stream].plain.arena = arena;
        if (kind == ORC_STRING && style->most_distinct > 0)
            columns[i].dictionary.width = sizeof(Str);
    }
    return ARENA_NEW(arena, StripeWriter, arena, packer, style, columns, { arena });
}

/* Readers want every stream that a column's encoding names, even an empty one. */
static Buffer *use_stream(ColumnWriter *column, OrcStreamKind kind)
{
    column->streams[kind].is_used = true;
    return &column->streams[kind].plain;
}

static void pack_stream(StripeWriter *writer, StreamWriter *stream, bool is_last)
{
    Buffer *plain = &stream->plain;
    size_t rest = is_last ? 0 : plain->size % writer->style->codec.chunk_size;
    size_t size = plain->size - rest;
    if (!size)
        return;
    writer->chunks.size = 0;
    orc_add_chunks(&writer->chunks, writer->packer, writer->style->codec, (Str){ plain->data, size });
    LIST_ADD(writer->arena, &stream->packed, str_copy(writer->arena, buffer_finish(&writer->chunks)));
    memmove(plain->data, plain->data + size, rest);
    plain->size = rest;
}

void orc_statistics_merge(OrcStatistics *total, const OrcStatistics *part)
{
    if (part->has_range) {
        total->least = total->has_range ? MIN(total->least, part->least) : part->least;
        total->greatest = total->has_range ? MAX(total->greatest, part->greatest) : part->greatest;
    }
    total->has_range |= part->has_range;
    total->has_nulls |= part->has_nulls;
    total->values += part->values;
    total->string_bytes += part->string_bytes;
}

KERNEL OrcStatistics range_of(const i64 *values, size_t count)
{
    i64 least = INT64_MAX;
    i64 greatest = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, values[i]);
        greatest = MAX(greatest, values[i]);
    }
    return (OrcStatistics){ .least = least, greatest, .has_range = count > 0 };
}

static void add_integers(ColumnWriter *column, Arena *scratch, const Vector *flat)
{
    if (column->kind != ORC_DATE)
        flat = vector_over(scratch, type_integer(true, flat->type->width), flat->data, NULL, flat->rows);
    const i64 *values = vector_integers(scratch, flat);
    OrcStatistics range = range_of(values, flat->rows);
    orc_statistics_merge(&column->statistics, &range);
    if (column->kind == ORC_BYTE)
        orc_add_byte_runs(use_stream(column, STREAM_DATA), flat->data, flat->rows);
    else
        orc_add_integer_runs(use_stream(column, STREAM_DATA), values, flat->rows, true);
}

static void add_strings(StripeWriter *writer, ColumnWriter *column, Arena *scratch, OrcStreamKind kind,
                        const Str *strings, u32 count)
{
    i64 *sizes = ARENA_ARRAY(scratch, i64, count);
    Buffer *bytes = use_stream(column, kind);
    for (u32 i = 0; i < count; i++) {
        strings_prefetch(strings, i, count);
        sizes[i] = (i64)strings[i].size;
        copy_padded(buffer_reserve(bytes, strings[i].size + COPY_SLACK), strings[i].data, strings[i].size);
        bytes->size += strings[i].size;
        if (UNLIKELY(bytes->size >= writer->style->codec.chunk_size))
            pack_stream(writer, &column->streams[kind], false);
    }
    orc_add_integer_runs(use_stream(column, STREAM_LENGTH), sizes, count, false);
}

/* Wide numbers keep their bytes, and addresses are big-endian. */
static const Str *bytes_of_wide(Arena *scratch, const Vector *flat)
{
    size_t width = flat->type->width;
    char *bytes = arena_copy(scratch, flat->data, flat->rows * width);
    if (flat->type->id == TYPE_IPV6)
        wide_swap_bytes(flat->type, bytes, bytes, flat->rows);
    Str *strings = ARENA_ARRAY(scratch, Str, flat->rows);
    for (u32 i = 0; i < flat->rows; i++)
        strings[i] = (Str){ bytes + i * width, width };
    return strings;
}

static void add_bytes(StripeWriter *writer, ColumnWriter *column, Arena *scratch, const Vector *flat)
{
    const Str *strings = flat->type->layout == LAYOUT_STRING ? flat->data : bytes_of_wide(scratch, flat);
    for (u32 i = 0; i < flat->rows; i++)
        column->statistics.string_bytes += strings[i].size;
    if (!column->dictionary.width) {
        add_strings(writer, column, scratch, STREAM_DATA, strings, flat->rows);
        return;
    }
    u32 *codes = ARENA_ARRAY(scratch, u32, flat->rows);
    chunk_dictionary_encode(&column->dictionary, strings, flat->rows, codes);
    buffer_add(&column->codes, codes, flat->rows * sizeof *codes);
}

static void add_decimals(ColumnWriter *column, Arena *scratch, const Vector *flat)
{
    u32 width = flat->type->width;
    i64 *scales = ARENA_ARRAY(scratch, i64, flat->rows);
    Buffer *out = use_stream(column, STREAM_DATA);
    for (size_t i = 0; i < flat->rows; i++) {
        i128 value = (i128)wide_low(wide_load((const u8 *)flat->data + i * width, width, true));
        u128 bits = (u128)value << 1 ^ (u128)(value >> 127);
        char *to = buffer_reserve(out, ORC_LONGEST_DECIMAL);
        for (; bits >= 0x80; bits >>= 7)
            *to++ = (char)(bits | 0x80);
        *to++ = (char)bits;
        out->size = to - out->data;
        scales[i] = flat->type->scale;
    }
    orc_add_integer_runs(use_stream(column, STREAM_SECONDARY), scales, flat->rows, true);
}

/* From two to eight zeros are dropped, and the low three bits hold one less than their number. */
static i64 drop_zeros(i64 nanoseconds)
{
    if (!nanoseconds || nanoseconds % 100)
        return nanoseconds * 8;
    i64 dropped = 1;
    for (nanoseconds /= 100; nanoseconds % 10 == 0; nanoseconds /= 10)
        dropped++;
    return nanoseconds * 8 + dropped;
}

static void add_times(ColumnWriter *column, Arena *scratch, const Vector *flat)
{
    const i64 *ticks = vector_integers(scratch, flat);
    i64 ticks_a_second = (i64)powers_of_ten[flat->type->scale];
    i64 tick_nanoseconds = ORC_NANOSECONDS / ticks_a_second;
    i64 *seconds = ARENA_ARRAY(scratch, i64, flat->rows);
    i64 *fractions = ARENA_ARRAY(scratch, i64, flat->rows);
    for (u32 i = 0; i < flat->rows; i++) {
        i64 whole = ticks_a_second == 1 ? ticks[i] : ticks[i] / ticks_a_second;
        i64 nanoseconds = (ticks[i] - whole * ticks_a_second) * tick_nanoseconds;
        /* Readers take a second off a negative time that has milliseconds. That leaves no way to write the last second
         * of 1969 but ClickHouse's, with a negative fraction. */
        bool has_milliseconds = ORC_NANOSECONDS + nanoseconds >= ORC_NANOSECONDS / 1000;
        if (nanoseconds < 0 && (whole || !has_milliseconds)) {
            nanoseconds += ORC_NANOSECONDS;
            whole -= !has_milliseconds;
        }
        seconds[i] = (i64)((u64)whole - ORC_EPOCH);
        fractions[i] = drop_zeros(nanoseconds);
    }
    orc_add_integer_runs(use_stream(column, STREAM_DATA), seconds, flat->rows, true);
    orc_add_integer_runs(use_stream(column, STREAM_SECONDARY), fractions, flat->rows, false);
}

static void add_vector(StripeWriter *writer, Arena *scratch, u32 number, const Vector *vector);

static void add_children(StripeWriter *writer, Arena *scratch, u32 number, const Vector *const *vectors)
{
    const OrcColumn *column = &writer->style->columns.items[number];
    for (u32 i = 0; i < column->children.count; i++)
        add_vector(writer, scratch, column->children.items[i], vectors[i]);
}

static void add_lists(StripeWriter *writer, Arena *scratch, u32 number, const Vector *flat)
{
    i64 *sizes = ARENA_ARRAY(scratch, i64, flat->rows);
    for (u32 i = 0; i < flat->rows; i++)
        sizes[i] = ((const Span *)flat->data)[i].size;
    orc_add_integer_runs(use_stream(&writer->columns[number], STREAM_LENGTH), sizes, flat->rows, false);
    const Vector *elements = elements_of(scratch, &flat, 1, flat->rows).values.columns[0];
    add_children(writer, scratch, number,
                 flat->type->id == TYPE_MAP ? vector_flatten(scratch, elements)->children : &elements);
}

/* Notes the NULLs, and returns the other rows. */
static const Vector *take_present(ColumnWriter *column, Arena *scratch, const Vector *flat)
{
    Buffer *present = &column->present;
    if (!column->statistics.has_nulls && !(flat->nulls && count_nonzero(flat->nulls, flat->rows)))
        return flat;
    if (!column->statistics.has_nulls) {
        memset(buffer_reserve(present, column->statistics.values), 1, column->statistics.values);
        present->size = column->statistics.values;
        column->statistics.has_nulls = true;
    }
    u8 *flags = (u8 *)buffer_reserve(present, flat->rows);
    present->size += flat->rows;
    for (u32 i = 0; i < flat->rows; i++)
        flags[i] = !flat->nulls || !flat->nulls[i];
    u32 *rows = ARENA_ARRAY(scratch, u32, flat->rows + SELECTION_SLACK);
    return vector_gather(scratch, flat, rows, select_nonzero(rows, flags, flat->rows));
}

static void add_vector(StripeWriter *writer, Arena *scratch, u32 number, const Vector *vector)
{
    ColumnWriter *column = &writer->columns[number];
    const Vector *flat = take_present(column, scratch, vector_flatten(scratch, vector));
    column->statistics.values += flat->rows;
    switch (column->kind) {
    case ORC_BOOLEAN:
        buffer_add(&column->flags, flat->data, flat->rows);
        break;
    case ORC_FLOAT:
    case ORC_DOUBLE:
        buffer_add(use_stream(column, STREAM_DATA), flat->data, (size_t)flat->rows * flat->type->width);
        break;
    case ORC_STRING:
    case ORC_BINARY:
        add_bytes(writer, column, scratch, flat);
        break;
    case ORC_DECIMAL:
        add_decimals(column, scratch, flat);
        break;
    case ORC_TIMESTAMP:
        add_times(column, scratch, flat);
        break;
    case ORC_LIST:
    case ORC_MAP:
        add_lists(writer, scratch, number, flat);
        break;
    case ORC_STRUCT:
        add_children(writer, scratch, number, flat->children);
        break;
    default:
        add_integers(column, scratch, flat);
    }
    for (u32 kind = 0; kind < STREAM_KINDS; kind++)
        pack_stream(writer, &column->streams[kind], false);
}

void stripe_writer_add(StripeWriter *writer, Arena *scratch, const Block *block)
{
    writer->columns[0].statistics.values += block->rows;
    add_children(writer, scratch, 0, block->columns);
}

/* The first of each eight is the highest bit. It uses up `flags`. */
static void add_bits(Buffer *out, Buffer *flags)
{
    size_t size = CEIL_DIV(flags->size, 8);
    memset(buffer_reserve(flags, sizeof(u64)), 0, sizeof(u64));
    u8 *bytes = (u8 *)flags->data;
    for (size_t i = 0; i < size; i++)
        store_u64(bytes + 8 * i, __builtin_bswap64(load_u64(bytes + 8 * i)));
    pack_bits(bytes, bytes, 8 * size);
    orc_add_byte_runs(out, bytes, size);
}

static int compare_entries(const void *a, const void *b)
{
    return str_compare(**(const Str *const *)a, **(const Str *const *)b);
}

/* Writes the entries in order, and returns each one's place there. */
static const u32 *add_sorted_entries(StripeWriter *writer, ColumnWriter *column)
{
    u32 count = column->dictionary.count;
    const Str *entries = (const Str *)column->dictionary.entries.data;
    const Str **order = ARENA_ARRAY(writer->arena, const Str *, count);
    for (u32 i = 0; i < count; i++)
        order[i] = &entries[i];
    qsort(order, count, sizeof *order, compare_entries);
    Str *sorted = ARENA_ARRAY(writer->arena, Str, count);
    u32 *places = ARENA_ARRAY(writer->arena, u32, count);
    for (u32 i = 0; i < count; i++) {
        sorted[i] = *order[i];
        places[order[i] - entries] = i;
    }
    add_strings(writer, column, writer->arena, STREAM_DICTIONARY, sorted, count);
    return places;
}

/* Writes the strings as codes, or as themselves if too many are distinct. */
static void end_dictionary(StripeWriter *writer, ColumnWriter *column)
{
    size_t count = column->codes.size / sizeof(u32);
    bool pays = count && column->dictionary.count <= writer->style->most_distinct * (f64)count;
    const u32 *places = pays ? add_sorted_entries(writer, column) : NULL;
    use_stream(column, STREAM_LENGTH);
    Buffer *data = use_stream(column, STREAM_DATA);
    for (size_t start = 0; start < count; start += BLOCK_ROWS) {
        Arena *scratch = arena_child(writer->arena);
        const u32 *codes = (const u32 *)column->codes.data + start;
        u32 rows = MIN(BLOCK_ROWS, count - start);
        if (pays) {
            i64 *numbers = ARENA_ARRAY(scratch, i64, rows);
            for (u32 i = 0; i < rows; i++)
                numbers[i] = places[codes[i]];
            orc_add_integer_runs(data, numbers, rows, false);
        } else {
            Str *strings = ARENA_ARRAY(scratch, Str, rows);
            gather_values(strings, column->dictionary.entries.data, sizeof(Str), codes, rows);
            add_strings(writer, column, scratch, STREAM_DATA, strings, rows);
        }
        arena_destroy(scratch);
    }
}

static u32 encoding_of(const ColumnWriter *column)
{
    OrcKind kind = column->kind;
    if (kind == ORC_BOOLEAN || kind == ORC_BYTE || kind == ORC_FLOAT || kind == ORC_DOUBLE || kind == ORC_STRUCT)
        return 0;
    return ORC_HAS_SECOND_RUNS | (column->streams[STREAM_DICTIONARY].is_used ? ORC_HAS_DICTIONARY : 0);
}

static void end_column(StripeWriter *writer, u32 number, OrcWrittenStripe *written, Buffer *footer)
{
    ColumnWriter *column = &writer->columns[number];
    if (column->statistics.has_nulls)
        add_bits(use_stream(column, STREAM_PRESENT), &column->present);
    if (column->kind == ORC_BOOLEAN)
        add_bits(use_stream(column, STREAM_DATA), &column->flags);
    if (column->dictionary.width)
        end_dictionary(writer, column);
    for (u32 kind = 0; kind < STREAM_KINDS; kind++) {
        StreamWriter *stream = &column->streams[kind];
        pack_stream(writer, stream, true);
        u64 size = 0;
        FOR_EACH (piece, stream->packed) {
            LIST_ADD(writer->arena, &written->pieces, *piece);
            size += piece->size;
        }
        if (stream->is_used)
            orc_add_stream_place(footer, number, kind, size);
        written->stripe.data_size += size;
    }
    written->statistics[number] = column->statistics;
}

OrcWrittenStripe stripe_writer_finish(StripeWriter *writer)
{
    Arena *arena = writer->arena;
    u32 count = writer->style->columns.count;
    OrcWrittenStripe written = { .stripe.rows = writer->columns[0].statistics.values,
                                 .statistics = ARENA_ARRAY(arena, OrcStatistics, count) };
    Buffer footer = { arena };
    for (u32 i = 0; i < count; i++)
        end_column(writer, i, &written, &footer);
    for (u32 i = 0; i < count; i++)
        orc_add_encoding(&footer, encoding_of(&writer->columns[i]), writer->columns[i].dictionary.count);
    proto_add_bytes(&footer, LAYOUT_ZONE, STR("GMT"));
    Buffer packed = { arena };
    orc_add_chunks(&packed, writer->packer, writer->style->codec, buffer_finish(&footer));
    LIST_ADD(arena, &written.pieces, buffer_finish(&packed));
    written.stripe.footer_size = packed.size;
    return written;
}
