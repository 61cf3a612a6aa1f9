/* Expressions as SQL for a shard. A text is given only once it has been analysed here and found to mean just what the
 * expression does. Otherwise the result is empty, and the expression is computed on this host. */
#pragma once

#include "sql/cluster/remote.h"

/* Over the remote's fields, whose columns must be names. They may add to the tables that it reads. */
Str expr_sql(Context *context, Remote *remote, const Expr *expr);
/* `suffix` follows the function's name. */
Str aggregate_sql(Context *context, Remote *remote, const AggregateCall *call, const char *suffix);
Str constant_sql(Context *context, const Expr *constant);

/* Has the rows sent along with the remote's query, under the fields' names. Gives the table's name, or nothing if
 * they are too many. */
Str remote_send_along(Context *context, Remote *remote, Fields fields, const Block *blocks, u32 count);

/* What only a shard can compute: `before`, the argument if there is one, and `after`. Computing it here fails. */
typedef struct {
    Str before, after;
    ExternalTables tables;
} ShardWork;

const Expr *expr_on_shards(Context *context, ShardWork work, const Expr *argument, const Type *type);
