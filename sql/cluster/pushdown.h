/* Moves operators to the shards. Each of these takes one whose inputs have been through this already, and returns the
 * tree that stands for it. */
#pragma once

#include "sql/cluster/remote.h"

/* The whole plan, whose unused columns should be gone. It may be called again after other rewrites. */
Rel *push_to_shards(Context *context, Rel *rel);

/* For PREWHERE under FINAL. The remote is a table as it was opened, and the condition is over its positions. */
const Relation *remote_with_prewhere(Context *context, const Remote *table, const Expr *condition);

/* From push_aggregate.c. The input is the scan of a Remote. */
Rel *push_aggregate(Context *context, Rel *rel);
/* From skipping.c. Leaves out the shards that the sharding key says have no row for these conditions. */
void skip_shards(Context *context, Remote *remote, Exprs conditions);
/* Whether rows that are equal in these expressions are on one shard. */
bool shards_keep_together(Context *context, const Remote *remote, Exprs exprs);
