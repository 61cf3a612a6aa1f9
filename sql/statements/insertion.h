/* New rows for a table, and for all the materialized views that it feeds: written first, and then committed as one. */
#pragma once

#include "sql/engines/lookup.h"
#include "sql/statements/deduplication.h"
#include "sql/statements/defaults.h"

/* The rows to insert, and what they give for each of the table's declared columns. */
typedef struct {
    Rel *plan;
    GivenColumn *given;
} NewRows;

/* Those that an INSERT without a list of columns fills. */
Positions insertable_columns(Context *context, const Table *table);
NewRows rows_by_position(Context *context, Rel *select, const Table *table, Positions filled);
/* As a view's are. A result that the table has no column for is left out, or with `is_strict` refused. */
NewRows rows_by_name(Context *context, Rel *select, const Table *table, bool is_strict);

typedef struct Write Write;

/* Insertion insertion = { context }; */
typedef struct {
    Context *context;
    Deduplication *deduplication; /* optional */
    bool skips_views;             /* the rows replace the table's, so its views have seen their like */
    LIST(Write *) added;
    bool has_delivered; /* the rows of Distributed tables */
} Insertion;

/* Runs the plan into parts of the table. */
void insertion_add(Insertion *insertion, const Table *table, NewRows rows);
/* Rows that are only for the views of a Kafka table. Such an insertion cannot be tried again. */
void insertion_add_arrivals(Insertion *insertion, const Table *table, const Relation *arrivals);
/* Feeds the views, and commits all the rows after the operations in `change`. If a table has been altered or given
 * another view meanwhile, it catches up with that first. False after a conflict; it may then be called again. */
bool insertion_try_commit(Insertion *insertion, const Change *change);
void insertion_commit(Insertion *insertion, const Change *change);
