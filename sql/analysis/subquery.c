/* Subqueries within expressions. Each is run at once, and its result becomes a constant or a set. */
#include "sql/analysis/scope.h"
#include "sql/exec/run.h"
#include "sql/functions/cast.h"
#include "sql/functions/in.h"
#include "sql/syntax/lexer.h"

/* Returns how many rows the plan gives, up to `most`. If there is one, `block` starts with it. */
static u64 run_for_first_row(Context *context, Rel *plan, u64 most, Block *first)
{
    Blocks blocks = plan_collect(context, plan_limit(context, plan, most, 0));
    u64 rows = 0;
    FOR_EACH (block, blocks) {
        if (!rows)
            *first = *block;
        rows += block->rows;
    }
    return rows;
}

static Rel *plan_correlatable(Scope *scope, const Select *select, Correlation *correlation)
{
    Scope *inner = scope_new(scope->analysis, scope);
    inner->correlation = scope->has_tables && scope->input ? correlation : NULL;
    return plan_in_scope(inner, select);
}

/* Several columns make a tuple. With no row the value is NULL, so its type is Nullable even when there is one. */
static const Expr *as_one_value(Context *context, Exprs columns)
{
    const Expr *value =
        columns.count == 1 ? columns.items[0] : expr_call(context, STR("tuple"), columns.items, columns.count);
    if (!type_can_be_nullable(value->type))
        return value;
    return expr_cast(context, value, type_nullable(context->shared, value->type), CAST_SQL);
}

/* Whether it is a lone count, which is 0 and not NULL for an outer row that nothing matches. */
static bool only_counts(const Select *select)
{
    const Node *column = select->columns.items[0];
    return select->columns.count == 1 && column->kind == NODE_CALL && !column->window &&
           word_is_any(column->name, "count countIf countDistinct uniq uniqExact") && !select->group_by.count &&
           select->grouping == GROUP_PLAIN && !select->having && !select->limit && !select->offset;
}

const Expr *resolve_scalar_subquery(Scope *scope, const Select *select)
{
    Context *context = scope->context;
    Correlation correlation = { 0 };
    Rel *plan = plan_correlatable(scope, select, &correlation);
    Exprs values =
        fields_columns(context, (Fields){ plan->fields.items, plan->fields.count - correlation.outer.count });
    if (correlation.domain && only_counts(select)) {
        const Expr *count = defer_correlated(scope, plan, &correlation, values.items[0]);
        return as_one_value(context, (Exprs){ &count, 1 });
    }
    if (correlation.domain)
        return defer_correlated(scope, plan, &correlation, as_one_value(context, values));

    Block block = { 0 };
    u64 rows = run_for_first_row(context, plan, 2, &block);
    if (rows > 1)
        fail(INCORRECT_RESULT_OF_SCALAR_SUBQUERY, "A subquery that stands for one value gave more than one row");
    if (!rows) {
        const Type *type = as_one_value(context, values)->type;
        if (type->layout == LAYOUT_ARRAY)
            fail(INCORRECT_RESULT_OF_SCALAR_SUBQUERY, "A subquery gave no row, and %s cannot be NULL",
                 type_name(context->arena, type));
        return default_constant(context,
                                type->id == TYPE_TUPLE ? type_nullable(context->shared, type_of(TYPE_NOTHING)) : type);
    }
    for (u32 i = 0; i < values.count; i++)
        values.items[i] =
            expr_constant(context, vector_retype(scope->analysis->scratch, block.columns[i], values.items[i]->type));
    return as_one_value(context, values);
}

const Expr *resolve_exists(Scope *scope, const Node *call)
{
    Context *context = scope->context;
    if (call->arguments.count != 1 || call->arguments.items[0]->kind != NODE_SUBQUERY)
        fail(SYNTAX_ERROR, "EXISTS takes a subquery");
    Correlation correlation = { 0 };
    Rel *plan = plan_correlatable(scope, call->arguments.items[0]->select, &correlation);
    if (correlation.domain)
        return defer_correlated(scope, plan, &correlation, integer_constant(context, TYPE_UINT8, 1));
    return integer_constant(context, TYPE_UINT8, run_for_first_row(context, plan, 1, &(Block){ 0 }) > 0);
}

