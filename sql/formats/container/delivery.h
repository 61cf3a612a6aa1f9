/* Pushes a file's rows as the columns of a scan. A stored column is decoded only if something asks for it. */
#pragma once

#include "sql/formats/container/columns.h"

typedef struct {
    void *state;
    u32 rows;
    /* Called at most once for each slot of the Matches. */
    const Vector *(*decode)(void *state, Arena *arena, u32 slot);
    /* Optional: as a LazyBlock's, in the stored type. */
    const Vector *(*bounds)(void *state, Arena *arena, u32 slot, bool *has_nulls);
} StoredBlock;

/* Returns false when no more rows are wanted. */
bool deliver(Context *context, Pipe *pipe, const Matches *matches, StoredBlock block);
