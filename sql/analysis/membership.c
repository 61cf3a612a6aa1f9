/* IN, with a list, a table or a subquery on its right. */
#include "sql/analysis/shards.h"
#include "sql/exec/set_rows.h"
#include "sql/functions/arguments.h"
#include "sql/functions/cast.h"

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
    return plan_visible_columns(scope, &(TableSource){ table, .is_set = true });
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
    const Expr *known = EXPR_CALL_OF(context, "ifNull", membership, integer_constant(context, TYPE_UINT8, 0));
    return EXPR_CALL_OF(context, "if", EXPR_CALL_OF(context, "isNull", left),
                        integer_constant(context, TYPE_UINT8, of_null), known);
}

static bool has_nullable_field(const Type *type)
{
    bool has = false;
    for (u32 i = 0; type->id == TYPE_TUPLE && i < type->child_count; i++)
        has = has || type->children[i]->nullable;
    return has;
}

/* A tuple without NULLs that equals another just where the given tuples are identical. `like` is on the left of IN. */
static const Expr *with_nulls_spelled(Context *context, const Expr *tuple, const Type *like)
{
    if (tuple->type->id == TYPE_NOTHING)
        return tuple;
    if (tuple->type->id != TYPE_TUPLE || tuple->type->child_count != like->child_count)
        fail(INCORRECT_ELEMENT_OF_SET, "IN needs tuples of %u fields on its right, not %s", like->child_count,
             type_name(context->arena, tuple->type));
    Exprs fields = { 0 };
    for (u32 i = 0; i < like->child_count; i++) {
        const Expr *field = expr_field(context, tuple, i);
        LIST_ADD(context->arena, &fields, EXPR_CALL_OF(context, "isNull", field));
        if (like->children[i]->id != TYPE_NOTHING)
            LIST_ADD(context->arena, &fields,
                     field->type->id == TYPE_NOTHING
                         ? expr_default(context, type_plain(context->shared, like->children[i]))
                         : EXPR_CALL_OF(context, "assumeNotNull", field));
    }
    return expr_null_where(context, tuple, expr_call(context, STR("tuple"), fields.items, fields.count));
}

static const Expr *list_with_nulls_spelled(Context *context, const Expr *list, const Type *like)
{
    const Type *type = list->type;
    if (type->id == TYPE_ARRAY) {
        Field element = { .type = type->children[0] };
        const Expr *body = with_nulls_spelled(context, expr_column(context, element.id, element.type), like);
        return expr_bind_lambda(context, function_find(STR("arrayMap")), (Fields){ &element, 1 }, body, &list, 1);
    }
    u32 first = 0;
    while (first + 1 < type->child_count && type->children[first]->id == TYPE_NOTHING)
        first++;
    if (!type->child_count || type->children[first]->id != TYPE_TUPLE ||
        (first < like->child_count && like->children[first]->id == TYPE_TUPLE))
        return with_nulls_spelled(context, list, like);
    Exprs tuples = { 0 };
    for (u32 i = 0; i < type->child_count; i++)
        LIST_ADD(context->arena, &tuples, with_nulls_spelled(context, expr_field(context, list, i), like));
    return expr_call(context, STR("tuple"), tuples.items, tuples.count);
}

/* IN or NOT IN, from whether a join has found `left`. */
static const Expr *as_membership(Context *context, const Expr *left, const Expr *found, bool negated)
{
    return expr_null_where(context, left, negated ? EXPR_CALL_OF(context, "not", found) : found);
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
    return as_membership(context, left, found, negated);
}

static void plan_spilled_search(Scope *scope, Deferred *deferred)
{
    Context *context = scope->context;
    const Expr *left = as_column(scope, ready(scope, deferred->inputs.items[0]));
    Rel *scan = rel_scan(context, deferred->detail);
    Rel *members = rel_new(context, REL_PROJECT, scan);
    const Expr *member = expr_cast(context, fields_columns(context, scan->fields).items[0], left->type, CAST_SQL);
    JoinKey key = { left, rel_add_expr(context, members, STR("member"), member) };
    const Expr *found = rel_add_expr(context, members, STR("found"), integer_constant(context, TYPE_UINT8, 1));
    Rel *join = rel_join(context, scope->input, members, KEEP_LEFT, PAIR_ANY, NULL);
    LIST_ADD(context->shared, &join->join.keys, key);
    scope->input = rel_pass_on(context, join, scope->input->fields);
    rel_add_expr(context, scope->input, STR("in"), found);
    give_last_field(scope, deferred);
}

