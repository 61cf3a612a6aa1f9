#include "sql/exec/spill/shares.h"

#include "sql/exec/spill/gauge.h"

/* As read, and as gathered into whole columns or a table. */
#define COPIES 2
#define UNEVEN_FACTOR 4
#define MOST_PASSES 256

void spilled_add_layer(Context *context, Spilled *spilled, u64 put(void *data, u32 partition, Buffer *out), void *data)
{
    Arena *scratch = arena_child(context->arena);
    SpillWriter writer = spill_writer(context, scratch);
    SpilledLayer *layer = ARENA_ZEROED(context->shared, SpilledLayer, 1);
    for (u32 partition = 0; partition < PARTITIONS; partition++) {
        spilled->rows += put(data, partition, &writer.bytes);
        spill_end_extent(&writer, &layer->partitions[partition]);
        spilled->bytes += layer->partitions[partition].size;
    }
    spill_flush(&writer);
    links_add(&spilled->layers, &layer->link);
    arena_destroy(scratch);
}

u64 spilled_plan_shares(Context *context, Spilled *spilled, u64 bytes_per_row)
{
    f64 expansion = COPIES + (f64)(bytes_per_row * spilled->rows) / (f64)MAX(spilled->bytes, 1);
    u64 bytes_per_pass = 1 + (u64)((f64)spill_task_bytes(context) / expansion);
    u32 *passes = ARENA_ARRAY(context->shared, u32, PARTITIONS);
    u64 count = 0;
    for (u32 partition = 0; partition < PARTITIONS; partition++) {
        u64 bytes = 0;
        for (const Link *link = spilled->layers; link; link = link->next)
            bytes += ((const SpilledLayer *)link)->partitions[partition].size;
        u64 needed = 1 + bytes / bytes_per_pass;
        /* What makes a partition stand out is a few large keys, and those split unevenly. */
        bool is_uneven = needed > 1 && bytes > 3 * spilled->bytes / PARTITIONS / 2;
        passes[partition] = MIN(is_uneven ? UNEVEN_FACTOR * needed : needed, MOST_PASSES);
        count += passes[partition];
    }
    spilled->passes = passes;
    return count;
}

Share spilled_share(const Spilled *spilled, u64 number)
{
    if (!spilled->passes)
        return (Share){ number, 0, 1 };
    u32 partition = 0;
    for (; number >= spilled->passes[partition]; partition++)
        number -= spilled->passes[partition];
    return (Share){ partition, number, spilled->passes[partition] };
}

Extents spilled_extents(Context *context, Arena *arena, const Spilled *spilled, Share share)
{
    u32 count = 0;
    for (const Link *link = spilled->layers; link; link = link->next)
        count++;
    Extents extents = { ARENA_ARRAY(arena, Extent, count), count };
    for (const Link *link = spilled->layers; link; link = link->next) {
        extents.items[--count] = ((const SpilledLayer *)link)->partitions[share.partition];
        spill_read_ahead(context, extents.items[count]);
    }
    return extents;
}
