/* Typed expressions. They are immutable, live in the query's region, and may be shared by several parents. */
#pragma once

#include "runtime/column/vector.h"
#include "sql/context.h"

typedef struct Call Call;
typedef struct Function Function;

/* Names a column within one query. In expressions over a single table or block, it is the column's position. */
typedef u32 ColumnId;

typedef struct {
    ColumnId id;
    Str name;
    const Type *type;
} Field;

typedef LIST(Field) Fields;

typedef enum { EXPR_COLUMN, EXPR_CONSTANT, EXPR_CALL } ExprKind;

typedef struct Expr {
    ExprKind kind;
    const Type *type;
    u64 hash;      /* equal for equal expressions */
    bool can_fail; /* on some row, here or in an argument */
    bool varies;   /* may give another value for the same row, here or in an argument */
    ColumnId column;
    const Vector *value; /* constant form, one row */
    const Call *call;
    const Call *spelling; /* the call as written, if bind() put this in its place; only for printing as SQL */
} Expr;

typedef LIST(const Expr *) Exprs;

const Expr *expr_column(Context *context, ColumnId column, const Type *type);
/* Copies the vector's first row into the region. Its type must be there already, or static. */
const Expr *expr_constant(Context *context, const Vector *value);
/* Checks the arguments, and folds the call if they are constant. Fails with ClickHouse's codes. */
const Expr *expr_bind(Context *context, const Function *function, const Expr *const *arguments, u32 count);
/* The same by name: EXPR_CALL_OF(context, "plus", a, b). */
const Expr *expr_call(Context *context, Str name, const Expr *const *arguments, u32 count);
#define EXPR_CALL_OF(context, name, ...)                              \
    expr_call(context, str_of(name), (const Expr *[]){ __VA_ARGS__ }, \
              sizeof((const Expr *[]){ __VA_ARGS__ }) / sizeof(const Expr *))

/* The same bound call on other arguments of the same types. Constant arguments must stay as they are. */
const Expr *expr_with_arguments(Context *context, const Expr *call, const Expr *const *arguments);
/* Rebuilds from the top down. Where `replace` returns an expression, of the same type, it stands for that subtree. */
const Expr *expr_rewrite(Context *context, const Expr *expr, const Expr *replace(void *data, const Expr *expr),
                         void *data);
/* Calls `visit` on each distinct subexpression, parents first; it returns whether to go below. */
void expr_walk(Context *context, const Expr *expr, bool visit(void *data, const Expr *expr), void *data);

bool expr_equal(const Expr *a, const Expr *b);
/* Whether it is a call of the function with this canonical name. */
bool expr_is_call(const Expr *expr, const char *name);
/* Adds the operands of nested `and` calls, or the expression itself. */
void expr_add_conjuncts(Arena *arena, Exprs *conjuncts, const Expr *condition);
/* The `and` of them all; NULL if there are none. */
const Expr *expr_conjunction(Context *context, Exprs conjuncts);
/* The distinct columns that it reads, listed in context->arena. */
Exprs expr_columns(Context *context, const Expr *expr);
/* An expression for a call that is already bound. `type` is its result with Nullable and LowCardinality put back. */
const Expr *expr_of_call(Context *context, const Call *call, const Type *type);

bool exprs_equal(Exprs a, Exprs b);
const Type **exprs_types(Arena *arena, Exprs exprs);
/* A column expression for each field. */
Exprs fields_columns(Context *context, Fields fields);
bool fields_have(const Fields *fields, ColumnId column);
/* Whether every column that the expression reads is one of them. */
bool fields_cover(Context *context, const Fields *fields, const Expr *expr);
/* The column must be there. */
u32 fields_position(const Fields *fields, ColumnId column);
