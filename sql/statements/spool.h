/* Keeps an insert's rows in the order of its input, for materialized views to read once it has been written.
 * Only the columns that those may read are kept, in parts that are never synced or committed. */
#pragma once

#include "sql/engines/lookup.h"
#include "sql/exec/pipeline.h"

typedef struct Spool Spool;

Spool *spool_create(Context *context, const Table *table, Tables views);
/* The table as a view sees it when an insert brings no rows. */
const Table *spool_no_rows(Context *context, const Table *table);
/* Takes blocks that start with the table's fields, and passes them on to `next`, which may be NULL. */
Sink *spool_sink(Context *context, Spool *spool, Sink *next);
/* Once the sink has finished: `table`, which may have been altered since, with the spooled rows as its parts.
 * NULL if those lack a column that the view may read. */
const Table *spool_rows(Context *context, Spool *spool, const Table *table, const Table *view);
