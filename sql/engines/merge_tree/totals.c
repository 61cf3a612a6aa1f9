#include "sql/engines/merge_tree/totals.h"

#include "sql/analysis/analyze.h"
#include "sql/functions/arguments.h"
#include "sql/functions/cast.h"

#define WIDEST_DECIMAL 76

typedef struct {
    Context *context;
    const Table *table;
    Totals totals;
    Exprs fits;
    Exprs zeros;
    bool has_more_than_sums;
} Planner;

static const Expr *column_at(const Planner *planner, u32 position)
{
    return expr_column(planner->context, position, planner->table->fields.items[position].type);
}

static const Expr *aggregate(Planner *planner, Str name, Exprs parameters, Exprs arguments)
{
    Context *context = planner->context;
    arguments.items = arena_copy(context->shared, arguments.items, arguments.count * sizeof(Expr *));
    return reduction_add(context, &planner->totals.reduction, aggregate_bind(context, name, parameters, arguments));
}

static void add_result(Planner *planner, u32 position, const Expr *value)
{
    Context *context = planner->context;
    LIST_ADD(context->arena, &planner->totals.positions, position);
    LIST_ADD(context->arena, &planner->totals.reduction.results,
             expr_cast(context, value, planner->table->fields.items[position].type, CAST_INSERT));
}

static void add_aggregate(Planner *planner, u32 position, Str name, Exprs parameters)
{
    const Expr *column = column_at(planner, position);
    add_result(planner, position, aggregate(planner, name, parameters, (Exprs){ &column, 1 }));
}

/* One in which no block's sum can overflow, where there is one. */
static const Type *summing_type(Context *context, const Type *type)
{
    const Type *wide = type;
    if (type->id == TYPE_DECIMAL && type->width == sizeof(u128))
        wide = type_decimal(context->shared, WIDEST_DECIMAL, type->scale);
    else if (type_is_integer(type) && (type->width == sizeof(u64) || type->width == sizeof(u128)))
        wide = type_integer(true, 2 * type->width);
    return type_with_flags(context->shared, wide, type->nullable, false);
}

static void add_sum(Planner *planner, u32 position)
{
    Context *context = planner->context;
    const Expr *column = column_at(planner, position);
    const Type *plain = type_plain(context->shared, column->type);
    const Expr *wide = expr_cast(context, column, summing_type(context, column->type), CAST_SQL);
    const Expr *total =
        aggregate(planner, plain->id == TYPE_BOOL ? STR("max") : STR("sum"), (Exprs){ 0 }, (Exprs){ &wide, 1 });
    LIST_ADD(context->arena, &planner->zeros,
             column->type->nullable ? EXPR_CALL_OF(context, "isNull", total)
                                    : EXPR_CALL_OF(context, "equals", total, expr_default(context, total->type)));
    if (type_is_float(plain) || plain->id == TYPE_BOOL) {
        add_result(planner, position, total);
        return;
    }
    const Expr *narrow = EXPR_CALL_OF(context, "accurateCastOrNull", total,
                                      expr_string(context, str_of(type_name(context->arena, plain))));
    const Expr *fits = EXPR_CALL_OF(context, "isNotNull", narrow);
    LIST_ADD(context->arena, &planner->fits, EXPR_CALL_OF(context, "or", fits, EXPR_CALL_OF(context, "isNull", total)));
    add_result(planner, position, EXPR_CALL_OF(context, "ifNull", narrow, column));
}

static bool is_summable(const Type *type)
{
    return type_is_number(type) || type->id == TYPE_DECIMAL;
}

/* The arrays of a Nested column whose name ends in Map, if the first is a key and the rest are numbers; else none. */
static Exprs map_arrays(const Planner *planner, const Field *first)
{
    Str name = table_nested_name(first);
    Exprs arrays = { 0 };
    bool suits = str_ends_with(name, STR("Map"));
    FOR_EACH (field, planner->table->fields) {
        if (!suits || !str_equal(table_nested_name(field), name))
            continue;
        const Type *element = field->type->children[0];
        bool is_key = str_ends_with(field->name, STR("Key")) || str_ends_with(field->name, STR("ID")) ||
                      str_ends_with(field->name, STR("Type"));
        if (is_key && arrays.count)
            fail(NOT_IMPLEMENTED, "SummingMergeTree cannot sum `%.*s` by a key of several columns", STR_ARG(name));
        suits = arrays.count ? is_summable(element) : field == first && !type_is_float(element);
        suits = suits && !table_column_is_key(planner->context, planner->table, field->id);
        LIST_ADD(planner->context->arena, &arrays, column_at(planner, field->id));
    }
    return suits && arrays.count > 1 ? arrays : (Exprs){ 0 };
}

