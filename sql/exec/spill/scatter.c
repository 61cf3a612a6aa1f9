/* A partition's extent is a series of slices, each from one block: its place, its rows, and their pass_bits(). */
#include "sql/exec/spill/scatter.h"

#include <stdlib.h>

#include "sql/exec/place.h"
#include "sql/exec/spill/blocks.h"

/* One block's slices, end to end. */
typedef struct {
    const char *bytes;
    size_t ends[PARTITIONS];
} Sliced;

struct Scatterer {
    Context *context;
    Spilled *spilled;
    const SpillGauge *gauge;
    Arena *held; /* owns `blocks` */
    Buffer encoded;
    LIST(Sliced *) blocks;
    u64 rows[PARTITIONS];
    u64 blocks_added;
};

Scatterer *scatterer_create(Context *context, Spilled *spilled, const SpillGauge *gauge)
{
    Arena *arena = context->arena;
    return ARENA_NEW(arena, Scatterer, context, spilled, gauge, arena_child(arena), { arena });
}

const u32 *rows_by_partition(Arena *arena, const u64 *hashes, u32 rows, u32 starts[PARTITIONS + 1])
{
    memset(starts, 0, (PARTITIONS + 1) * sizeof *starts);
    for (u32 row = 0; row < rows; row++)
        starts[hashes[row] >> (64 - PARTITION_BITS)]++;
    for (u32 partition = 1; partition <= PARTITIONS; partition++)
        starts[partition] += starts[partition - 1];
    u32 *order = ARENA_ARRAY(arena, u32, rows);
    for (u32 row = rows; row-- > 0;)
        order[--starts[hashes[row] >> (64 - PARTITION_BITS)]] = row;
    return order;
}

static u64 put_partition(void *data, u32 partition, Buffer *out)
{
    const Scatterer *self = data;
    FOR_EACH (block, self->blocks) {
        size_t start = partition ? (*block)->ends[partition - 1] : 0;
        buffer_add(out, (*block)->bytes + start, (*block)->ends[partition] - start);
    }
    return self->rows[partition];
}

static void write_out(Scatterer *self)
{
    spilled_add_layer(self->context, self->spilled, put_partition, self);
    arena_reset(self->held);
    memset(&self->blocks, 0, sizeof self->blocks);
    memset(self->rows, 0, sizeof self->rows);
}

static void put_slice(Buffer *out, Arena *scratch, BlockPlace place, const Block *block, const u64 *hashes,
                      const u32 *rows, u32 count)
{
    buffer_add(out, &place, sizeof place);
    Block slice = block_gather(scratch, block, rows, count);
    spill_put_block(out, scratch, &slice);
    u16 *bits = (u16 *)buffer_reserve(out, count * sizeof *bits);
    for (u32 i = 0; i < count; i++)
        bits[i] = pass_bits(hashes[rows[i]]);
    out->size += count * sizeof *bits;
    spill_align(out);
}

void scatterer_add(Scatterer *self, const Block *block, const u64 *hashes, u64 batch)
{
    Arena *outer = arena_child(self->held);
    Arena *scratch = arena_child(outer);
    u32 starts[PARTITIONS + 1];
    const u32 *order = rows_by_partition(outer, hashes, block->rows, starts);
    BlockPlace place = { batch, self->blocks_added++ };
    Sliced *sliced = ARENA_ARRAY(self->held, Sliced, 1);
    self->encoded.size = 0;
    for (u32 partition = 0; partition < PARTITIONS; partition++) {
        u32 count = starts[partition + 1] - starts[partition];
        if (count)
            put_slice(&self->encoded, scratch, place, block, hashes, order + starts[partition], count);
        arena_reset(scratch);
        sliced->ends[partition] = self->encoded.size;
        self->rows[partition] += count;
    }
    arena_destroy(outer);
    sliced->bytes = arena_copy(self->held, self->encoded.data, self->encoded.size);
    LIST_ADD(self->held, &self->blocks, sliced);
    if (gauge_buffer_is_full(self->context, self->gauge, arena_size(self->held)))
        write_out(self);
}

void scatterer_close(Scatterer *self)
{
    if (self && self->blocks.count)
        write_out(self);
}

typedef struct {
    BlockPlace place;
    Block block;
} Slice;

/* Only the share's rows. */
static Slice take_slice(Arena *arena, Cursor *cursor, Share share)
{
    Slice slice = { *(const BlockPlace *)cursor_take(cursor, sizeof(BlockPlace)) };
    slice.block = spill_take_block(arena, cursor);
    const u16 *bits = cursor_take(cursor, slice.block.rows * sizeof *bits);
    spill_skip_padding(cursor);
    if (share.passes == 1)
        return slice;
    u32 *kept = ARENA_ARRAY(arena, u32, slice.block.rows);
    u32 count = 0;
    for (u32 row = 0; row < slice.block.rows; row++) {
        kept[count] = row;
        count += share_has(share, bits[row]);
    }
    slice.block = block_gather(arena, &slice.block, kept, count);
    return slice;
}

ShareReader share_open(Context *context, Arena *arena, const Spilled *spilled, Share share)
{
    return (ShareReader){ context, share, spilled_extents(context, arena, spilled, share) };
}

Block share_read(ShareReader *reader, Arena *arena, u64 bytes)
{
    /* With several passes, most of what is read is dropped at once. */
    bool copies = reader->share.passes > 1;
    Arena *scratch = copies ? arena_child(arena) : arena;
    LIST(Slice) slices = { 0 };
    for (u64 read = 0; reader->unread.count && (read < bytes || !slices.count); reader->unread.count--) {
        Cursor cursor = spill_read(reader->context, scratch, *reader->unread.items++);
        read += cursor_left(&cursor);
        while (cursor_left(&cursor)) {
            Slice slice = take_slice(scratch, &cursor, reader->share);
            if (slice.block.rows)
                LIST_ADD(arena, &slices,
                         (Slice){ slice.place, copies ? block_copy(arena, &slice.block) : slice.block });
        }
        if (copies)
            arena_reset(scratch);
    }
    if (slices.count == 0)
        return (Block){ 0 };
    qsort(slices.items, slices.count, sizeof(Slice), compare_leading_places);
    Block *blocks = ARENA_ARRAY(arena, Block, slices.count);
    for (u32 i = 0; i < slices.count; i++)
        blocks[i] = slices.items[i].block;
    return block_concat(arena, blocks, slices.count);
}

Block share_load(Context *context, Arena *arena, const Spilled *spilled, Share share)
{
    ShareReader reader = share_open(context, arena, spilled, share);
    return share_read(&reader, arena, UINT64_MAX);
}
