/* Chooses what the merger does next in a table. */
#pragma once

#include "sql/engines/merge_tree/part_jobs.h"

typedef struct {
    PartJob job;  /* has no sources if nothing is due */
    i64 next_due; /* then when something will be, in seconds since 1970; or NEVER_DUE */
} Chore;

/* Leaves alone the parts up to `held_block`. */
Chore choose_chore(Context *context, const Table *table, u64 held_block, i64 now);
