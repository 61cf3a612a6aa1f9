/* Merges neighbouring parts of a partition into one. Rows with equal keys keep the order of their parts. */
#pragma once

#include "sql/engines/merge_tree/new_part.h"

/* Called now and then during long work, which it may end by failing. */
typedef struct {
    void (*check)(void *data);
    void *data;
} MergeWatch;

/* What a merge does besides dropping deleted rows. */
typedef struct {
    bool folds;
    bool drops_tombstones; /* ReplacingMergeTree's is_deleted rows; right only for a whole partition */
    i64 expires_at;        /* the time for which TTL is applied; 0 for none */
    Positions distinct;    /* of rows that agree in these columns, only the first stays */
    bool shows_progress;
    const MergeWatch *watch; /* may be NULL */
} MergeRules;

static inline void merge_watch(const MergeWatch *watch)
{
    if (watch)
        watch->check(watch->data);
}

/* How many of these parts, from the first on, one merge can read at once: at least two, if there are two. */
u32 merge_width(const Context *context, const CatalogPart *parts, u32 count);
/* Shows the query in system.merges. */
void merge_announce(Context *context, const Table *table, const CatalogPart *sources, u32 count);
/* Runs in this process. The result has no rows if none is left. */
CatalogPart merge_parts(Context *context, const Table *table, PartMaker *maker, const CatalogPart *sources, u32 count,
                        MergeRules rules);

/* Has the query's executors merge each run of neighbours that `joins` accepts, as far as merge_width() allows.
 * Returns the parts that are then left, synced. Both lists are in the region and in the catalog's order. */
CatalogParts merge_neighbours(Context *context, const Table *table, CatalogParts parts,
                              bool joins(const CatalogPart *part), MergeRules rules);
