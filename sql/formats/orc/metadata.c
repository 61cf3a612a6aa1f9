#include "sql/formats/orc/metadata.h"

#include "sql/formats/container/values.h"
#include "sql/formats/orc/protobuf.h"

#define LARGEST_MESSAGE (64 * MIB)
#define MOST_PARTS 1000000
#define MOST_STRIPE_ROWS UINT32_MAX
#define USUAL_CHUNK_SIZE (256 * KIB)
#define LONGEST_SCRIPT UINT8_MAX

const Packing orc_packings[6] = {
    PACKING_NONE, PACKING_DEFLATE, PACKING_SNAPPY, PACKING_LZO, PACKING_LZ4, PACKING_ZSTD
};

static Str read_message(Arena *arena, OrcSource *source, Stretch place)
{
    OrcStream stream = orc_stream_open(arena, source, place);
    orc_stream_fill(&stream, LARGEST_MESSAGE + 1);
    orc_expect(cursor_left(&stream.cursor) <= LARGEST_MESSAGE, "its metadata is over 64 MiB");
    return (Str){ (const char *)stream.cursor.at, cursor_left(&stream.cursor) };
}

static void check_version(ProtoField field, bool *is_major)
{
    bool is_later = field.has_bytes ? field.bytes.size && field.bytes.data[0] : field.number;
    if (*is_major && is_later)
        fail(NOT_IMPLEMENTED, "Only the versions 0.11 and 0.12 of ORC are supported");
    *is_major = false;
}

/* The last byte is the size of the postscript, which is never compressed. Returns where the footer is. */
static Stretch read_script(Arena *arena, const OriginReader *file, OrcTail *tail)
{
    u64 size = file->origin->size;
    size_t last_size = MIN(size, LONGEST_SCRIPT + 1);
    Str last = origin_load(file, arena, size - last_size, last_size);
    size_t script_size = size ? (u8)last.data[last_size - 1] : 0;
    bool is_marked = script_size < last_size && script_size > strlen(ORC_MAGIC) &&
                     str_ends_with(str_slice(last, 0, last_size - 1), STR(ORC_MAGIC));
    /* The first writers marked only the start. */
    if (!is_marked &&
        (script_size + strlen(ORC_MAGIC) >= size || !str_is(origin_load(file, arena, 0, strlen(ORC_MAGIC)), ORC_MAGIC)))
        fail(INCORRECT_DATA, "The data is not ORC, or is cut short");
    u64 numbers[SCRIPT_WRITER_VERSION] = { [SCRIPT_CHUNK_SIZE] = USUAL_CHUNK_SIZE };
    Str script = str_slice(last, last_size - 1 - script_size, script_size);
    proto_read_numbers(script, numbers, COUNT_OF(numbers));
    u64 end = size - 1 - script_size;
    u64 footer_size = numbers[SCRIPT_FOOTER_SIZE];
    orc_expect(footer_size && footer_size <= end && numbers[SCRIPT_STATISTICS_SIZE] <= end - footer_size,
               "it does not end with a footer");
    Cursor cursor = proto_open(script);
    bool is_major = true;
    for (ProtoField field; proto_next(&cursor, &field);) {
        if (field.id == SCRIPT_VERSION)
            check_version(field, &is_major);
    }
    u64 codec = numbers[SCRIPT_CODEC];
    if (codec >= COUNT_OF(orc_packings) || orc_packings[codec] == PACKING_LZO)
        fail(NOT_IMPLEMENTED, "ORC that is compressed with anything but zlib, Snappy, LZ4 or zstd is not supported");
    orc_expect(!codec || numbers[SCRIPT_CHUNK_SIZE] <= ORC_LARGEST_CHUNK + 1, "its chunks are over 8 MiB");
    tail->codec = (OrcCodec){ orc_packings[codec], codec ? numbers[SCRIPT_CHUNK_SIZE] : USUAL_CHUNK_SIZE };
    tail->stripe_statistics = (Stretch){ end - footer_size - numbers[SCRIPT_STATISTICS_SIZE], end - footer_size };
    return (Stretch){ end - footer_size, end };
}

static void count_part(u32 *parts)
{
    orc_expect(++*parts <= 2 * MOST_PARTS, "its schema has over a million fields");
}

static void add_child(Arena *arena, OrcColumn *column, u64 child, u32 *parts)
{
    count_part(parts);
    LIST_ADD(arena, &column->children, MIN(child, UINT32_MAX));
}

