#include "sql/exec/grouping/partitions.h"

#include "runtime/column/selection.h"

/* Not a power of two, or every partition's next row would compete for the same cache sets. */
#define CHUNK_BYTES (15 * KIB)

static void end_chunk(Chunk *chunk, const u8 *at)
{
    if (chunk)
        chunk->rows.count = (at - chunk->rows.base) / chunk->rows.stride;
}

/* Returns where its rows go. Chunks are no larger than a partition's likely share of the rows so far. */
static u8 *add_chunk(Partitions *partitions, Arena *shared, u32 partition, size_t stride)
{
    size_t size = MAX(4, MIN(CHUNK_BYTES / stride, (partitions->rows / PARTITIONS * 9 / 8) | 1)) * stride;
    Chunk *chunk = arena_alloc(shared, sizeof *chunk + size);
    *chunk = (Chunk){ NULL, { (u8 *)(chunk + 1), stride } };
    Chunk *previous = partitions->newest[partition];
    end_chunk(previous, partitions->ends[partition]);
    *(previous ? &previous->next : &partitions->chunks[partition]) = chunk;
    partitions->newest[partition] = chunk;
    partitions->ends[partition] = chunk->rows.base + size;
    return chunk->rows.base;
}

void partitions_add(Partitions *partitions, Arena *shared, const KeyShape *shape, KeyRows rows, Buffer *sample)
{
    size_t stride = rows.stride;
    partitions->rows += rows.count;
    u8 *cursors[PARTITIONS];
    for (u32 p = 0; p < PARTITIONS; p++) {
        const Chunk *chunk = partitions->newest[p];
        cursors[p] = chunk ? chunk->rows.base + chunk->rows.count * stride : NULL;
    }
    u64 hashes[1024];
    for (u32 start = 0; start < rows.count; start += COUNT_OF(hashes)) {
        KeyRows some = { rows.base + start * stride, stride, MIN(COUNT_OF(hashes), rows.count - start) };
        keys_hash(shape, some, hashes);
        for (u32 i = 0; i < some.count; i++) {
            u32 p = hashes[i] >> (64 - PARTITION_BITS);
            if (UNLIKELY(cursors[p] == partitions->ends[p]))
                cursors[p] = add_chunk(partitions, shared, p, stride);
            if (UNLIKELY(p == 0) && sample)
                buffer_add(sample, &hashes[i], sizeof(u64));
            copy_words(cursors[p], some.base + i * stride, stride);
            cursors[p] += stride;
            __builtin_prefetch(cursors[p] + 128, 1);
        }
    }
    for (u32 p = 0; p < PARTITIONS; p++)
        end_chunk(partitions->newest[p], cursors[p]);
}
