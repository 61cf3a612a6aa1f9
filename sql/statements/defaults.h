/* Completes rows for a table with its columns' DEFAULT expressions. */
#pragma once

#include "sql/engines/table.h"
#include "sql/plan/rel.h"

/* What an input gives for one of the table's columns. Both are over the input's fields. */
typedef struct {
    const Expr *value;   /* of the column's type; NULL if the input lacks the column */
    const Expr *missing; /* optional: true in the rows that should get the default instead */
} GivenColumn;

/* `given` has an item for each declared column. Afterwards all have values, which are fields of the result.
 * So is `*carried`, if it is given. */
Rel *defaults_complete(Context *context, const Table *table, Rel *input, GivenColumn *given, const Expr **carried);
/* Over the declared columns; NULL if the column has none. */
const Expr *default_of_column(Context *context, const Table *table, u32 position);
/* An expression over the declared columns, as one over their given values. */
const Expr *expr_over_given(Context *context, const Expr *expr, const GivenColumn *given);

/* Fails if a default is not a valid value for its column, or depends on itself. */
void defaults_check(Context *context, const Table *table);