/* `parts` counts each field twice: as a child and as a name. */
static OrcColumn parse_column(Arena *arena, Str message, u32 *parts)
{
    u64 numbers[SCHEMA_SCALE + 1] = { 0 };
    proto_read_numbers(message, numbers, COUNT_OF(numbers));
    OrcColumn column = { MIN(numbers[SCHEMA_KIND], ORC_UNKNOWN), .length = numbers[SCHEMA_LENGTH],
                         numbers[SCHEMA_PRECISION], numbers[SCHEMA_SCALE] };
    Cursor cursor = proto_open(message);
    for (ProtoField field; proto_next(&cursor, &field);) {
        if (field.id == SCHEMA_NAME) {
            count_part(parts);
            LIST_ADD(arena, &column.names, field.bytes);
        } else if (field.id == SCHEMA_CHILD && field.has_bytes) {
            for (Cursor packed = proto_open(field.bytes); cursor_left(&packed);)
                add_child(arena, &column, cursor_varint(&packed), parts);
        } else if (field.id == SCHEMA_CHILD) {
            add_child(arena, &column, field.number, parts);
        }
    }
    return column;
}

static bool has_fitting_children(const OrcColumn *column)
{
    u32 count = column->children.count;
    switch (column->kind) {
    case ORC_LIST:
        return count == 1;
    case ORC_MAP:
        return count == 2;
    case ORC_STRUCT:
        return count == column->names.count;
    case ORC_UNION:
        return count > 0;
    default:
        return count == 0 || column->kind == ORC_UNKNOWN;
    }
}

/* Sets the `end` of the column and its descendants, and returns it. */
static u32 check_tree(OrcColumns columns, u32 number, u32 depth)
{
    orc_expect(number < columns.count, "its schema lacks a type");
    orc_expect(depth <= DEEPEST_SCHEMA, "its schema is nested more than 100 deep");
    OrcColumn *column = &columns.items[number];
    orc_expect(has_fitting_children(column), "a type has the wrong number of parts");
    column->end = number + 1;
    FOR_EACH (child, column->children) {
        orc_expect(*child == column->end, "its types are out of order");
        column->end = check_tree(columns, *child, depth + 1);
    }
    return column->end;
}

static void add_stripe(Arena *arena, OrcTail *tail, Str message, u64 *free_from)
{
    u64 numbers[STRIPE_ROWS + 1] = { 0 };
    proto_read_numbers(message, numbers, COUNT_OF(numbers));
    OrcStripe stripe = { numbers[STRIPE_OFFSET], numbers[STRIPE_INDEX_SIZE], numbers[STRIPE_DATA_SIZE],
                         numbers[STRIPE_FOOTER_SIZE], numbers[STRIPE_ROWS] };
    u128 end = (u128)stripe.offset + stripe.index_size + stripe.data_size + stripe.footer_size;
    orc_expect(stripe.offset >= *free_from && stripe.footer_size && end <= tail->stripe_statistics.start,
               "a stripe lies outside its place");
    orc_expect(stripe.rows <= MOST_STRIPE_ROWS, "a stripe claims 2^32 rows or more");
    *free_from = end;
    LIST_ADD(arena, &tail->stripes, stripe);
}

static void parse_range(Str message, OrcStatistics *statistics)
{
    /* If a bound is left out, the two are then in the wrong order. */
    u64 numbers[] = { [RANGE_LEAST] = zigzag_from_signed(INT64_MAX), [RANGE_GREATEST] = zigzag_from_signed(INT64_MIN) };
    proto_read_numbers(message, numbers, COUNT_OF(numbers));
    statistics->least = zigzag_to_signed(numbers[RANGE_LEAST]);
    statistics->greatest = zigzag_to_signed(numbers[RANGE_GREATEST]);
    statistics->has_range = statistics->least <= statistics->greatest;
}

static OrcStatistics parse_statistics(Str message)
{
    OrcStatistics statistics = { .has_nulls = true };
    Cursor cursor = proto_open(message);
    for (ProtoField field; proto_next(&cursor, &field);) {
        if (field.id == STATISTIC_VALUES) {
            statistics.values = field.number;
        } else if (field.id == STATISTIC_HAS_NULLS) {
            statistics.has_nulls = field.number;
        } else if (field.id == STATISTIC_INTEGERS || field.id == STATISTIC_DATES) {
            parse_range(field.bytes, &statistics);
        } else if (field.id == STATISTIC_STRINGS || field.id == STATISTIC_BINARY) {
            u64 numbers[STRINGS_TOTAL + 1] = { 0 };
            proto_read_numbers(field.bytes, numbers, COUNT_OF(numbers));
            statistics.string_bytes =
                zigzag_to_signed(numbers[field.id == STATISTIC_BINARY ? BINARY_TOTAL : STRINGS_TOTAL]);
        }
    }
    return statistics;
}

