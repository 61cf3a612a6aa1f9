#include "sql/formats/arrow/batch.h"

#include "runtime/base/list.h"

#define LARGEST_HEADER (256 * MIB)
#define MOST_ROWS ((u64)1 << 36)
/* A smaller body is read at once. */
#define SMALL_BODY (64 * KIB)
/* Nodes and buffers are listed as two numbers each. */
#define PAIR_SIZE (2 * sizeof(u64))

typedef struct {
    u32 first;
    u32 count;
} BufferRange;

struct ArrowBatch {
    Arena *arena;
    OriginReader body;
    Origin origin;
    u64 body_offset;
    u64 body_size;
    Packer *packer;
    Packing packing;
    bool has_union_validity;
    FlatList nodes;
    FlatList buffers;
    FlatList view_counts;
    LIST(BufferRange) ranges; /* by node */
    u32 buffers_used;
    Str *whole; /* by buffer, once it has been loaded */
};

static FlatTable batch_table(FlatTable message)
{
    FlatTable header = flat_table(message, MESSAGE_HEADER);
    return flat_integer(message, MESSAGE_KIND, 1, 0) == HOLDS_DICTIONARY ? flat_table(header, DICTIONARY_BATCH)
                                                                         : header;
}

ArrowMessage arrow_message_read(const OriginReader *file, Arena *arena, u64 offset, FlatTable *table)
{
    ArrowMessage message = { offset };
    u32 size;
    origin_read(file, &size, offset, sizeof size);
    offset += sizeof size;
    if (size == ARROW_CONTINUATION) {
        origin_read(file, &size, offset, sizeof size);
        offset += sizeof size;
    }
    message.body_offset = offset + size;
    if (size == 0)
        return message;
    arrow_expect(size <= LARGEST_HEADER, "a header claims over 256 MiB");
    *table = flat_root(origin_load(file, arena, offset, size));
    if (flat_integer(*table, MESSAGE_VERSION, sizeof(i16), 0) < ARROW_VERSION_4)
        fail(INCORRECT_DATA, "The data is not Arrow, or is older than its version 0.8");
    message.kind = flat_integer(*table, MESSAGE_KIND, 1, 0);
    arrow_expect(message.kind >= HOLDS_SCHEMA && message.kind <= HOLDS_BATCH, "a message is of an unknown kind");
    message.body_size = flat_integer(*table, MESSAGE_BODY_SIZE, sizeof(i64), 0);
    arrow_expect(message.body_size <= file->origin->size - message.body_offset, "it is cut short");
    if (message.kind == HOLDS_SCHEMA)
        return message;
    FlatTable batch = batch_table(*table);
    message.rows = flat_integer(batch, BATCH_ROWS, sizeof(i64), 0);
    arrow_expect(message.rows <= MOST_ROWS, "a batch claims too many rows");
    FlatList nodes = flat_list(batch, BATCH_NODES, PAIR_SIZE);
    arrow_expect(!nodes.count || load_u64(nodes.items) == message.rows, "a column does not have the rows of its batch");
    message.is_packed = flat_table(batch, BATCH_COMPRESSION).at;
    if (message.kind == HOLDS_DICTIONARY) {
        FlatTable header = flat_table(*table, MESSAGE_HEADER);
        message.dictionary_id = flat_integer(header, DICTIONARY_ID, sizeof(i64), 0);
        message.is_delta = flat_integer(header, DICTIONARY_IS_DELTA, 1, false);
    }
    return message;
}

static u32 take_view_count(FlatList *counts)
{
    arrow_expect(counts->count, "a column of views does not count its buffers");
    u64 count = load_u64(counts->items);
    arrow_expect(count <= INT32_MAX, "a column of views has too many buffers");
    counts->items += sizeof(u64);
    counts->count--;
    return count;
}

static u32 count_buffers(ArrowBatch *batch, const ArrowField *field)
{
    switch (field->kind) {
    case ARROW_NULL:
    case ARROW_RUNS:
        return 0;
    case ARROW_STRUCT:
    case ARROW_FIXED_LIST:
        return 1;
    case ARROW_UNION:
        return batch->has_union_validity + 1 + field->is_dense;
    case ARROW_BINARY:
    case ARROW_TEXT:
    case ARROW_LARGE_BINARY:
    case ARROW_LARGE_TEXT:
    case ARROW_LIST_VIEW:
    case ARROW_LARGE_LIST_VIEW:
        return 3;
    case ARROW_BINARY_VIEW:
    case ARROW_TEXT_VIEW:
        return 2 + take_view_count(&batch->view_counts);
    default:
        return 2;
    }
}

static void place_fields(ArrowBatch *batch, const ArrowField *fields, u32 count)
{
    for (const ArrowField *field = fields; field < fields + count; field++) {
        BufferRange range = { batch->buffers_used, count_buffers(batch, field) };
        arrow_expect(batch->ranges.count < batch->nodes.count && range.count <= batch->buffers.count - range.first,
                     "a batch does not have the columns of the schema");
        batch->buffers_used += range.count;
        LIST_ADD(batch->arena, &batch->ranges, range);
        if (field->kind != ARROW_DICTIONARY)
            place_fields(batch, field->children, field->child_count);
    }
}

