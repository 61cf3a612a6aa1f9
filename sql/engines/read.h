/* The rows of what a FROM clause names. Of the TableSource, only FINAL and SAMPLE are read. */
#pragma once

#include "sql/engines/table.h"
#include "sql/plan/rel.h"

typedef struct {
    Rel *rows;
    u32 hidden_count; /* the last fields, which `*` leaves out */
    Str database;
} TableRows;

/* A stored or system table, as it is now. An empty database is the session's.
 * Fails with UNKNOWN_DATABASE or UNKNOWN_TABLE, and suggests a near name. */
TableRows read_table(Context *context, TableName name, const TableSource *source);
/* The parts that the table holds. */
TableRows read_stored(Context *context, const Table *table, const TableSource *source);
TableRows read_relation(Context *context, const Relation *relation, const TableSource *source);
/* For rows that FINAL and SAMPLE do not apply to. */
void refuse_table_modifiers(const TableSource *source);

/* Every column that a stored or system table declares. */
Fields read_column_list(Context *context, TableName name);
/* An expression over a relation's positions, as one over the fields of its scan. */
const Expr *expr_over_scan(Context *context, const Expr *expr, const Rel *scan);