/* Whether a join can be put in for this one use of the value. */
static bool can_join(const Scope *scope, const Expr *left)
{
    const Settings *settings = scope->context->settings;
    if (!scope->in_where || scope->parameters || scope->innermost_alias || settings->transform_null_in)
        return false;
    /* PREWHERE must then run inside the scan. */
    const Select *select = scope->select;
    bool filters_before_final = select->prewhere && (settings->final || (select->from && select->from->final));
    return !filters_before_final && left->type->id != TYPE_NOTHING;
}

/* Gives the rows too, unless they have spilled. */
static const Expr *search_subquery(Scope *scope, const Expr *left, Rel *set, bool negated, Blocks *blocks)
{
    Context *context = scope->context;
    const Type **types = exprs_types(context->shared, fields_columns(context, set->fields));
    SetMembers members = in_members_for(context, left, types, set->fields.count);
    RowLimit limit = ROW_LIMIT(context, max_rows_in_set, SET_SIZE_LIMIT_EXCEEDED);
    set = plan_row_limit(context, plan_distinct(context, set), limit);
    SetRows rows =
        can_join(scope, left) ? set_rows_collect(context, set, members) : (SetRows){ plan_collect(context, set) };
    *blocks = rows.blocks;
    if (!rows.spilled)
        return expr_in_blocks(context, left, members, blocks->items, blocks->count, negated);
    Exprs inputs = { arena_copy(scope->analysis->scratch, &left, sizeof left), 1 };
    const Expr *found = defer(scope, (Deferred){ plan_spilled_search, inputs, rows.spilled }, type_of(TYPE_UINT8));
    return as_membership(context, left, found, negated);
}

const Expr *resolve_in(Scope *scope, const Node *call)
{
    Context *context = scope->context;
    if (call->arguments.count != 2)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s takes 2 arguments, not %u", call->name.data, call->arguments.count);
    bool negated = strcasestr(call->name.data, "not"), never_null = strcasestr(call->name.data, "null");
    bool matches_null = context->settings->transform_null_in, has_null = false;
    const Expr *left = resolve(scope, call->arguments.items[0]), *membership;
    if (left->type->id == TYPE_DYNAMIC)
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "IN cannot look for a Dynamic. Cast it to one type");
    Correlation correlation = { 0 };
    bool was_on_shards = scope->analysis->is_on_shards;
    scope->analysis->is_on_shards = runs_on_shards(scope, strcasestr(call->name.data, "global")) &&
                                    (was_on_shards || !late_function_within(scope, left));
    Rel *set = plan_set(scope, call->arguments.items[1], &correlation);
    scope->analysis->is_on_shards = was_on_shards;
    if (set && !correlation.domain && plan_has_remote(set, true))
        return search_on_shards(scope, call->name, left, set,
                                type_with_flags(context->shared, type_of(TYPE_UINT8),
                                                left->type->nullable && !matches_null && !never_null, false));
    if (correlation.domain)
        return search_correlated(scope, left, set, &correlation, negated);
    const Type *like = left->type;
    bool spells_nulls = matches_null && (has_nullable_field(like) || type_is_nullable_tuple(like));
    left = spells_nulls ? with_nulls_spelled(context, left, like) : left;
    if (set && spells_nulls) {
        const Expr *row = as_one_value(context, fields_columns(context, set->fields));
        set = rel_new(context, REL_PROJECT, set);
        rel_add_expr(context, set, STR("member"), with_nulls_spelled(context, row, like));
    }
    if (set) {
        Blocks blocks;
        membership = search_subquery(scope, left, set, negated, &blocks);
        FOR_EACH (block, blocks)
            has_null = has_null || (matches_null && holds_null(scope->analysis->scratch, block->columns[0]));
    } else {
        const Expr *list = resolve(scope, call->arguments.items[1]);
        list = spells_nulls ? list_with_nulls_spelled(context, list, like) : list;
        membership = expr_in_list(context, left, list, negated);
        if (matches_null && list->kind != EXPR_CONSTANT)
            fail(NOT_IMPLEMENTED, "transform_null_in is not supported for a list that is not constant");
        has_null = matches_null && holds_null(scope->analysis->scratch, list->value);
    }
    return matches_null || never_null ? settle_null(context, left, membership, has_null != negated) : membership;
}
