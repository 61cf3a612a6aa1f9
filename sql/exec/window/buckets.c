#include "sql/exec/window/buckets.h"

#include <stdlib.h>

#include "sql/exec/place.h"
#include "sql/exec/spill/scatter.h"

/* About what sorting, frames and results need. */
#define WINDOW_BYTES_PER_ROW 96

/* A block in the region, with the rows of each bucket together. */
typedef struct {
    BlockPlace place;
    Block block;
    const u32 *starts; /* of each bucket, and then the end */
} Bucketed;

typedef struct {
    Link link;
    Bucketed bucketed;
} Written;

typedef struct {
    Sink sink;
    const Ordering *ordering;
    Links written;
    LIST(Bucketed) blocks; /* once it has finished: the same, in the input's order */
    SpillGauge gauge;
    Spilled spilled; /* all the rows, if any */
} BucketSink;

typedef struct {
    Context *context;
    BucketSink *sink;
    Scatterer *scatterer; /* NULL until it spills */
    u64 blocks_written;
} BucketWriter;

static void *open_writer(Context *context, Sink *sink)
{
    return ARENA_NEW(context->arena, BucketWriter, context, (BucketSink *)sink);
}

static const u64 *hash_partition_keys(Arena *arena, const Ordering *ordering, const Block *block)
{
    Block keys = block_new(arena, ordering->group_key_count, block->rows);
    const Type **types = ARENA_ARRAY(arena, const Type *, keys.count);
    for (u32 i = 0; i < keys.count; i++) {
        keys.columns[i] = block->columns[ordering->keys[i].column];
        types[i] = keys.columns[i]->type;
    }
    KeyShape shape = key_shape(arena, types, keys.count);
    return keys_hash_block(arena, &shape, &keys);
}

static void spill_block(BucketWriter *writer, Arena *arena, const Block *block, u64 batch)
{
    BucketSink *sink = writer->sink;
    if (!writer->scatterer)
        writer->scatterer = scatterer_create(writer->context, &sink->spilled, &sink->gauge);
    scatterer_add(writer->scatterer, block, hash_partition_keys(arena, sink->ordering, block), batch);
}

static void write_block(void *state, Pipe *pipe, const Block *block)
{
    BucketWriter *writer = state;
    Arena *arena = pipe_arena(pipe);
    Arena *shared = writer->context->shared;
    if (gauge_add(writer->context, &writer->sink->gauge, block_bytes(block), 0)) {
        /* After the blocks of this batch that are in the region, which finish() spills. */
        spill_block(writer, arena, block, 2 * pipe_batch(pipe) + 1);
        return;
    }
    const u64 *hashes = hash_partition_keys(arena, writer->sink->ordering, block);
    u32 *starts = ARENA_ARRAY(shared, u32, PARTITIONS + 1);
    const u32 *order = rows_by_partition(arena, hashes, block->rows, starts);
    Block ordered = block_gather(arena, block, order, block->rows);
    Bucketed bucketed = { { pipe_batch(pipe), writer->blocks_written++ }, block_copy(shared, &ordered), starts };
    links_add(&writer->sink->written, &ARENA_NEW(shared, Written, .bucketed = bucketed)->link);
}

static void close_writer(void *state)
{
    scatterer_close(((BucketWriter *)state)->scatterer);
}

static void finish(Context *context, Sink *sink)
{
    BucketSink *self = (BucketSink *)sink;
    for (const Link *link = self->written; link; link = link->next)
        LIST_ADD(context->shared, &self->blocks, ((const Written *)link)->bucketed);
    if (self->blocks.count)
        qsort(self->blocks.items, self->blocks.count, sizeof(Bucketed), compare_leading_places);
    if (!self->gauge.spills)
        return;
    BucketWriter writer = { context, self };
    Arena *scratch = arena_child(context->arena);
    FOR_EACH (bucketed, self->blocks) {
        spill_block(&writer, scratch, &bucketed->block, 2 * bucketed->place.batch);
        arena_reset(scratch);
    }
    close_writer(&writer);
}

Sink *buckets_sink(Context *context, const Ordering *ordering)
{
    Sink sink = { open_writer, write_block, .close = close_writer, finish };
    return &ARENA_NEW(context->shared, BucketSink, sink, ordering, .gauge = { SPILL_SORT })->sink;
}

typedef struct {
    Source source;
    BucketSink *sink;
} BucketSource;

typedef struct {
    Context *context;
    const BucketSource *source;
} BucketReader;

static void prepare(Context *context, Source *source)
{
    BucketSink *sink = ((const BucketSource *)source)->sink;
    source->task_count =
        sink->gauge.spills ? spilled_plan_shares(context, &sink->spilled, WINDOW_BYTES_PER_ROW) : PARTITIONS;
}

static void *open_reader(Context *context, Source *source)
{
    return ARENA_NEW(context->arena, BucketReader, context, (const BucketSource *)source);
}

static Block bucket_in_memory(Arena *arena, const BucketSink *sink, u32 bucket)
{
    LIST(Block) slices = { 0 };
    FOR_EACH (bucketed, sink->blocks) {
        u32 count = bucketed->starts[bucket + 1] - bucketed->starts[bucket];
        if (count)
            LIST_ADD(arena, &slices, block_slice(arena, &bucketed->block, bucketed->starts[bucket], count));
    }
    return slices.count ? block_concat(arena, slices.items, slices.count) : (Block){ 0 };
}

static bool read_bucket(void *state, u64 task, Pipe *pipe)
{
    const BucketReader *reader = state;
    const BucketSink *sink = reader->source->sink;
    Arena *arena = pipe_arena(pipe);
    Share share = spilled_share(&sink->spilled, task);
    Block all = sink->gauge.spills ? share_load(reader->context, arena, &sink->spilled, share)
                                   : bucket_in_memory(arena, sink, task);
    if (all.rows == 0)
        return true;
    const u32 *order = sort_rows(arena, &all, sink->ordering->keys, sink->ordering->key_count, all.rows);
    Block sorted = block_gather(arena, &all, order, all.rows);
    pipe_push(pipe, &sorted);
    return true;
}

Source *buckets_source(Context *context, Sink *sink)
{
    Source source = { prepare, open_reader, read_bucket };
    return &ARENA_NEW(context->shared, BucketSource, source, (BucketSink *)sink)->source;
}
