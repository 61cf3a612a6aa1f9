#include "tools/libstoa/pool.h"

#include <stdlib.h>

#define ALIGNMENT 16
#define SMALLEST_CHUNK (64 * KIB)
#define MOST_KEPT (256 * MIB)
#define LARGEST_REQUEST (8 * GIB)

struct PoolChunk {
    PoolChunk *older;
    _Alignas(ALIGNMENT) char bytes[];
};

static bool add_chunk(Pool *pool, size_t capacity)
{
    PoolChunk *chunk = malloc(sizeof *chunk + capacity);
    if (!chunk)
        return false;
    chunk->older = pool->chunks;
    *pool = (Pool){ chunk, pool->capacity + capacity, chunk->bytes, capacity };
    return true;
}

char *pool_grow(Pool *pool, size_t size)
{
    if (size > LARGEST_REQUEST || !add_chunk(pool, size + MAX(SMALLEST_CHUNK, pool->capacity / 2)))
        return NULL;
    return pool_bytes(pool, size);
}

void *pool_array(Pool *pool, size_t count, size_t size)
{
    if (size && count > LARGEST_REQUEST / size)
        return NULL;
    char *bytes = pool_bytes(pool, count * size + ALIGNMENT);
    return bytes ? bytes + -(uintptr_t)bytes % ALIGNMENT : NULL;
}

char *pool_text(Pool *pool, Str text)
{
    char *copy = pool_bytes(pool, text.size + 1);
    if (copy)
        *(char *)mempcpy(copy, text.data, text.size) = 0;
    return copy;
}

void pool_reset(Pool *pool)
{
    size_t capacity = pool->capacity;
    if (capacity > MOST_KEPT) {
        pool_free(pool);
    } else if (pool->chunks && pool->chunks->older) {
        pool_free(pool);
        add_chunk(pool, capacity);
    } else if (pool->chunks) {
        *pool = (Pool){ pool->chunks, capacity, pool->chunks->bytes, capacity };
    }
}

void pool_free(Pool *pool)
{
    for (PoolChunk *chunk = pool->chunks, *older; chunk; chunk = older) {
        older = chunk->older;
        free(chunk);
    }
    *pool = (Pool){ 0 };
}
