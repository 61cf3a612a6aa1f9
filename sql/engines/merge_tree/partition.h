/* A partition's value is one row of the partition key. Its id names it in the catalog and in the names of parts. */
#pragma once

#include "sql/engines/table.h"

/* `value` has a column for each expression of the key, of that expression's type. */
Str partition_id(Arena *arena, const Block *value);
/* The id of the partition that a statement names; empty for all, or if it names none. */
Str partition_named(Context *context, const Table *table, PartitionName name);
/* The value as system.parts shows it. */
Str partition_text(Context *context, Arena *arena, const Table *table, const CatalogPart *part);
/* The columns that the partition key reads, in context->arena. */
Exprs partition_columns(Context *context, const Table *table);
/* How many of `parts`, from `first` on, are in the same partition as that one. */
u32 partition_length(const CatalogParts *parts, u32 first);
