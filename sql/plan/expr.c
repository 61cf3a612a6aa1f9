#include "sql/plan/expr.h"

#include "runtime/base/hash.h"
#include "runtime/column/compare.h"
#include "sql/functions/function.h"
#include "sql/plan/expr_map.h"

const Expr *expr_column(Context *context, ColumnId column, const Type *type)
{
    return ARENA_NEW(context->shared, Expr, EXPR_COLUMN, type, hash_u64(column), .column = column);
}

const Expr *expr_constant(Context *context, const Vector *value)
{
    Arena *scratch = arena_child(context->arena);
    const Vector *first = vector_retype(scratch, vector_repeat(scratch, value, 0, 1), value->type);
    const Vector *copy = vector_copy(context->shared, first);
    arena_destroy(scratch);
    u64 hash = hash_combine(value->type->id, value_hash(copy, 0));
    return ARENA_NEW(context->shared, Expr, EXPR_CONSTANT, value->type, hash, .value = copy);
}

const Expr *expr_of_call(Context *context, const Call *call, const Type *type)
{
    Expr *expr = ARENA_NEW(context->shared, Expr, EXPR_CALL, type, .call = call);
    expr->hash = hash_combine((uintptr_t)call->function, type->id);
    expr->can_fail = call->can_fail;
    expr->varies = call->function->varies || (call->lambda && call->lambda->body->varies);
    for (u32 i = 0; i < call->count; i++) {
        expr->hash = hash_combine(expr->hash, call->arguments[i]->hash);
        expr->can_fail |= call->arguments[i]->can_fail;
        expr->varies |= call->arguments[i]->varies;
    }
    for (u32 i = 0; i < call->written_count; i++) {
        if (call->written[i]->kind == EXPR_CONSTANT)
            expr->hash = hash_combine(expr->hash, call->written[i]->hash);
    }
    return expr;
}

static Call *with_written_replaced(Context *context, const Call *old, const ExprMap *replaced)
{
    Call *call = arena_copy(context->shared, old, sizeof *call);
    const Expr **written = ARENA_ARRAY(context->shared, const Expr *, call->written_count);
    call->written = written;
    for (u32 i = 0; i < call->written_count; i++) {
        const Expr *replacement = expr_map_get(replaced, old->written[i]);
        written[i] = replacement ? replacement : old->written[i];
    }
    return call;
}

/* `replaced` has what stands for each old argument, and perhaps for expressions inside those. */
static const Expr *rebuild(Context *context, const Expr *expr, const ExprMap *replaced)
{
    Call *call = with_written_replaced(context, expr->call, replaced);
    call->arguments = ARENA_ARRAY(context->shared, const Expr *, call->count);
    for (u32 i = 0; i < call->count; i++)
        call->arguments[i] = expr_map_get(replaced, expr->call->arguments[i]);
    Expr *rebuilt = (Expr *)expr_of_call(context, call, expr->type);
    if (expr->spelling)
        rebuilt->spelling = with_written_replaced(context, expr->spelling, replaced);
    return rebuilt;
}

typedef struct {
    Context *context;
    ExprMap done;
    const Expr *(*replace)(void *, const Expr *);
    void *data;
} Rewrite;

static const Expr *rewrite_one(Rewrite *rewrite, const Expr *expr)
{
    const Expr *result = expr_map_get(&rewrite->done, expr);
    if (result)
        return result;
    result = rewrite->replace(rewrite->data, expr);
    if (!result && expr->kind == EXPR_CALL) {
        const Call *call = expr->call;
        bool changed = false;
        for (u32 i = 0; i < call->count; i++)
            changed |= rewrite_one(rewrite, call->arguments[i]) != call->arguments[i];
        if (changed)
            result = rebuild(rewrite->context, expr, &rewrite->done);
    }
    result = result ? result : expr;
    expr_map_put(&rewrite->done, expr, result);
    return result;
}

const Expr *expr_rewrite(Context *context, const Expr *expr, const Expr *replace(void *data, const Expr *expr),
                         void *data)
{
    Rewrite rewrite = { context, { arena_child(context->arena) }, replace, data };
    const Expr *result = rewrite_one(&rewrite, expr);
    arena_destroy(rewrite.done.arena);
    return result;
}

const Expr *expr_with_arguments(Context *context, const Expr *call, const Expr *const *arguments)
{
    Call *copy = arena_copy(context->shared, call->call, sizeof *copy);
    const Expr **written = arena_copy(context->shared, copy->written, copy->written_count * sizeof *written);
    for (u32 i = 0, next = 0; i < copy->written_count; i++) {
        while (next < copy->count && arguments[next]->kind == EXPR_CONSTANT)
            next++;
        if (written[i]->kind != EXPR_CONSTANT && next < copy->count)
            written[i] = arguments[next++];
    }
    copy->arguments = arena_copy(context->shared, arguments, copy->count * sizeof *arguments);
    copy->written = written;
    return expr_of_call(context, copy, call->type);
}

