/* GROUP BY: its keys and sets, and the steps that group rows. */
#include "sql/analysis/groups.h"
#include "sql/functions/arguments.h"

#define MOST_CUBE_KEYS 12

typedef struct {
    Scope *scope;
    Exprs keys;
} KeySearch;

static bool take_as_key(void *data, const Expr *expr)
{
    KeySearch *search = data;
    if (late_function_within(search->scope, expr))
        return true;
    if (expr->kind != EXPR_CONSTANT)
        LIST_ADD(search->scope->context->shared, &search->keys, expr);
    return false;
}

Exprs keys_of_outputs(Scope *scope, Exprs outputs)
{
    KeySearch search = { scope };
    FOR_EACH (output, outputs)
        expr_walk(scope->context, *output, take_as_key, &search);
    return search.keys;
}

/* GROUP BY (a, b) is GROUP BY a, b. */
static Exprs resolve_keys(Scope *scope, Nodes nodes, Exprs outputs)
{
    Exprs keys = { 0 };
    FOR_EACH (node, nodes) {
        if (!node_is_call(*node, "tuple") || (*node)->is_literal) {
            add_key(scope, &keys, *node, outputs);
            continue;
        }
        Exprs elements = resolve_list(scope, (*node)->arguments);
        FOR_EACH (element, elements)
            LIST_ADD(scope->context->shared, &keys, *element);
    }
    FOR_EACH (key, keys)
        refuse_aggregates(scope, *key, "GROUP BY");
    return keys;
}

static void add_cube(Arena *arena, GroupBy *group_by)
{
    u32 count = group_by->keys.count;
    if (count > MOST_CUBE_KEYS)
        fail(TOO_MANY_COLUMNS, "CUBE takes at most %d keys, not %u", MOST_CUBE_KEYS, count);
    for (u32 left_out = 0; left_out < 1u << count; left_out++) {
        Exprs set = { 0 };
        for (u32 i = 0; i < count; i++)
            if (!(left_out >> (count - 1 - i) & 1))
                LIST_ADD(arena, &set, group_by->keys.items[i]);
        LIST_ADD(arena, &group_by->sets, set);
    }
}

GroupBy resolve_group_by(Scope *scope, const Select *select, Exprs outputs)
{
    Arena *arena = scope->context->shared;
    const Settings *settings = scope->context->settings;
    GroupBy group_by = { select->grouping == GROUP_ALL ? keys_of_outputs(scope, outputs)
                                                       : resolve_keys(scope, select->group_by, outputs) };
    group_by.needs_rows = settings->empty_result_for_aggregation_by_empty_set;
    FOR_EACH (key, group_by.keys)
        group_by.needs_rows |=
            (*key)->kind != EXPR_CONSTANT || settings->empty_result_for_aggregation_by_constant_keys_on_empty_set;
    if (select->grouping == GROUP_CUBE)
        add_cube(arena, &group_by);
    for (u32 left_out = 0; select->grouping == GROUP_ROLLUP && left_out <= group_by.keys.count; left_out++)
        LIST_ADD(arena, &group_by.sets, (Exprs){ group_by.keys.items, group_by.keys.count - left_out });
    FOR_EACH (nodes, select->grouping_sets) {
        Exprs set = resolve_keys(scope, *nodes, outputs);
        LIST_ADD(arena, &group_by.sets, set);
        FOR_EACH (key, set)
            LIST_ADD(arena, &group_by.keys, *key);
    }
    return group_by;
}

void make_keys_nullable(Scope *scope, GroupBy group_by)
{
    Context *context = scope->context;
    scope_forget_aliases(scope);
    FOR_EACH (key, group_by.keys) {
        if ((*key)->kind == EXPR_CONSTANT || !type_can_be_nullable((*key)->type))
            continue;
        const Type *type = type_nullable(context->shared, (*key)->type);
        expr_map_put(&scope->nullable_keys, *key, expr_column(context, rel_new_column(context), type));
    }
}

static Str key_name(const Fields *input, const Expr *key)
{
    return key->kind == EXPR_COLUMN ? input->items[fields_position(input, key->column)].name : STR("key");
}

bool exprs_have(Exprs exprs, const Expr *expr)
{
    FOR_EACH (item, exprs)
        if (expr_equal(*item, expr))
            return true;
    return false;
}

const Expr *meaning_of_key(const Scope *scope, const Expr *key)
{
    const Expr *nullable = expr_map_get(&scope->nullable_keys, key);
    return nullable ? nullable : key;
}

void give_meaning(Scope *scope, const Expr *meaning, const Expr *value)
{
    expr_map_put(&scope->grouped, meaning, rel_add_expr(scope->context, scope->input, STR("value"), value));
}

/* A bit for each argument, the last one lowest, set if that key is left out. */
u64 grouping_bits(const Scope *scope, const GroupBy *group_by, Exprs arguments, Exprs set)
{
    u64 bits = 0;
    FOR_EACH (argument, arguments) {
        if (!exprs_have(group_by->keys, *argument))
            fail(BAD_ARGUMENTS, "Each argument of grouping must be a key of GROUP BY");
        bool is_left_out = !exprs_have(set, *argument);
        bits = bits << 1 | (is_left_out == scope->context->settings->force_grouping_standard_compatibility);
    }
    return bits;
}

