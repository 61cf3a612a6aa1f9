/* Aggregate functions, as analysis sees them. */
#pragma once

#include "sql/plan/expr.h"

typedef struct AggregateOps AggregateOps;

/* An aggregate function bound to its arguments. It lives in the region. */
typedef struct AggregateCall {
    Str name; /* canonical, with its combinators */
    Exprs parameters;
    Exprs arguments;
    const Type *result;
    const AggregateOps *ops;
} AggregateCall;

/* Whether the name, with any combinators such as -If and -Distinct, is an aggregate function's. */
bool aggregate_exists(Str name);
/* The name with -OrNull among its combinators, unless the function has an answer of its own for no rows. */
Str aggregate_or_null(Arena *arena, Str name);
/* In a query, sumIfOrNull means sumOrNullIf, and likewise with -State and -Merge. */
Str aggregate_with_or_null_placed(Arena *arena, Str name);
/* `name(parameters)(arguments)`. For `f(DISTINCT x)` pass the name `fDistinct`; for `count(*)`, no argument. */
const AggregateCall *aggregate_bind(Context *context, Str name, Exprs parameters, Exprs arguments);
bool aggregate_equal(const AggregateCall *a, const AggregateCall *b);
/* The same call on other arguments of the same types. */
const AggregateCall *aggregate_with_arguments(Context *context, const AggregateCall *call, Exprs arguments);
/* The call on only the rows where the condition holds. */
const AggregateCall *aggregate_where(Context *context, const AggregateCall *call, const Expr *condition);

/* The call in two steps: the first gives unfinished states, and the second merges a column of those and finishes.
 * The states must reach the second step within the same pipeline. */
const AggregateCall *aggregate_first_step(Context *context, const AggregateCall *call);
const AggregateCall *aggregate_second_step(Context *context, const AggregateCall *call, const Expr *states);

/* The same through stored states, as Strings, which may be kept and merged any number of times. */
const AggregateCall *aggregate_saving(Context *context, const AggregateCall *call);
const AggregateCall *aggregate_absorbing(Context *context, const AggregateCall *call, const Expr *states);

/* AggregateFunction(name(parameters), arguments), and SimpleAggregateFunction of the same. */
const Type *aggregate_state_type(Context *context, Str name, Exprs parameters, const Type *const *arguments, u32 count);
const Type *aggregate_simple_type(Context *context, Str name, Exprs parameters, const Type *argument);
/* The -Merge of the function whose states the expression holds. */
const AggregateCall *aggregate_merging(Context *context, const Expr *states);

typedef struct {
    const char *name;
    const char *aliases; /* separated by spaces, or NULL */
    bool any_case;
    const char *doc;
    struct {
        const char *sql;
        const char *result;
    } example;
} AggregateInfo;

bool aggregate_is_named(const AggregateInfo *info, Str name);
/* Every aggregate function, then NULL. */
const AggregateInfo *const *aggregate_list(void);