static void walk_one(ExprMap *seen, const Expr *expr, bool visit(void *, const Expr *), void *data)
{
    if (expr_map_get(seen, expr))
        return;
    expr_map_put(seen, expr, expr);
    if (!visit(data, expr) || expr->kind != EXPR_CALL)
        return;
    for (u32 i = 0; i < expr->call->count; i++)
        walk_one(seen, expr->call->arguments[i], visit, data);
}

void expr_walk(Context *context, const Expr *expr, bool visit(void *data, const Expr *expr), void *data)
{
    ExprMap seen = { arena_child(context->arena) };
    walk_one(&seen, expr, visit, data);
    arena_destroy(seen.arena);
}

/* bind() may have moved constants out of the arguments and into its data, so those are compared as written. */
static bool calls_equal(const Call *a, const Call *b)
{
    bool same = a->function == b->function && a->kernel == b->kernel && a->count == b->count &&
                a->written_count == b->written_count && !a->lambda == !b->lambda &&
                (!a->lambda || expr_equal(a->lambda->body, b->lambda->body));
    for (u32 i = 0; same && i < a->count; i++) {
        bool repeated = i > 0 && a->arguments[i] == a->arguments[i - 1] && b->arguments[i] == b->arguments[i - 1];
        same = repeated || expr_equal(a->arguments[i], b->arguments[i]);
    }
    for (u32 i = 0; same && i < a->written_count; i++) {
        if (a->written[i]->kind == EXPR_CONSTANT || b->written[i]->kind == EXPR_CONSTANT)
            same = expr_equal(a->written[i], b->written[i]);
    }
    return same;
}

bool expr_equal(const Expr *a, const Expr *b)
{
    if (a == b)
        return true;
    if (a->hash != b->hash || a->kind != b->kind || !type_equal(a->type, b->type))
        return false;
    if (a->kind == EXPR_COLUMN)
        return a->column == b->column;
    return a->kind == EXPR_CONSTANT ? value_identical(a->value, 0, b->value, 0) : calls_equal(a->call, b->call);
}

bool expr_is_call(const Expr *expr, const char *name)
{
    return expr->kind == EXPR_CALL && strcmp(expr->call->function->name, name) == 0;
}

void expr_add_conjuncts(Arena *arena, Exprs *conjuncts, const Expr *condition)
{
    if (!expr_is_call(condition, "and")) {
        LIST_ADD(arena, conjuncts, condition);
        return;
    }
    for (u32 i = 0; i < condition->call->count; i++)
        expr_add_conjuncts(arena, conjuncts, condition->call->arguments[i]);
}

const Expr *expr_conjunction(Context *context, Exprs conjuncts)
{
    if (conjuncts.count <= 1)
        return conjuncts.count ? conjuncts.items[0] : NULL;
    return expr_call(context, STR("and"), conjuncts.items, conjuncts.count);
}

typedef struct {
    Arena *arena;
    Exprs *columns;
} ColumnSearch;

static bool note_column(void *data, const Expr *expr)
{
    ColumnSearch *search = data;
    if (expr->kind == EXPR_COLUMN)
        LIST_ADD(search->arena, search->columns, expr);
    return true;
}

Exprs expr_columns(Context *context, const Expr *expr)
{
    Exprs columns = { 0 };
    expr_walk(context, expr, note_column, &(ColumnSearch){ context->arena, &columns });
    return columns;
}

bool exprs_equal(Exprs a, Exprs b)
{
    bool same = a.count == b.count;
    for (u32 i = 0; same && i < a.count; i++)
        same = expr_equal(a.items[i], b.items[i]);
    return same;
}

Exprs fields_columns(Context *context, Fields fields)
{
    Exprs columns = { 0 };
    FOR_EACH (field, fields)
        LIST_ADD(context->shared, &columns, expr_column(context, field->id, field->type));
    return columns;
}

const Type **exprs_types(Arena *arena, Exprs exprs)
{
    const Type **types = ARENA_ARRAY(arena, const Type *, exprs.count);
    for (u32 i = 0; i < exprs.count; i++)
        types[i] = exprs.items[i]->type;
    return types;
}

bool fields_have(const Fields *fields, ColumnId column)
{
    bool found = false;
    FOR_EACH (field, *fields)
        found |= field->id == column;
    return found;
}

bool fields_cover(Context *context, const Fields *fields, const Expr *expr)
{
    bool covered = true;
    Exprs columns = expr_columns(context, expr);
    FOR_EACH (column, columns)
        covered = covered && fields_have(fields, (*column)->column);
    return covered;
}

u32 fields_position(const Fields *fields, ColumnId column)
{
    for (u32 i = 0; i < fields->count; i++) {
        if (fields->items[i].id == column)
            return i;
    }
    fail(LOGICAL_ERROR, "The plan refers to column %u, which its input does not give", column);
}
