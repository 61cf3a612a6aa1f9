/* Turns distinct values into groups, which every executor can work on and which partition. */
#include "sql/exec/spill/gauge.h"
#include "sql/functions/arguments.h"
#include "sql/plan/estimate.h"
#include "sql/plan/rewrites.h"
#include "sql/plan/row_order.h"

/* About what a value takes in the set of a state, with the smaller sets that it has outgrown. */
#define SET_BYTES_PER_VALUE 64
/* From about this many rows, merging such sets costs more than grouping a copy of the rows for each. */
#define MANY_ROWS 1e6

/* The column of the grouping that has this value, which is added as a key if need be. */
static const Expr *key_column(Context *context, Rel *grouping, Str name, const Expr *expr)
{
    for (u32 i = 0; i < grouping->exprs.count; i++) {
        if (expr_equal(grouping->exprs.items[i], expr))
            return expr_column(context, grouping->fields.items[i].id, expr->type);
    }
    return rel_add_expr(context, grouping, name, expr);
}

static bool is_distinct_count(const AggregateCall *call)
{
    bool is = str_is(call->name, "uniqExact");
    /* Counting the first argument leaves out its NULLs alone. */
    for (u32 i = 0; is && i < call->arguments.count; i++)
        is = !call->arguments.items[i]->varies && (i == 0 || !call->arguments.items[i]->type->nullable);
    return is;
}

typedef LIST(const AggregateCall *) Calls;

/* The first, or all of them if sets for the others might be large. */
static Calls choose_distinct_counts(Context *context, const Rel *rel)
{
    Calls calls = { 0 };
    /* Grouping by the counted values shuffles the rows. */
    if (must_fold_in_order(context, rel))
        return calls;
    FOR_EACH (call, rel->aggregates) {
        if (is_distinct_count(*call))
            LIST_ADD(context->arena, &calls, *call);
    }
    if (calls.count > 1) {
        f64 rows = rel_estimate(rel->inputs.items[0]).rows;
        f64 set_bytes = rows * (calls.count - 1) * SET_BYTES_PER_VALUE;
        bool is_large = rows >= MANY_ROWS || spill_is_likely(context, SPILL_GROUP_BY, set_bytes);
        /* A key that varies would put the copies of one row into different groups. */
        if (!is_large || rel_varies(context, rel))
            calls.count = 1;
    }
    return calls;
}

const Expr *repeat_rows(Context *context, Rel **input, u32 copies)
{
    Rel *repeat = rel_new(context, REL_ARRAY_JOIN, *input);
    repeat->by_element = true;
    *input = repeat;
    const Expr *numbers = EXPR_CALL_OF(context, "range", expr_integer(context, type_of(TYPE_UINT32), copies));
    return rel_add_array(context, repeat, STR("copy"), numbers);
}

const Expr *is_copy(Context *context, const Expr *copy, u32 number)
{
    return EXPR_CALL_OF(context, "equals", copy, expr_integer(context, copy->type, number));
}

/* Argument `place` of whichever call the copy is for, if that has one of this type; otherwise a default. Sharing the
 * keys among the copies keeps them short. */
static const Expr *argument_of_copy(Context *context, Calls calls, const Expr *copy, u32 place, const Type *type)
{
    const Expr *value = expr_default(context, type);
    for (u32 i = 0; i < calls.count; i++) {
        Exprs arguments = calls.items[i]->arguments;
        if (place < arguments.count && type_equal(arguments.items[place]->type, type))
            value = EXPR_CALL_OF(context, "if", is_copy(context, copy, i), arguments.items[place], value);
    }
    return value;
}

/* Adds the arguments of one of the calls as keys, and returns the first. `copy` is NULL if it is the only call. */
static const Expr *add_value_keys(Context *context, Rel *grouping, Calls calls, const Expr *copy, u32 number)
{
    const Expr *first = NULL;
    Exprs arguments = calls.items[number]->arguments;
    for (u32 place = 0; place < arguments.count; place++) {
        const Expr *key = arguments.items[place];
        key = key_column(context, grouping, STR("value"),
                         copy ? argument_of_copy(context, calls, copy, place, key->type) : key);
        first = first ? first : key;
    }
    return first;
}

/* count(DISTINCT x) GROUP BY k groups by (k, x) first, and then counts those groups. Other aggregates ride along as
 * states, and other distinct counts keep a set in theirs. Such a set cannot spill, so for a large input each distinct
 * count instead gets its own copy of the rows. */
