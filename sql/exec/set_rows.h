/* The rows of a subquery after IN. Those too many for a set in memory become a relation to join with. */
#pragma once

#include "sql/exec/run.h"
#include "sql/functions/in.h"

typedef struct {
    Blocks blocks;
    const Relation *spilled; /* instead, or NULL. Its one column has the members */
} SetRows;

SetRows set_rows_collect(Context *context, const Rel *plan, SetMembers members);
