/* A default may read columns that have defaults too. Each such step is a projection of its own, so that a value such
 * as rand() is computed once, and is the same for all that read it. */
#include "sql/statements/defaults.h"

#include "sql/analysis/analyze.h"
#include "sql/functions/cast.h"

typedef struct {
    Context *context;
    const Table *table;
    const Expr **pending; /* by position: a default that has yet to be applied, over positions */
    GivenColumn *given;
    const Expr **carried;
} Completion;

const Expr *default_of_column(Context *context, const Table *table, u32 position)
{
    const Node *node = table->columns[position].definition->default_value;
    if (!node)
        return NULL;
    return expr_cast(context, analyze_expression(context, node, table->declared), table->declared.items[position].type,
                     CAST_INSERT);
}

static bool reads_pending_column(const Completion *completion, const Expr *expr)
{
    Exprs columns = expr_columns(completion->context, expr);
    FOR_EACH (column, columns)
        if (completion->pending[(*column)->column])
            return true;
    return false;
}

/* The pending defaults that read no pending column. None once all are applied. */
static Positions ready_defaults(const Completion *completion)
{
    Positions ready = { 0 };
    const Field *waiting = NULL;
    for (u32 i = 0; i < completion->table->declared.count; i++) {
        if (!completion->pending[i])
            continue;
        if (reads_pending_column(completion, completion->pending[i]))
            waiting = &completion->table->declared.items[i];
        else
            LIST_ADD(completion->context->arena, &ready, i);
    }
    if (waiting && !ready.count)
        fail(CYCLIC_ALIASES, "The DEFAULT of column `%.*s` needs defaults that depend on themselves",
             STR_ARG(waiting->name));
    return ready;
}

static const Expr *given_in_place_of_column(void *data, const Expr *expr)
{
    const GivenColumn *given = data;
    return expr->kind == EXPR_COLUMN ? given[expr->column].value : NULL;
}

const Expr *expr_over_given(Context *context, const Expr *expr, const GivenColumn *given)
{
    return expr_rewrite(context, expr, given_in_place_of_column, (void *)given);
}

static void apply_default(Completion *completion, u32 position)
{
    Context *context = completion->context;
    GivenColumn *column = &completion->given[position];
    const Expr *value = expr_over_given(context, completion->pending[position], completion->given);
    if (column->value)
        value = expr_cast(context, EXPR_CALL_OF(context, "if", column->missing, value, column->value), value->type,
                          CAST_INSERT);
    column->value = value;
    completion->pending[position] = NULL;
}

/* Computes the given columns, which are then over the result's fields. */
static Rel *project_given(Completion *completion, Rel *input)
{
    Rel *project = rel_new(completion->context, REL_PROJECT, input);
    for (u32 i = 0; i < completion->table->declared.count; i++) {
        GivenColumn *column = &completion->given[i];
        Str name = completion->table->declared.items[i].name;
        if (column->value)
            column->value = rel_add_expr(completion->context, project, name, column->value);
        if (column->value && completion->pending[i])
            column->missing = rel_add_expr(completion->context, project, name, column->missing);
    }
    if (completion->carried)
        *completion->carried = rel_add_expr(completion->context, project, STR("carried"), *completion->carried);
    return project;
}

Rel *defaults_complete(Context *context, const Table *table, Rel *input, GivenColumn *given, const Expr **carried)
{
    Completion completion = { context, table, ARENA_ZEROED(context->arena, const Expr *, table->declared.count), given,
                              carried };
    for (u32 i = 0; i < table->declared.count; i++) {
        if (!given[i].value || given[i].missing)
            completion.pending[i] = default_of_column(context, table, i);
        if (!given[i].value && !completion.pending[i])
            given[i].value = expr_constant(context, vector_defaults(context->shared, table->declared.items[i].type, 1));
    }
    Rel *plan = project_given(&completion, input);
    for (Positions ready; (ready = ready_defaults(&completion)).count;) {
        FOR_EACH (position, ready)
            apply_default(&completion, *position);
        plan = project_given(&completion, plan);
    }
    return plan;
}

void defaults_check(Context *context, const Table *table)
{
    Completion completion = { context, table, ARENA_ARRAY(context->arena, const Expr *, table->declared.count) };
    for (u32 i = 0; i < table->declared.count; i++)
        completion.pending[i] = default_of_column(context, table, i);
    for (Positions ready; (ready = ready_defaults(&completion)).count;)
        FOR_EACH (position, ready)
            completion.pending[*position] = NULL;
}