/* Plans what the keys and the aggregates' arguments need. Before grouping, that leaves them as they are. */
Rows rows_of_input(Scope *scope, const GroupBy *group_by)
{
    Arena *arena = scope->context->shared;
    Rows rows = { .needs_rows = group_by->needs_rows };
    ExprMap seen = { scope->analysis->scratch };
    const Exprs lists[] = { ready_all(scope, group_by->keys), correlated_columns(scope) };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        FOR_EACH (key, lists[i]) {
            if ((*key)->kind != EXPR_CONSTANT && !expr_map_get(&seen, *key))
                LIST_ADD(arena, &rows.written, *key);
            expr_map_put(&seen, *key, *key);
        }
    }
    FOR_EACH (aggregate, scope->aggregates) {
        if (!aggregate->call)
            continue;
        ready_all(scope, aggregate->call->arguments);
        LIST_ADD(arena, &rows.calls, aggregate->call);
    }
    rows.keys = rows.written;
    rows.rel = scope->input;
    scope->ungrouped = &scope->input->fields;
    return scope->totals && scope->select->with_totals ? rows_kept_for_totals(scope, rows) : rows;
}

/* A constant splits nothing, so it is a key only where one is needed for no rows to give no group. */
static Rel *group_by_keys(Context *context, Rows rows)
{
    Rel *groups = rel_new(context, REL_AGGREGATE, rows.rel);
    FOR_EACH (key, rows.keys)
        rel_add_expr(context, groups, key_name(&rows.rel->fields, *key), *key);
    if (!rows.keys.count && rows.needs_rows)
        rel_add_expr(context, groups, STR("key"), integer_constant(context, TYPE_UINT8, 0));
    return groups;
}

Rel *save_groups(Context *context, Rows rows)
{
    Rel *groups = group_by_keys(context, rows);
    FOR_EACH (call, rows.calls)
        rel_add_aggregate(context, groups, (*call)->name, aggregate_saving(context, *call));
    return groups;
}

Rows rows_of_saved(Context *context, Rows rows, Rel *saved)
{
    Exprs columns = fields_columns(context, saved->fields);
    const Expr **states = columns.items + columns.count - rows.calls.count;
    Rows groups = { saved, rows.written, { columns.items, rows.keys.count }, .needs_rows = rows.needs_rows };
    FOR_EACH (call, rows.calls)
        LIST_ADD(context->shared, &groups.calls, aggregate_absorbing(context, *call, *states++));
    return groups;
}

Exprs finish_groups(Scope *scope, Rows rows)
{
    Context *context = scope->context;
    Rel *groups = group_by_keys(context, rows);
    Exprs keys = fields_columns(context, groups->fields);
    const AggregateCall **call = rows.calls.items;
    FOR_EACH (aggregate, scope->aggregates)
        if (aggregate->call)
            expr_map_put(&scope->grouped, aggregate->placeholder,
                         rel_add_aggregate(context, groups, aggregate->call->name, *call++));
    scope->input = plan_row_limit(context, groups, ROW_LIMIT(context, max_rows_to_group_by, TOO_MANY_ROWS));
    return keys;
}

void plan_groups_of(Scope *scope, const GroupBy *group_by, Rows rows)
{
    Exprs keys = finish_groups(scope, rows);
    for (u32 i = 0; i < rows.written.count; i++)
        expr_map_put(&scope->grouped, rows.written.items[i], keys.items[i]);
    FOR_EACH (aggregate, scope->aggregates) {
        if (aggregate->call)
            continue;
        u64 bits = grouping_bits(scope, group_by, aggregate->keys, group_by->keys);
        scope->input = rel_pass_on(scope->context, scope->input, scope->input->fields);
        give_meaning(scope, aggregate->placeholder, integer_constant(scope->context, TYPE_UINT64, bits));
    }
}

/* Without GROUP BY there is a group even of no rows, so each value of the outer columns gets empty states. */
static Rows with_group_for_each_outer_row(Scope *scope, Rows rows)
{
    Context *context = scope->context;
    Rel *domain = analysis_copy(scope->analysis, scope->correlation->domain);
    Rel *empty = rel_pass_on(context, domain, domain->fields);
    FOR_EACH (call, rows.calls)
        rel_add_expr(context, empty, (*call)->name, expr_string(context, STR("")));
    return rows_of_saved(context, rows, plan_union(context, (Rel *[]){ save_groups(context, rows), empty }, 2));
}

void plan_grouping(Scope *scope, GroupBy group_by)
{
    Rows rows = rows_of_input(scope, &group_by);
    if (!group_by.keys.count && !rows.needs_rows && rows.keys.count && !scope->correlation->is_scalar)
        rows = with_group_for_each_outer_row(scope, rows);
    (group_by.sets.count ? plan_sets : plan_groups_of)(scope, &group_by, rows);
}
