/* The least and greatest of a chunk's physical values, for its statistics. */
#pragma once

#include "sql/formats/parquet/metadata.h"

/* Start it as { element, { arena }, { arena } }. */
typedef struct {
    const SchemaElement *element;
    Buffer least; /* one plain value each */
    Buffer greatest;
    bool has_values;
    bool is_unknown;
} ValueRange;

void range_add(ValueRange *range, const void *values, u32 count);
/* Adds `from` to `into`, and empties it. */
void range_move(ValueRange *into, ValueRange *from);
/* Leaves the bounds unset if there are none worth having. */
void range_store(const ValueRange *range, Arena *arena, ChunkStatistics *statistics);
