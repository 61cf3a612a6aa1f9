#include "sql/cluster/blocks.h"

#include "runtime/base/take.h"
#include "sql/formats/binary/coding.h"
#include "sql/formats/binary/sink.h"

typedef struct {
    BinarySink base;
    ShardColumns columns;
} ShardSink;

static void add_layout(Buffer *out, const Type *type)
{
    buffer_printf(out, "%d.%u.%u%s(", type->id, type->width, type->id == TYPE_FIXED_STRING ? type->length : type->scale,
                  type->nullable ? "?" : "");
    for (u32 i = 0; i < type->child_count; i++)
        add_layout(out, type->children[i]);
    buffer_add_text(out, type->low_cardinality ? "#)" : ")");
}

ShardColumns shard_columns(Context *context, Fields fields)
{
    ShardColumns columns = { 0 };
    Buffer layouts = { context->shared };
    FOR_EACH (field, fields) {
        add_layout(&layouts, field->type);
        LIST_ADD(context->shared, &columns.types, field->type);
    }
    columns.layouts = buffer_finish(&layouts);
    return columns;
}

bool shard_take_piece(Str *bytes, Str *piece)
{
    if (bytes->size < sizeof(u64) || load_u64(bytes->data) > bytes->size - sizeof(u64))
        return false;
    u64 size = load_u64(str_take(bytes, sizeof(u64)).data);
    *piece = str_take(bytes, size);
    return true;
}

Block shard_decode(Arena *arena, const ShardColumns *columns, Str piece)
{
    Cursor cursor = cursor_over(piece, CANNOT_READ_ALL_DATA, "A shard's answer");
    Block block = block_new(arena, columns->types.count, cursor_u32(&cursor));
    cursor_expect(&cursor, block.rows > 0, "a block has no rows");
    for (u32 i = 0; i < block.count; i++) {
        const Coding *coding = coding_of(arena, columns->types.items[i], true);
        cursor_expect(&cursor, coding_take_prefix(coding, &(PrefixReader){ arena, &cursor, &default_settings }),
                      "it ends too early");
        block.columns[i] = coding_read(coding, arena, &cursor, block.rows);
    }
    cursor_expect(&cursor, !cursor_left(&cursor), "a block is too long");
    return block;
}

static void encode(Context *context, BinarySink *sink, Arena *scratch, Buffer *out, const Block *block)
{
    const ShardColumns *columns = &((ShardSink *)sink)->columns;
    size_t start = out->size;
    buffer_reserve(out, block_bytes(block));
    buffer_add(out, &(u64){ 0 }, sizeof(u64));
    buffer_add(out, &block->rows, sizeof(u32));
    for (u32 i = 0; i < block->count; i++) {
        const Coding *coding = coding_of(scratch, columns->types.items[i], true);
        coding = coding_for_values(coding, scratch, block->columns[i], &default_settings);
        coding_write_prefix(coding, out);
        coding_write(coding, scratch, out, block->columns[i]);
    }
    memcpy(out->data + start, &(u64){ out->size - start - sizeof(u64) }, sizeof(u64));
}

static Sink *write_blocks(Context *context, const Format *format, Fields fields, Output *output)
{
    ShardSink *sink =
        ARENA_NEW(context->shared, ShardSink, { binary_sink, output, encode }, shard_columns(context, fields));
    Buffer head = { context->shared };
    buffer_add(&head, &(u64){ sink->columns.layouts.size }, sizeof(u64));
    buffer_add_str(&head, sink->columns.layouts);
    sink->base.head = buffer_finish(&head);
    return &sink->base.sink;
}

const Format shard_format = { "ShardBlocks", "", "", BINARY_CONTENT, .write = write_blocks };
