#include "sql/exec/grouping/partitions.h"

#include "runtime/column/selection.h"

/* Not a power of two, or every partition's next row would compete for the same cache sets. */
#define CHUNK_BYTES (15 * KIB)

static void add_chunk(Partitions *partitions, Arena *shared, u32 partition, size_t stride)
{
    Chunk *chunk = arena_alloc(shared, sizeof *chunk + partitions->chunk_rows * stride);
    *chunk = (Chunk){ NULL, { (u8 *)(chunk + 1), stride } };
    Chunk *previous = partitions->newest[partition];
    *(previous ? &previous->next : &partitions->chunks[partition]) = chunk;
    partitions->newest[partition] = chunk;
}

void partitions_add(Partitions *partitions, Arena *shared, const KeyShape *shape, KeyRows rows)
{
    size_t stride = rows.stride;
    if (!partitions->chunk_rows)
        partitions->chunk_rows = MAX(4, CHUNK_BYTES / stride);
    size_t chunk_bytes = partitions->chunk_rows * stride;
    struct {
        u8 *at;
        u8 *end;
    } cursors[PARTITIONS] = { 0 };
    for (u32 p = 0; p < PARTITIONS; p++) {
        const Chunk *chunk = partitions->newest[p];
        if (chunk) {
            cursors[p].at = chunk->rows.base + chunk->rows.count * stride;
            cursors[p].end = chunk->rows.base + chunk_bytes;
        }
    }
    u64 hashes[1024];
    for (u32 start = 0; start < rows.count; start += COUNT_OF(hashes)) {
        KeyRows some = { rows.base + start * stride, stride, MIN(COUNT_OF(hashes), rows.count - start) };
        keys_hash(shape, some, hashes);
        for (u32 i = 0; i < some.count; i++) {
            u32 p = hashes[i] >> (64 - PARTITION_BITS);
            if (UNLIKELY(cursors[p].at == cursors[p].end)) {
                if (partitions->newest[p])
                    partitions->newest[p]->rows.count = partitions->chunk_rows;
                add_chunk(partitions, shared, p, stride);
                cursors[p].at = partitions->newest[p]->rows.base;
                cursors[p].end = cursors[p].at + chunk_bytes;
            }
            copy_words(cursors[p].at, some.base + i * stride, stride);
            cursors[p].at += stride;
            __builtin_prefetch(cursors[p].at + 128, 1);
        }
    }
    for (u32 p = 0; p < PARTITIONS; p++) {
        Chunk *chunk = partitions->newest[p];
        if (chunk)
            chunk->rows.count = (cursors[p].at - chunk->rows.base) / stride;
    }
}