OrcTail orc_read_tail(Arena *arena, OrcSource *source)
{
    OrcTail tail = { 0 };
    Stretch place = read_script(arena, &source->file, &tail);
    source->codec = tail.codec;
    Cursor footer = proto_open(read_message(arena, source, place));
    u32 parts = 0;
    u64 free_from = 0;
    for (ProtoField field; proto_next(&footer, &field);) {
        if (field.id == TAIL_STRIPE) {
            add_stripe(arena, &tail, field.bytes, &free_from);
        } else if (field.id == TAIL_TYPE) {
            orc_expect(tail.columns.count < MOST_PARTS, "its schema has over a million fields");
            LIST_ADD(arena, &tail.columns, parse_column(arena, field.bytes, &parts));
        } else if (field.id == TAIL_ROWS) {
            tail.rows = field.number;
        } else if (field.id == TAIL_STATISTICS && tail.statistics.count < tail.columns.count) {
            LIST_ADD(arena, &tail.statistics, parse_statistics(field.bytes));
        } else if (field.id == TAIL_ENCRYPTION) {
            fail(NOT_IMPLEMENTED, "Encrypted ORC files are not supported");
        }
    }
    check_tree(tail.columns, 0, 0);
    if (tail.columns.items[0].kind != ORC_STRUCT)
        fail(NOT_IMPLEMENTED, "ORC files whose rows are not structs are not supported");
    u64 rows = 0;
    FOR_EACH (stripe, tail.stripes)
        rows += stripe->rows;
    orc_expect(rows == tail.rows, "its stripes do not add up to its rows");
    return tail;
}

OrcLayout orc_read_layout(Arena *arena, OrcSource *source, const OrcStripe *stripe, u32 column_count)
{
    u64 at = stripe->offset;
    u64 end = at + stripe->index_size + stripe->data_size;
    Cursor footer = proto_open(read_message(arena, source, (Stretch){ end, end + stripe->footer_size }));
    OrcLayout layout = { ARENA_ZEROED(arena, OrcEncoding, column_count) };
    u32 encoded = 0;
    for (ProtoField field; proto_next(&footer, &field);) {
        u64 numbers[PLACE_SIZE + 1] = { 0 };
        if (field.id == LAYOUT_STREAM) {
            proto_read_numbers(field.bytes, numbers, COUNT_OF(numbers));
            orc_expect(numbers[PLACE_SIZE] <= end - at, "a stream lies outside its stripe");
            if (numbers[PLACE_COLUMN] < column_count && numbers[PLACE_KIND] < STREAM_KINDS)
                layout.columns[numbers[PLACE_COLUMN]].streams[numbers[PLACE_KIND]] =
                    (Stretch){ at, at + numbers[PLACE_SIZE] };
            at += numbers[PLACE_SIZE];
        } else if (field.id == LAYOUT_ENCODING && encoded < column_count) {
            proto_read_numbers(field.bytes, numbers, COUNT_OF(numbers));
            orc_expect(numbers[ENCODING_FLAGS] <= (ORC_HAS_DICTIONARY | ORC_HAS_SECOND_RUNS), "an encoding is unknown");
            layout.columns[encoded].encoding = numbers[ENCODING_FLAGS];
            layout.columns[encoded++].dictionary_size = numbers[ENCODING_DICTIONARY_SIZE];
        } else if (field.id == LAYOUT_ZONE) {
            layout.zone = field.bytes;
        }
    }
    orc_expect(encoded == column_count, "a stripe lacks a column");
    return layout;
}

OrcMessages orc_read_stripe_statistics(Arena *arena, OrcSource *source, const OrcTail *tail)
{
    OrcMessages messages = { 0 };
    OrcStream stream = orc_stream_open(arena, source, tail->stripe_statistics);
    orc_stream_fill(&stream, LARGEST_MESSAGE + 1);
    if (cursor_left(&stream.cursor) > LARGEST_MESSAGE)
        return messages;
    for (ProtoField field; messages.count <= tail->stripes.count && proto_next(&stream.cursor, &field);) {
        if (field.id == ONLY_FIELD)
            LIST_ADD(arena, &messages, field.bytes);
    }
    return messages.count == tail->stripes.count ? messages : (OrcMessages){ 0 };
}

u32 orc_parse_stripe_statistics(Str message, OrcStatistics *columns, u32 column_count)
{
    u32 count = 0;
    Cursor cursor = proto_open(message);
    for (ProtoField field; count < column_count && proto_next(&cursor, &field);) {
        if (field.id == ONLY_FIELD)
            columns[count++] = parse_statistics(field.bytes);
    }
    return count;
}
