/* Inside insertion.h: the rows of an INSERT into a Distributed table. */
#pragma once

#include "sql/cluster/delivery.h"
#include "sql/statements/defaults.h"

/* Call it before the defaults are filled in. The shards compute the other columns for themselves, but one that the
 * sharding key reads must have there the value that it has here. */
Positions columns_to_send(Context *context, const Table *table, const GivenColumn *given);
/* Adds what is sent to the plan, which starts with the table's fields and whose input has the `given` values. */
Delivery *plan_delivery(Context *context, const Table *table, Positions sent, const GivenColumn *given, Rel *plan);
