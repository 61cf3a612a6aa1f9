#include "sql/aggregates/state_memory.h"

/* NULL for a size that is not kept. */
static void **spares_of(const AggregateWork *work, size_t size)
{
    bool is_kept = work->spares && size >= sizeof(void *) && (size & (size - 1)) == 0;
    return is_kept ? &work->spares->first[__builtin_ctzll(size)] : NULL;
}

void *state_memory_take(const AggregateWork *work, size_t size)
{
    void **spares = spares_of(work, size);
    if (!spares || !*spares)
        return arena_alloc(work->context->shared, size);
    void **block = *spares;
    *spares = *block;
    return block;
}

void *state_memory_zeroed(const AggregateWork *work, size_t size)
{
    return memset(state_memory_take(work, size), 0, size);
}

void state_memory_give_back(const AggregateWork *work, void *block, size_t size)
{
    void **spares = spares_of(work, size);
    if (!spares)
        return;
    *(void **)block = *spares;
    *spares = block;
}
