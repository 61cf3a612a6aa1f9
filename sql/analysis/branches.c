/* `if` and `multiIf` with constant conditions. As in ClickHouse, a branch that no row takes may name what does not
 * exist or fail to compute; it is then left out, and has no say in the type. */
#include "sql/analysis/scope.h"
#include "sql/functions/arguments.h"

typedef struct {
    const Expr *(*make)(Scope *scope, const void *data);
    Scope *scope;
    const void *data;
    const Expr *result;
} Attempt;

static void run_attempt(void *data)
{
    Attempt *attempt = data;
    attempt->result = attempt->make(attempt->scope, attempt->data);
}

const Expr *forgive_in_dead_branch(Scope *scope, const Expr *make(Scope *scope, const void *data), const void *data)
{
    if (!scope->dead_branch_failed)
        return make(scope, data);
    Attempt attempt = { make, scope, data };
    Error error;
    if (guard(run_attempt, &attempt, &error))
        return attempt.result;
    context_check(scope->context);
    if (error.code == MEMORY_LIMIT_EXCEEDED)
        fail_with(&error);
    *scope->dead_branch_failed = true;
    return expr_default(scope->context, type_nullable(scope->context->shared, type_of(TYPE_NOTHING)));
}

static bool is_known(const Expr *condition)
{
    return condition->kind == EXPR_CONSTANT &&
           (type_is_native_number(condition->type) || condition->type->id == TYPE_NOTHING);
}

const Expr *resolve_branches(Scope *scope, const Function *function, Nodes nodes)
{
    const Expr **values = ARENA_ARRAY(scope->analysis->scratch, const Expr *, nodes.count);
    const Expr *taken = NULL;
    bool *outer = scope->dead_branch_failed;
    bool all_known = true, is_true = false, failed = false;
    for (u32 i = 0; i < nodes.count; i++) {
        bool is_last = i + 1 == nodes.count, is_condition = i % 2 == 0 && !is_last;
        bool is_dead = taken || (all_known && i % 2 == 1 && !is_true);
        scope->dead_branch_failed = is_dead && all_known ? &failed : outer;
        values[i] = resolve(scope, nodes.items[i]);
        if (is_dead)
            continue;
        if (is_condition) {
            all_known = all_known && is_known(values[i]);
            is_true = all_known && !vector_is_null(values[i]->value, 0) && vector_f64(values[i]->value, 0) != 0;
        } else if (all_known) {
            taken = values[i];
        }
    }
    scope->dead_branch_failed = outer;
    return failed && taken ? taken : apply_to_values(scope, function, (Exprs){ values, nodes.count });
}
