#include "sql/exec/spill/blocks.h"

#include "runtime/column/selection.h"

typedef struct {
    const Type *type;
    u32 rows;
    u32 has_nulls;
} VectorHeader;

static void put_aligned(Buffer *out, const void *bytes, size_t size)
{
    buffer_add(out, bytes, size);
    spill_align(out);
}

static const void *take_aligned(Cursor *cursor, size_t size)
{
    const void *bytes = cursor_take(cursor, size);
    spill_skip_padding(cursor);
    return bytes;
}

/* Their sizes, and then their bytes. */
static void put_strings(Buffer *out, const Str *strings, u32 count)
{
    u32 *sizes = (u32 *)buffer_reserve(out, count * sizeof *sizes);
    size_t total = 0;
    for (u32 i = 0; i < count; i++) {
        if (UNLIKELY(strings[i].size > UINT32_MAX))
            fail(TOO_LARGE_STRING_SIZE, "A string of %zu bytes is too long to spill to disk", strings[i].size);
        sizes[i] = strings[i].size;
        total += strings[i].size;
    }
    out->size += count * sizeof *sizes;
    char *bytes = buffer_reserve(out, total + COPY_SLACK);
    for (u32 i = 0; i < count; i++) {
        __builtin_prefetch(strings[MIN(i + 16, count - 1)].data);
        copy_padded(bytes, strings[i].data, strings[i].size);
        bytes += strings[i].size;
    }
    out->size += total;
    spill_align(out);
}

static const Str *take_strings(Arena *arena, Cursor *cursor, u32 count)
{
    const u32 *sizes = cursor_take(cursor, count * sizeof *sizes);
    Str *strings = ARENA_ARRAY(arena, Str, count);
    size_t total = 0;
    for (u32 i = 0; i < count; i++) {
        strings[i] = (Str){ (const char *)cursor->at + total, sizes[i] };
        total += sizes[i];
    }
    take_aligned(cursor, total);
    return strings;
}

static void put_vector(Buffer *out, Arena *scratch, const Vector *vector)
{
    const Type *type = vector->type;
    /* Concatenating leaves only the elements that these rows have. */
    const Vector *flat =
        type->layout == LAYOUT_ARRAY ? vector_concat(scratch, type, &vector, 1) : vector_flatten(scratch, vector);
    put_aligned(out, &(VectorHeader){ type, flat->rows, flat->nulls != NULL }, sizeof(VectorHeader));
    if (flat->nulls)
        put_aligned(out, flat->nulls, flat->rows);
    if (type->layout == LAYOUT_STRING)
        put_strings(out, flat->data, flat->rows);
    else
        put_aligned(out, flat->data, (size_t)flat->rows * type->width);
    for (u32 i = 0; i < type->child_count; i++)
        put_vector(out, scratch, flat->children[i]);
}

static const Vector *take_vector(Arena *arena, Cursor *cursor)
{
    const VectorHeader *header = take_aligned(cursor, sizeof *header);
    const Type *type = header->type;
    const u8 *nulls = header->has_nulls ? take_aligned(cursor, header->rows) : NULL;
    const void *data = type->layout == LAYOUT_STRING ? take_strings(arena, cursor, header->rows)
                                                     : take_aligned(cursor, (size_t)header->rows * type->width);
    Vector *vector = vector_over(arena, type, data, nulls, header->rows);
    for (u32 i = 0; i < type->child_count; i++)
        vector->children[i] = take_vector(arena, cursor);
    return vector;
}

void spill_put_block(Buffer *out, Arena *scratch, const Block *block)
{
    put_aligned(out, (u32[]){ block->count, block->rows }, 2 * sizeof(u32));
    for (u32 i = 0; i < block->count; i++)
        put_vector(out, scratch, block->columns[i]);
}

Block spill_take_block(Arena *arena, Cursor *cursor)
{
    const u32 *counts = take_aligned(cursor, 2 * sizeof(u32));
    Block block = block_new(arena, counts[0], counts[1]);
    for (u32 i = 0; i < block.count; i++)
        block.columns[i] = take_vector(arena, cursor);
    return block;
}

static u64 flat_value_bytes(const Type *type)
{
    u64 bytes = type->width + type->nullable;
    for (u32 i = 0; type->layout == LAYOUT_TUPLE && i < type->child_count; i++)
        bytes += flat_value_bytes(type->children[i]);
    return bytes;
}

u64 flat_row_bytes(const Block *block)
{
    u64 bytes = 0;
    for (u32 i = 0; i < block->count; i++)
        bytes += flat_value_bytes(block->columns[i]->type);
    return bytes;
}
