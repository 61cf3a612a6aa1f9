/* ROLLUP, CUBE and GROUPING SETS. The input is read once: its rows or its finest groups are repeated for each set,
 * with defaults for the keys that the set leaves out, and grouped by the set's number too. */
#include "sql/analysis/derived.h"
#include "sql/analysis/groups.h"
#include "sql/functions/arguments.h"
#include "sql/functions/cast.h"
#include "sql/plan/row_order.h"

/* A constant array with a zero for each set, and `*items` to change them by. */
static const Vector *array_for_sets(Context *context, const GroupBy *group_by, u64 **items)
{
    Vector *array = vector_new(context->arena, type_array(context->shared, type_of(TYPE_UINT64)), 1);
    *items = ARENA_ZEROED(context->arena, u64, group_by->sets.count);
    array->children[0] = vector_over(context->arena, type_of(TYPE_UINT64), *items, NULL, group_by->sets.count);
    *(Span *)array->data = (Span){ 0, group_by->sets.count };
    return array;
}

/* An outer query's column is a key of every set. */
static bool set_has(const Scope *scope, Exprs set, const Expr *key)
{
    return exprs_have(set, key) || exprs_have(correlated_columns(scope), key);
}

static u32 count_keys(const Scope *scope, Exprs set, Exprs keys)
{
    u32 count = 0;
    FOR_EACH (key, keys)
        count += set_has(scope, set, *key);
    return count;
}

/* The set's number, from 1, becomes the last key. */
static Rows repeat_for_sets(Scope *scope, const GroupBy *group_by, Rows rows)
{
    Context *context = scope->context;
    u64 *items;
    const Vector *array = array_for_sets(context, group_by, &items);
    for (u32 set = 0; set < group_by->sets.count; set++)
        items[set] = set + 1;
    const Type *numbers = type_array(context->shared, type_of(TYPE_UINT32));
    rows.rel = rel_new(context, REL_ARRAY_JOIN, rows.rel);
    rows.rel->by_element = true;
    const Expr *number = rel_add_array(context, rows.rel, STR("set"),
                                       expr_cast(context, expr_constant(context, array), numbers, CAST_SQL));

    Exprs keys = { 0 };
    for (u32 i = 0; i < rows.keys.count; i++) {
        for (u32 set = 0; set < group_by->sets.count; set++)
            items[set] = set_has(scope, group_by->sets.items[set], rows.written.items[i]);
        const Type *type = meaning_of_key(scope, rows.written.items[i])->type;
        const Expr *is_present = EXPR_CALL_OF(context, "arrayElement", expr_constant(context, array), number);
        const Expr *key =
            EXPR_CALL_OF(context, "if", is_present, expr_cast(context, rows.keys.items[i], type, CAST_SQL),
                         expr_default(context, type));
        LIST_ADD(context->shared, &keys, expr_cast(context, key, type, CAST_SQL));
    }
    LIST_ADD(context->shared, &keys, number);
    rows.keys = keys;
    return rows;
}

/* A set without keys has its one group even if there are no rows, so it gets a row of empty states. */
static Rows with_empty_groups(Scope *scope, const GroupBy *group_by, Rows rows)
{
    Context *context = scope->context;
    Rel *saved = rel_new(context, REL_PROJECT, rows.rel);
    FOR_EACH (key, rows.keys)
        rel_add_expr(context, saved, STR("key"), *key);
    FOR_EACH (call, rows.calls)
        rel_add_expr(context, saved, (*call)->name, (*call)->arguments.items[0]);
    LIST(Block) blocks = { 0 };
    for (u32 set = 0; set < group_by->sets.count; set++) {
        if (group_by->sets.items[set].count || correlated_columns(scope).count)
            continue;
        Block row = block_new(context->shared, saved->fields.count, 1);
        for (u32 i = 0; i < row.count; i++)
            row.columns[i] = vector_defaults(context->shared, saved->fields.items[i].type, 1);
        row.columns[rows.written.count] = vector_of_integer(context->shared, type_of(TYPE_UINT32), set + 1);
        LIST_ADD(context->shared, &blocks, row);
    }
    if (!blocks.count)
        return rows;
    const Relation *empty = relation_like(context, STR("empty groups"), saved->fields, blocks.items, blocks.count);
    return rows_of_saved(context, rows, plan_union(context, (Rel *[]){ saved, rel_scan(context, empty) }, 2));
}

static Rows grouped_early(Context *context, Rows rows)
{
    return rows_of_saved(context, rows, save_groups(context, rows));
}

/* Such a function must see each row once, and not a copy for each set. */
static bool reads_other_rows(Context *context, Rows rows)
{
    bool reads = false;
    FOR_EACH (key, rows.keys)
        reads |= expr_reads_other_rows(context, *key);
    FOR_EACH (call, rows.calls) {
        FOR_EACH (argument, (*call)->arguments)
            reads |= expr_reads_other_rows(context, *argument);
    }
    return reads;
}

void plan_sets(Scope *scope, const GroupBy *group_by, Rows rows)
{
    Context *context = scope->context;
    analysis_expand(scope->analysis, (u64)group_by->sets.count * (rows.keys.count + scope->aggregates.count), 0);
    /* Grouping by all the keys could make far more groups than any set has, unless one has them all. */
    bool groups_early = reads_other_rows(context, rows), has_empty = false;
    FOR_EACH (set, group_by->sets) {
        groups_early |= count_keys(scope, *set, rows.written) == rows.written.count;
        has_empty |= !set->count && !rows.needs_rows;
    }
    rows.needs_rows = true;
    rows = repeat_for_sets(scope, group_by, groups_early ? grouped_early(context, rows) : rows);
    if (has_empty)
        rows = with_empty_groups(scope, group_by, groups_early ? rows : grouped_early(context, rows));

    Exprs keys = finish_groups(scope, rows);
    const Expr *number = keys.items[rows.written.count];
    for (u32 i = 0; i < rows.written.count; i++)
        expr_map_put(&scope->grouped, meaning_of_key(scope, rows.written.items[i]), keys.items[i]);
    Rel *sort = rel_new(context, REL_SORT, scope->input);
    LIST_ADD(context->shared, &sort->order, (SortKey){ number->column });
    scope->input = rel_pass_on(context, sort, sort->fields);
    FOR_EACH (aggregate, scope->aggregates) {
        if (aggregate->call)
            continue;
        u64 *bits;
        const Vector *array = array_for_sets(context, group_by, &bits);
        for (u32 set = 0; set < group_by->sets.count; set++)
            bits[set] = grouping_bits(scope, group_by, aggregate->keys, group_by->sets.items[set]);
        give_meaning(scope, aggregate->placeholder,
                     EXPR_CALL_OF(context, "arrayElement", expr_constant(context, array), number));
    }
}
