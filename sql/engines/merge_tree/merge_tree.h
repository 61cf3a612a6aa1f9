/* Tables made of sorted, immutable parts: the MergeTree family, and those that have no keys. Planners call these. */
#pragma once

#include "sql/engines/table.h"
#include "sql/plan/relation.h"

/* Scans table->stored.parts; with `final`, as the engine would fold them. */
const Relation *merge_tree_relation(Context *context, const Table *table, bool final);
/* The same relation, but only rows that pass the condition, which is over its positions, are folded. NULL unless it is
 * one of those above that has rows to fold. */
const Relation *merge_tree_fold_only(Context *context, const Relation *relation, const Expr *condition);

/* The table whose rows the relation gives as they are stored; NULL if it is another kind, or NULL. */
const Table *merge_tree_scanned(const Relation *relation);
/* The least and greatest value of the column in each segment, in the region. NULL unless all are known exactly. */
const Vector *merge_tree_exact_bounds(Context *context, const Table *table, u32 position);
/* Whether a scan gives the rows ascending by these columns, with NULL and NaN last. */
bool merge_tree_is_ordered_by(Context *context, const Table *table, Positions columns);

/* Takes blocks of all the table's fields, and writes them as parts. Waits a little if merges have fallen behind. */
Sink *merge_tree_sink(Context *context, const Table *table, bool folds);
/* Once the sink has finished: its parts, synced, by partition and then in the order of the input. */
CatalogParts merge_tree_written_parts(Context *context, Sink *sink);

typedef struct {
    Str partition_id; /* empty for all */
    bool final;       /* otherwise it passes over a partition that has one part, or is too large */
    bool drops_tombstones;
    Positions distinct; /* in the region */
} Optimization;

/* Merges each partition into one part, and commits that. Reads the parts itself. */
void merge_tree_optimize(Context *context, const Table *table, const Optimization *wanted);
/* The table's parts merged into one for each partition. That is not committed. */
CatalogParts merge_tree_fold(Context *context, const Table *table);
