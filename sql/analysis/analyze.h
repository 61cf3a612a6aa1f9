/* Turns syntax trees into typed plans and expressions. Results live in the query's region. */
#pragma once

#include "sql/engines/table.h"
#include "sql/plan/rel.h"
#include "sql/syntax/ast.h"

/* The plan's fields are the result's columns, under ClickHouse's names. Subqueries that stand for a value or a set
 * are run on the way. */
Rel *analyze_select(Context *context, const Select *select);
/* The same, with a plan in `*totals` for the row that WITH TOTALS adds, if any; that may be NULL. */
Rel *analyze_with_totals(Context *context, const Select *select, Rel **totals);
/* The rows that the setting additional_result_filter keeps. */
Rel *analyze_result_filter(Context *context, Rel *result);
/* analyze_select() for a view's definition, whose tables are in `database` unless they name another. */
Rel *analyze_view(Context *context, const Select *select, Str database);
/* analyze_view() for a materialized view, with `rows` in place of the stored table of its name. */
Rel *analyze_view_over(Context *context, const Select *select, const Table *rows);
/* The rows of a table, table function or subquery: what `SELECT * FROM source` gives. */
Rel *analyze_source(Context *context, const TableSource *source);

/* An expression whose names are those of `fields`: a table's key, a column's default. Aggregates are refused. */
const Expr *analyze_expression(Context *context, const Node *node, Fields fields);
/* The same, where the names may follow that of a table. */
const Expr *analyze_table_expression(Context *context, const Node *node, TableName table, Fields fields);
/* A list that may hold matchers. */
Exprs analyze_list(Context *context, Nodes nodes, Fields fields);
/* The value of an expression without columns, as one row. Fails with BAD_ARGUMENTS if it is not constant. */
const Vector *analyze_constant(Context *context, const Node *node);

/* Types, with ClickHouse's aliases (INT, VARCHAR(20), ...). They fail with UNKNOWN_TYPE and the nearest name. */
const Type *type_resolve(Arena *arena, const TypeNode *node);
const Type *type_parse(Arena *arena, Str text);
/* For a type that a column or a cast asks for: fails if it needs a setting that is off. */
void type_check_enabled(Context *context, const Type *type);
/* 'a UInt8, b String'. Ids are positions. */
Fields structure_parse(Arena *arena, Str text);
