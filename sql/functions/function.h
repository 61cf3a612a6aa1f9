/* Scalar functions: a row in a family's table, a bind() that checks types in the planner, and a kernel.
 *
 * Unless a function `takes_nulls`, it never meets Nullable: a NULL argument gives NULL, and its result type is made
 * Nullable for it. LowCardinality is taken off and put back in the same way. A kernel never sees a dictionary at the
 * top level, and is run once for each entry where that is less work. A kernel that `can_fail` sees no NULL row, unused
 * entry or row from a branch not taken; other kernels may, and must not mind. */
#pragma once

#include "sql/plan/expr.h"

#define ANY_COUNT UINT32_MAX

typedef struct Evaluator Evaluator;

/* A call's lambda. The body's columns are positions: the parameters, then what it uses from outside. */
typedef struct {
    const Expr *body;
    u32 parameter_count;
    u32 captured_count; /* after bind(), these become the call's last arguments */
} Lambda;

typedef struct {
    Context *context;
    Arena *arena; /* for the result and scratch; ends with the block */
    const Call *call;
    void *state; /* from call->open */
    u32 rows;    /* at least 1 */
    /* Flat, unless the call `takes_constants`; then some may be constant, but not all.
     * Read types from the call: a vector's own type has the same layout, and perhaps other flags. */
    const Vector *const *arguments;
    Evaluator *lambda;
} Batch;

/* Returns batch->rows rows with the layout of call->result, in any form. It may share the arguments' buffers. */
typedef const Vector *Kernel(const Batch *batch);

/* Which rows need each argument. The evaluator may leave defaults in the others, so the kernel is an ordinary one.
 * The conditions must be UInt8 or Bool, perhaps Nullable; any nonzero value is true. */
typedef enum {
    EAGER,
    LAZY_AND,      /* rows where no earlier argument is false */
    LAZY_OR,       /* rows where no earlier argument is true */
    LAZY_BRANCHES, /* condition, value, condition, value, ..., otherwise */
} Laziness;

typedef LIST(const Type *) Types;

/* A function bound to its arguments. It lives in the region. */
struct Call {
    const Function *function;
    u32 count;
    const Expr **arguments;
    const Type **types;   /* as the function sees them: never LowCardinality, and Nullable only if it takes_nulls */
    const Lambda *lambda; /* if one was given; it is not among the arguments */

    /* Set by bind(), which may also lower `count` to drop trailing constants that it has read into `data`. */
    const Type *result;
    Kernel *kernel;   /* starts as the function's */
    const void *data; /* starts as the function's; static or in the region */
    /* Optional: state private to one process, such as a compiled pattern. Defer its release on `arena`. */
    void *(*open)(Context *context, Arena *arena, const Call *call);
    bool takes_constants;
    bool can_fail;
    bool costly; /* several times an addition for each row: worth skipping rows for */
    /* With its other arguments constant, over every value of the one that is not: 1 if the result never falls as
     * that rises, -1 if it never rises, else 0. Indexes skip data by this, so wrapping around rules it out. */
    i8 monotonic;
    /* Or, instead of all the above: the whole expression that the call stands for, with its final type. */
    const Expr *replacement;

    const Expr *const *written; /* the arguments as given, before bind() */
    u32 written_count;
};

struct Function {
    const char *name;
    u32 min_arguments;
    u32 max_arguments;
    void (*bind)(Context *context, Call *call);
    Kernel *kernel;
    const void *data;

    const char *aliases; /* separated by spaces */
    bool any_case;       /* the name matches in any letter case; aliases always do */
    bool takes_nulls;
    bool takes_dynamic;         /* as it is; otherwise the function is bound for each type that the values have */
    bool drops_low_cardinality; /* the result is what bind() says, whatever the arguments */
    bool varies;                /* never folded, shared, or run for each entry: rand(), sleep(), materialize() */
    bool reads_other_rows;      /* it varies with the rows around, so none of those may be dropped sooner */
    bool describes_query;       /* or its session, host or moment: it may give another constant in another query */
    Laziness laziness;
    /* If it may take a lambda first: the types of the lambda's parameters, from the other arguments. */
    Types (*lambda_parameters)(Context *context, const Expr *const *arguments, u32 count);

    const char *doc;
    struct {
        const char *sql;
        const char *result; /* as TabSeparated */
    } example;
};

/* NULL if there is none. */
const Function *function_find(Str name);
/* Every function by name, then NULL. */
const Function *const *function_list(void);

/* For bind(). The argument's value if it is a constant, else NULL. */
const Vector *call_constant(const Call *call, u32 index);
/* For bind(): has an argument converted first. Unless the function takes_nulls, the argument keeps its NULLs. */
void call_cast_argument(Context *context, Call *call, u32 index, const Type *type);

/* expr_bind() for a call that starts with a lambda. `parameters` are the columns that stand for those in `body`. */
const Expr *expr_bind_lambda(Context *context, const Function *function, Fields parameters, const Expr *body,
                             const Expr *const *arguments, u32 count);
/* For bind(): has the lambda's result converted. */
void call_cast_lambda(Context *context, Call *call, const Type *type);
/* For a kernel: the lambda's results for `count` sets of parameters, where set i belongs to the batch's row rows[i]. */
const Vector *lambda_run(const Batch *batch, const Vector *const *parameters, const u32 *rows, u32 count);
/* How many of the arguments are the function's own. */
static inline u32 call_own_count(const Call *call)
{
    return call->count - (call->lambda ? call->lambda->captured_count : 0);
}
