#include "sql/exec/spill/shares.h"

#include "sql/exec/spill/gauge.h"

/* As read, and as gathered into whole columns or a table. */
#define COPIES 2
#define MOST_PASSES 1024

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

u64 spilled_share_count(Context *context, const Spilled *spilled, u64 bytes_per_row)
{
    u64 partition_bytes = (COPIES * spilled->bytes + bytes_per_row * spilled->rows) / PARTITIONS;
    return PARTITIONS * MIN(1 + partition_bytes / spill_task_bytes(context), MOST_PASSES);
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
