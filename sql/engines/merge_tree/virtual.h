/* The hidden columns that follow a MergeTree table's own, and say where each row is kept. */
#pragma once

#include "sql/engines/table.h"

typedef enum {
    VIRTUAL_PART,
    VIRTUAL_PARTITION_ID,
    VIRTUAL_TABLE,
    VIRTUAL_DATABASE,
    VIRTUAL_PART_OFFSET,
    VIRTUAL_SAMPLE_FACTOR,
    VIRTUAL_PARTITION_VALUE, /* only with a partition key */
} VirtualColumn;

/* Those before this are strings with one value for each part. */
#define VIRTUAL_NAMES VIRTUAL_PART_OFFSET

u32 virtual_count(const Table *table);
Field virtual_field(Context *context, const Table *table, VirtualColumn column);
/* A row for each part. Not for VIRTUAL_PART_OFFSET. */
const Vector *virtual_values(Arena *arena, const Table *table, const Field *field, const CatalogPart *parts, u32 count);