Rel *split_distinct_count(Context *context, Rel *rel)
{
    Calls chosen = rel->kind == REL_AGGREGATE ? choose_distinct_counts(context, rel) : (Calls){ 0 };
    if (chosen.count == 0)
        return rel;
    const Expr *copy = chosen.count > 1 ? repeat_rows(context, &rel->inputs.items[0], chosen.count) : NULL;
    Rel *inner = rel_new(context, REL_AGGREGATE, rel->inputs.items[0]);
    rel->inputs.items[0] = inner;
    for (u32 i = 0; i < rel->exprs.count; i++)
        rel->exprs.items[i] = rel_add_expr(context, inner, rel->fields.items[i].name, rel->exprs.items[i]);
    const Expr *grouped_copy = copy ? rel_add_expr(context, inner, STR("copy"), copy) : NULL;
    Calls counts = { 0 };
    for (u32 i = 0; i < chosen.count; i++) {
        const Expr *value = add_value_keys(context, inner, chosen, copy, i);
        const AggregateCall *count = aggregate_bind(context, STR("count"), (Exprs){ 0 }, (Exprs){ &value, 1 });
        LIST_ADD(context->arena, &counts,
                 copy ? aggregate_where(context, count, is_copy(context, grouped_copy, i)) : count);
    }
    for (u32 i = 0; i < rel->aggregates.count; i++) {
        const AggregateCall **call = &rel->aggregates.items[i];
        u32 match = 0;
        while (match < chosen.count && !aggregate_equal(*call, chosen.items[match]))
            match++;
        if (match < chosen.count) {
            *call = counts.items[match];
            continue;
        }
        const AggregateCall *once = copy ? aggregate_where(context, *call, is_copy(context, copy, 0)) : *call;
        Str name = rel->fields.items[rel->exprs.count + i].name;
        *call = aggregate_second_step(context, *call,
                                      rel_add_aggregate(context, inner, name, aggregate_first_step(context, once)));
    }
    return rel;
}

/* NULL unless every field that passes is one of the keys. */
static Rel *as_grouping(Context *context, const Rel *distinct)
{
    Rel *grouping = rel_new(context, REL_AGGREGATE, distinct->inputs.items[0]);
    Rel *project = rel_new(context, REL_PROJECT, grouping);
    FOR_EACH (key, distinct->exprs)
        key_column(context, grouping, STR("key"), *key);
    u32 key_count = grouping->exprs.count;
    project->fields = distinct->fields;
    FOR_EACH (field, distinct->fields)
        LIST_ADD(context->shared, &project->exprs,
                 key_column(context, grouping, field->name, expr_column(context, field->id, field->type)));
    return key_count > 0 && grouping->exprs.count == key_count ? project : NULL;
}

/* Whether the order of its input decides which rows or values it gives, and not just their order. */
static bool goes_by_order(Context *context, const Rel *rel)
{
    return rel->kind == REL_LIMIT_BY || (rel->kind == REL_JOIN && rel->join.pairing == PAIR_ANY) ||
           (rel->kind == REL_WINDOW && rel->order.count == rel->window.partition_count) ||
           rel_reads_other_rows(context, rel);
}

static OrderUse use_of_input(Context *context, const Rel *rel, OrderUse own)
{
    if (rel->kind == REL_AGGREGATE)
        return folding_minds_order(rel) || goes_by_order(context, rel) ? ORDER_SHOWS : ORDER_UNUSED;
    if (rel->kind == REL_SORT)
        return ORDER_UNUSED;
    if (rel->kind == REL_LIMIT)
        return FIRST_ROWS_WANTED;
    return own == ORDER_UNUSED && goes_by_order(context, rel) ? ORDER_SHOWS : own;
}

Rel *distinct_by_grouping(Context *context, Rel *rel, OrderUse use)
{
    bool keeps_order = use == FIRST_ROWS_WANTED || (use == ORDER_SHOWS && order_is_relied_on(context, rel));
    FOR_EACH (input, rel->inputs)
        *input = distinct_by_grouping(context, *input, use_of_input(context, rel, use));
    if (rel->kind != REL_DISTINCT || keeps_order || rel_sort_beneath(rel))
        return rel;
    Rel *grouping = as_grouping(context, rel);
    return grouping ? grouping : rel;
}
