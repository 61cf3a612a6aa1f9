/* A scan's use of skip indexes. The planner chooses them, and each executor judges the granules of its own tasks. */
#pragma once

#include "sql/engines/merge_tree/columns.h"
#include "sql/engines/merge_tree/selection.h"

typedef struct {
    const SkipIndex *index;
    const void *test;
} IndexUse;

typedef LIST(IndexUse) IndexUses;

/* Those that tell something of the condition, which may be NULL, and that the settings allow. In the region. */
IndexUses skipping_choose(Context *context, const Table *table, const Expr *condition);
/* The selection's description, and then what each index keeps of it. This judges every granule. */
Str skipping_describe(Context *context, const Table *table, IndexUses uses, const GranuleSelection *selection);

/* The indexes of one part. Private to one process. */
typedef struct Skipper Skipper;

Skipper *skipper_open(Context *context, Arena *arena, IndexUses uses, const CatalogPart *record);
/* As segment_rows_in(), without the granules that an index rules out. */
StoredRows skipper_rows_in(const Skipper *skipper, Arena *arena, Part *part, u32 segment, const Span *spans,
                           u32 span_count);