ArrowBatch *arrow_batch_open(Arena *arena, const OriginReader *file, Packer *packer, u64 offset,
                             const ArrowField *fields, u32 count)
{
    FlatTable table = { 0 };
    ArrowMessage message = arrow_message_read(file, arena, offset, &table);
    ArrowBatch *batch =
        ARENA_NEW(arena, ArrowBatch, arena, *file, .body_offset = message.body_offset, message.body_size, packer);
    if (message.body_size <= SMALL_BODY) {
        batch->origin = (Origin){ .size = message.body_size,
                                  origin_load(file, arena, message.body_offset, message.body_size).data };
        batch->body = (OriginReader){ &batch->origin };
        batch->body_offset = 0;
    }
    batch->has_union_validity = flat_integer(table, MESSAGE_VERSION, sizeof(i16), 0) == ARROW_VERSION_4;
    table = batch_table(table);
    if (message.is_packed) {
        i64 codec = flat_integer(flat_table(table, BATCH_COMPRESSION), 0, 1, 0);
        arrow_expect(codec <= 1, "a batch has an unknown codec");
        batch->packing = codec ? PACKING_ZSTD : PACKING_LZ4_FRAME;
    }
    batch->nodes = flat_list(table, BATCH_NODES, PAIR_SIZE);
    batch->buffers = flat_list(table, BATCH_BUFFERS, PAIR_SIZE);
    batch->view_counts = flat_list(table, BATCH_VIEW_BUFFERS, sizeof(u64));
    batch->whole = ARENA_ZEROED(arena, Str, batch->buffers.count);
    place_fields(batch, fields, count);
    return batch;
}

u64 arrow_batch_rows(const ArrowBatch *batch, const ArrowField *field)
{
    return load_u64(batch->nodes.items + field->node * PAIR_SIZE);
}

bool arrow_batch_has_nulls(const ArrowBatch *batch, const ArrowField *field)
{
    return load_u64(batch->nodes.items + field->node * PAIR_SIZE + sizeof(u64));
}

u32 arrow_batch_buffer_count(const ArrowBatch *batch, const ArrowField *field)
{
    return batch->ranges.items[field->node].count;
}

/* Sets `*offset` to its place in the file. */
static u64 stored_size(const ArrowBatch *batch, u32 buffer, u64 *offset)
{
    u64 start = load_u64(batch->buffers.items + buffer * PAIR_SIZE);
    u64 size = load_u64(batch->buffers.items + buffer * PAIR_SIZE + sizeof(u64));
    arrow_expect(!size || (start <= batch->body_size && size <= batch->body_size - start),
                 "a buffer lies outside its batch");
    *offset = batch->body_offset + (size ? start : 0);
    return size;
}

static Str load_buffer(ArrowBatch *batch, u32 buffer)
{
    u64 offset;
    u64 stored = stored_size(batch, buffer, &offset);
    u64 size = ARROW_STORED_RAW;
    if (batch->packing && stored) {
        arrow_expect(stored >= sizeof size, "a compressed buffer has no size");
        origin_read(&batch->body, &size, offset, sizeof size);
        offset += sizeof size;
        stored -= sizeof size;
    }
    if (size == ARROW_STORED_RAW)
        return origin_load(&batch->body, batch->arena, offset, stored);
    arrow_expect(packing_can_give(batch->packing, stored, size), "a buffer claims more than it can hold");
    char *bytes = arena_alloc(batch->arena, size);
    Arena *scratch = arena_child(batch->arena);
    Str packed = origin_load(&batch->body, scratch, offset, stored);
    arrow_expect(packer_unpack(batch->packer, batch->packing, packed, bytes, size), "a buffer does not decompress");
    arena_destroy(scratch);
    return (Str){ bytes, size };
}

Str arrow_batch_buffer(ArrowBatch *batch, const ArrowField *field, u32 buffer)
{
    buffer += batch->ranges.items[field->node].first;
    if (!batch->whole[buffer].data)
        batch->whole[buffer] = load_buffer(batch, buffer);
    return batch->whole[buffer];
}

const void *arrow_batch_items(ArrowBatch *batch, Arena *arena, const ArrowField *field, u32 buffer, u64 first,
                              u64 count, size_t width)
{
    u64 offset = 0;
    Str whole = batch->packing ? arrow_batch_buffer(batch, field, buffer) : (Str){ 0 };
    u64 held =
        (batch->packing ? whole.size : stored_size(batch, batch->ranges.items[field->node].first + buffer, &offset)) /
        width;
    arrow_expect(first <= held && count <= held - first, "a buffer is too short for its values");
    if (batch->packing)
        return whole.data + first * width;
    return origin_load(&batch->body, arena, offset + first * width, count * width).data;
}
