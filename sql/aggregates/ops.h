/* How an aggregate function computes: over many rows and many states at once.
 *
 * A state is `size` bytes, 8-byte aligned. All zeros is the state of no rows, a state may be moved by copying its
 * bytes, and it needs no release: what it points to is in context->shared, where any executor may go on with it. */
#pragma once

#include "runtime/base/cursor.h"
#include "sql/aggregates/aggregate.h"

/* Row i's state is at base + ids[i] * stride, or with no ids at base + i * stride. */
typedef struct {
    u8 *base;
    size_t stride;
    const u32 *ids;
    u32 id_count; /* if not 0, every id is below it */
} States;

INLINE void *state_at(States states, size_t row)
{
    return states.base + (states.ids ? states.ids[row] : row) * states.stride;
}

typedef struct SpareBlocks SpareBlocks;

typedef struct {
    Context *context;
    Arena *arena;        /* for results and scratch; ends with the block */
    SpareBlocks *spares; /* NULL if a result may still point into the states */
} AggregateWork;

/* Lives in the region, often as the first member of a larger struct. */
struct AggregateOps {
    u32 size;
    /* The states have ids, or else a stride of 0: every row goes to one state. Arguments have any form, and rows. */
    void (*add)(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows);
    /* The states in `from` are not used again, so their memory may be taken over. */
    void (*merge)(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count);
    /* The states have no ids. The result may point into them, and rows may be added afterwards. */
    const Vector *(*finish)(const AggregateOps *ops, const AggregateWork *work, States states, u32 count);
    const Type *result;
    /* The stored form, which must stay readable. Both are NULL if that is the state's own bytes, and any bytes are
     * safe. absorb() merges a stored state into a live one. It must check what it reads, and copy what it keeps. */
    void (*save)(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out);
    void (*absorb)(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored);
    bool gives_states; /* finish() hands them on, so what they point to must outlast its result */
};

/* The distance between states in an array of them. */
static inline size_t ops_stride(const AggregateOps *ops)
{
    return ROUND_UP(MAX(ops->size, 1), sizeof(u64));
}

/* A column holds a state as this byte and then its stored form, or as no bytes for the state of no rows. */
#define STATE_VERSION 1

/* Checks the version, and stands after it. */
Cursor stored_state_open(Str state);
void ops_save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out);
void ops_absorb(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored);

/* add(), merge() and finish() for states that lie anywhere. */
void ops_add_at(const AggregateOps *ops, const AggregateWork *work, u8 *const *states, const Block *arguments);
void ops_merge_at(const AggregateOps *ops, const AggregateWork *work, u8 *const *into, u8 *const *from, u32 count);
const Vector *ops_finish_at(const AggregateOps *ops, const AggregateWork *work, u8 *const *states, u32 count);