static void add_map(Planner *planner, Exprs arrays)
{
    Context *context = planner->context;
    const Expr *sums = aggregate(planner, STR("sumMap"), (Exprs){ 0 }, arrays);
    for (u32 i = 0; i < arrays.count; i++) {
        const Expr *wide = expr_field(context, sums, i);
        const Expr *narrow = expr_cast(context, wide, arrays.items[i]->type, CAST_SQL);
        if (type_is_integer(narrow->type->children[0]))
            LIST_ADD(context->arena, &planner->fits, EXPR_CALL_OF(context, "equals", narrow, wide));
        add_result(planner, arrays.items[i]->column, narrow);
    }
}

/* The function of a SimpleAggregateFunction column, or NULL. */
static const TypeNode *simple_function(const Table *table, u32 position)
{
    const TypeNode *type = table->columns[position].definition->type;
    return str_is(type->name, "SimpleAggregateFunction") ? type->arguments.items[0].type : NULL;
}

static void add_simple(Planner *planner, u32 position, const TypeNode *function)
{
    Context *context = planner->context;
    Exprs parameters = { 0 };
    FOR_EACH (argument, function->arguments)
        LIST_ADD(context->shared, &parameters,
                 expr_constant(context, analyze_constant(context, node_literal(context->arena, argument->value))));
    add_aggregate(planner, position, function->name, parameters);
}

static void add_state(Planner *planner, u32 position)
{
    Context *context = planner->context;
    const Expr *column = column_at(planner, position);
    Str name = str_format(context->shared, "%.*sMergeState", STR_ARG(column->type->state->function));
    add_aggregate(planner, position, name, aggregate_merging(context, column)->parameters);
}

static bool is_listed(const Table *table, u32 position)
{
    FOR_EACH (listed, table->roles.listed)
        if (*listed == position)
            return true;
    return table->roles.listed.count == 0;
}

/* Whether a row is dropped depends on every sum, so those are planned even if they are not wanted. */
static void plan_column(Planner *planner, const Field *field, bool is_wanted)
{
    const Table *table = planner->table;
    const TypeNode *simple = simple_function(table, field->id);
    bool sums = table->engine == ENGINE_SUMMING;
    Exprs map = sums ? map_arrays(planner, field) : (Exprs){ 0 };
    bool is_state = field->type->id == TYPE_STATE;
    planner->has_more_than_sums |= is_state || simple || map.count;
    if (is_state && is_wanted)
        add_state(planner, field->id);
    else if (simple && is_wanted)
        add_simple(planner, field->id, simple);
    else if (map.count)
        add_map(planner, map);
    else if (sums && !simple && is_summable(field->type))
        add_sum(planner, field->id);
    else if (table->engine == ENGINE_COALESCING && is_wanted)
        add_aggregate(planner, field->id, STR("anyLast"), (Exprs){ 0 });
}

Totals totals_plan(Context *context, const Table *table, const bool *wanted)
{
    Planner planner = { context, table, { { table->fields.count } } };
    FOR_EACH (field, table->fields) {
        bool always_folds = field->type->id == TYPE_STATE || str_ends_with(table_nested_name(field), STR("Map"));
        if (!table_column_is_key(context, table, field->id) && (always_folds || is_listed(table, field->id)))
            plan_column(&planner, field, !wanted || wanted[field->id]);
    }
    Totals *totals = &planner.totals;
    totals->drops_zeros = planner.zeros.count && !planner.has_more_than_sums;
    const Type *flag = type_of(TYPE_UINT8);
    LIST_ADD(context->arena, &totals->reduction.results,
             planner.fits.count ? expr_conjunction(context, planner.fits) : expr_integer(context, flag, true));
    LIST_ADD(context->arena, &totals->reduction.results,
             totals->drops_zeros ? expr_conjunction(context, planner.zeros) : expr_integer(context, flag, false));
    return *totals;
}
