/* Inside libstoa: memory that lasts for one block. A zeroed pool is empty. */
#pragma once

#include "runtime/base/str.h"

typedef struct PoolChunk PoolChunk;

typedef struct {
    PoolChunk *chunks;
    size_t capacity; /* of them all */
    char *next;
    size_t room;
} Pool;

/* All three return NULL if there is no memory. */
char *pool_grow(Pool *pool, size_t size);
/* Aligned for any value. */
void *pool_array(Pool *pool, size_t count, size_t size);
/* With a zero byte after it. */
char *pool_text(Pool *pool, Str text);

static inline char *pool_bytes(Pool *pool, size_t size)
{
    if (UNLIKELY(size >= pool->room))
        return pool_grow(pool, size);
    pool->room -= size;
    pool->next += size;
    return pool->next - size;
}

/* Keeps its memory for the next block. */
void pool_reset(Pool *pool);
void pool_free(Pool *pool);
