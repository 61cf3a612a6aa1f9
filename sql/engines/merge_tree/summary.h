/* What the catalog keeps beside each part, so that it can be listed, skipped and planned without being opened. */
#pragma once

#include "sql/engines/table.h"
#include "sql/plan/pruning.h"
#include "storage/part/reader.h"

#define MOST_MOVE_RULES 4

/* What TTL has in store for a part. */
typedef struct {
    u64 signature;                 /* of the rules that the rest was worked out for; see expiry_signature() */
    i64 applied_at;                /* 0 if they have never been */
    i64 next_due;                  /* when they next change a row */
    i64 all_due;                   /* when they leave none */
    i64 move_due[MOST_MOVE_RULES]; /* when each rule that moves parts applies to every row */
} Expiry;

typedef struct {
    u64 uncompressed_bytes;
    u32 segment_count;
    u32 granule_count;
    u64 fold_signature; /* see summary_is_folded() */
    u64 deleted_rows;
    u64 dead_bytes; /* of replaced segments, and of the columns that had been dropped by this version: */
    u64 schema_version;
    u64 codec_signature;
    Expiry expiry;
    Str partition_value;
    Str column_bounds; /* of the columns that the partition key reads */
    Str key_range;     /* the primary key of the first row and of the last */
} Summary;

Summary summary_of(const CatalogPart *part);
/* Zeros where that would fail for damage: the part must still show, so that it can be detached. */
Summary summary_to_list(const CatalogPart *part);
/* `bounded` are the columns whose bounds to keep. `partition_value` has one row. */
Summary summary_make(Arena *arena, const Table *table, Exprs bounded, Part *part, const Block *partition_value);
Str summary_encode(Arena *arena, const Summary *summary);
/* Changes when the way that the table folds rows does. */
u64 fold_signature(Arena *arena, const Table *table);
/* Whether folding the part alone would change nothing. */
bool summary_is_folded(Arena *arena, const Table *table, const Summary *summary);
/* Changes when a column's codec does; 0 if none has one. */
u64 codec_signature(const Table *table);
/* A row's values in their stored form. */
void summary_put_row(Buffer *out, const Block *block, u32 row);

/* The rest give a row for each of `parts`. */
Block summary_partition_values(Arena *arena, const Table *table, const CatalogPart *parts, u32 count);
void summary_key_ranges(Arena *arena, const Table *table, const CatalogPart *parts, u32 count, Block *first,
                        Block *last);
Bounds summary_column_bounds(Arena *arena, const Table *table, u32 position, const CatalogPart *parts, u32 count);
