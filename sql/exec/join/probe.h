/* The left side of a join, streaming past the table of the right. RIGHT goes with ALL only: the optimiser swaps the
 * sides of the others. */
#pragma once

#include "sql/exec/join/table.h"

/* The table's columns: the keys, then the fields of the right input that the result or the condition needs. */
Exprs join_table_columns(Context *context, const Rel *rel);
Operator *join_probe_create(Context *context, const Rel *rel, JoinTable *table);
/* After the probe: the table's rows that nothing matched, for RIGHT and FULL. */
Source *join_unmatched_create(Context *context, const Operator *probe);

/* The same work, on a table of the caller's choice. */
typedef struct ProbeState ProbeState;

ProbeState *join_probe_open(Context *context, const Operator *self);
/* Returns false when no more rows are wanted. */
bool join_probe_block(ProbeState *local, const JoinTable *table, Arena *arena, Pipe *pipe, const Block *block,
                      Step *next);
/* Those among BLOCK_ROWS rows from `first`. */
Block join_unmatched_rows(const Operator *probe, const JoinTable *table, Arena *arena, u32 first);