/* The rows of the subquery or table after IN, or NULL if a value stands there. */
static Rel *plan_set(Scope *scope, const Node *node, Correlation *correlation)
{
    if (node->kind == NODE_SUBQUERY)
        return plan_correlatable(scope, node->select, correlation);
    u32 used;
    if (node->kind != NODE_NAME || node->parts.count > 2 || find_parameter(scope, node->parts.items[0], NULL))
        return NULL;
    const Str *parts = node->parts.items;
    Alias *alias = find_alias(scope, parts[0]);
    if (alias && node_is_word(node) && alias->node->kind == NODE_SUBQUERY) {
        alias->in_progress = true;
        Rel *plan = plan_query(scope->analysis, scope, alias->node->select);
        alias->in_progress = false;
        return plan;
    }
    if (alias || scope_find_column(scope, node->parts, &used))
        return NULL;
    TableName table = node_is_word(node) ? (TableName){ .name = parts[0] } : (TableName){ parts[0], parts[1] };
    return plan_visible_columns(scope, &(TableSource){ table });
}

/* Whether any row is NULL, or holds a NULL as an element. */
static bool holds_null(Arena *arena, const Vector *values)
{
    values = vector_flatten(arena, values);
    bool found = values->nulls && memchr(values->nulls, 1, values->rows);
    for (u32 i = 0; i < values->type->child_count; i++)
        found = found || holds_null(arena, values->children[i]);
    return found;
}

/* Under transform_null_in, NULL is in a set that has one, and the answer is never NULL. */
static const Expr *settle_null(Context *context, const Expr *left, const Expr *membership, bool of_null)
{
    if (left->type->id == TYPE_TUPLE)
        for (u32 i = 0; i < left->type->child_count; i++)
            if (left->type->children[i]->nullable)
                fail(NOT_IMPLEMENTED, "transform_null_in is not supported for a tuple with Nullable elements");
    const Expr *known = EXPR_CALL_OF(context, "ifNull", membership, integer_constant(context, TYPE_UINT8, 0));
    return EXPR_CALL_OF(context, "if", EXPR_CALL_OF(context, "isNull", left),
                        integer_constant(context, TYPE_UINT8, of_null), known);
}

static const Expr *search_correlated(Scope *scope, const Expr *left, Rel *set, const Correlation *correlation,
                                     bool negated)
{
    Context *context = scope->context;
    Exprs values = fields_columns(context, (Fields){ set->fields.items, set->fields.count - correlation->outer.count });
    if (context->settings->transform_null_in)
        fail(NOT_IMPLEMENTED, "transform_null_in is not supported for a correlated subquery");
    if (values.count > 1 && (left->type->id != TYPE_TUPLE || left->type->child_count != values.count))
        fail(NUMBER_OF_COLUMNS_DOESNT_MATCH, "IN has %u columns on its right and another number on its left",
             values.count);
    const Expr *found = defer_correlated_search(scope, set, correlation, left, as_one_value(context, values));
    found = negated ? EXPR_CALL_OF(context, "not", found) : found;
    if (!left->type->nullable)
        return found;
    return EXPR_CALL_OF(context, "if", EXPR_CALL_OF(context, "isNull", left),
                        default_constant(context, type_nullable(context->shared, found->type)), found);
}

const Expr *resolve_in(Scope *scope, const Node *call)
{
    Context *context = scope->context;
    if (call->arguments.count != 2)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s takes 2 arguments, not %u", call->name.data, call->arguments.count);
    bool negated = strcasestr(call->name.data, "not"), never_null = strcasestr(call->name.data, "null");
    bool matches_null = context->settings->transform_null_in, has_null = false;
    const Expr *left = resolve(scope, call->arguments.items[0]), *membership;
    Correlation correlation = { 0 };
    Rel *set = plan_set(scope, call->arguments.items[1], &correlation);
    if (correlation.domain)
        return search_correlated(scope, left, set, &correlation, negated);
    if (set) {
        u32 count = set->fields.count;
        const Type **types = exprs_types(context->shared, fields_columns(context, set->fields));
        RowLimit limit = ROW_LIMIT(context, max_rows_in_set, SET_SIZE_LIMIT_EXCEEDED);
        Blocks blocks = plan_collect(context, plan_row_limit(context, plan_distinct(context, set), limit));
        membership = expr_in_blocks(context, left, types, count, blocks.items, blocks.count, negated);
        FOR_EACH (block, blocks)
            has_null = has_null || (matches_null && holds_null(scope->analysis->scratch, block->columns[0]));
    } else {
        const Expr *list = resolve(scope, call->arguments.items[1]);
        membership = expr_in_list(context, left, list, negated);
        if (matches_null && list->kind != EXPR_CONSTANT)
            fail(NOT_IMPLEMENTED, "transform_null_in is not supported for a list that is not constant");
        has_null = matches_null && holds_null(scope->analysis->scratch, list->value);
    }
    return matches_null || never_null ? settle_null(context, left, membership, has_null != negated) : membership;
}
