/* Whole queries: a subquery's own settings and the analyser's entry points. */
#include "sql/analysis/derived.h"
#include "sql/syntax/lexer.h"
#include "sql/syntax/print.h"

#define DEEPEST_SUBQUERY 200
/* What a SELECT costs to plan, in nodes of an expression. */
#define SELECT_ELEMENTS 10

static Rel *apply_limit_settings(Context *context, Rel *plan)
{
    const Settings *settings = context->settings;
    return plan_limit(context, plan, settings->limit ? settings->limit : NO_LIMIT, settings->offset);
}

/* The query runs under its outermost settings, so a part may change only what analysis reads, or what only tunes. */
static void check_local_change(Arena *arena, const Settings *outer, const Settings *own, Str name)
{
    if (str_starts_with(name, STR("param_")) ||
        word_is_any(name,
                    "limit offset join_use_nulls group_by_use_nulls transform_null_in totals_mode "
                    "prefer_column_name_to_alias enable_positional_arguments union_default_mode "
                    "enable_extended_results_for_datetime_functions max_subquery_depth "
                    "max_expanded_ast_elements max_threads max_block_size intersect_default_mode "
                    "except_default_mode enable_order_by_all join_default_strictness single_join_prefer_left_table "
                    "any_join_distinct_right_table_keys analyzer_compatibility_join_using_top_level_identifier "
                    "enable_unaligned_array_join enable_global_with_statement enable_named_columns_in_function_tuple "
                    "force_grouping_standard_compatibility count_distinct_implementation use_legacy_to_time "
                    "empty_result_for_aggregation_by_empty_set aggregate_functions_null_for_empty "
                    "empty_result_for_aggregation_by_constant_keys_on_empty_set joined_subquery_requires_alias "
                    "allow_deprecated_error_prone_window_functions cast_keep_nullable use_variant_as_common_type "
                    "print_pretty_type_names max_rows_to_group_by max_rows_to_sort max_rows_in_distinct "
                    "prefer_global_in_and_join distributed_product_mode "
                    "max_rows_in_set max_rows_in_join cast_ipv4_ipv6_default_on_conversion_error"))
        return;
    u32 number = settings_find(name);
    if (!str_equal(settings_describe(arena, outer, number).value, settings_describe(arena, own, number).value))
        fail(NOT_IMPLEMENTED, "%s can be set for a whole query, but not for a part of it", name.data);
}

static Rel *plan_with_settings(Scope *scope, const Select *select)
{
    Context *context = scope->context;
    const Settings *outer = context->settings;
    Settings *own = arena_copy(context->shared, outer, sizeof *own);
    settings_apply(own, select->settings);
    FOR_EACH (change, select->settings)
        check_local_change(scope->analysis->scratch, outer, own, change->name);
    context->settings = own;
    Rel *plan = plan_select(scope, select);
    if (scope->totals != TOTALS_WANTED && (own->limit != outer->limit || own->offset != outer->offset))
        plan = apply_limit_settings(context, plan);
    context->settings = outer;
    return plan;
}

Rel *plan_in_scope(Scope *scope, const Select *select)
{
    Analysis *analysis = scope->analysis;
    u64 setting = analysis->context->settings->max_subquery_depth;
    u32 deepest = setting ? MIN(setting, DEEPEST_SUBQUERY) : DEEPEST_SUBQUERY;
    if (analysis->subquery_depth++ > deepest)
        fail(TOO_DEEP_SUBQUERIES, "Subqueries nest more deeply than max_subquery_depth, which is %u", deepest);
    analysis_expand(analysis, SELECT_ELEMENTS, 0);
    Rel *plan;
    if (select->kind != SELECT_PLAIN)
        plan = plan_set_operation(scope, select);
    else if (select->settings.count)
        plan = plan_with_settings(scope, select);
    else
        plan = plan_select(scope, select);
    analysis->subquery_depth--;
    return plan;
}

Rel *plan_query(Analysis *analysis, Scope *outer, const Select *select)
{
    Scope *scope = scope_new(analysis, outer);
    scope->totals = totals_pass_of_source(outer, select);
    const Select *reader = outer && outer->correlation ? outer->select : NULL;
    if (reader && reader->from && reader->from->subquery == select && !reader->joins.count)
        scope->correlation = &outer->of_source;
    return plan_in_scope(scope, select);
}

static Rel *plan_pass(Analysis *analysis, const Select *select, TotalsPass pass)
{
    Scope *scope = scope_new(analysis, NULL);
    scope->totals = pass;
    analysis->elements = 0;
    return plan_in_scope(scope, select);
}

Rel *analyze_with_totals(Context *context, const Select *select, Rel **totals)
{
    *totals = NULL;
    if (!select_has_totals(select))
        return analyze_select(context, select);
    Analysis analysis = { context, arena_child(context->arena) };
    Rel *plan = plan_pass(&analysis, select, TOTALS_KEPT);
    *totals = plan_limit(context, plan_pass(&analysis, select, TOTALS_WANTED), 1, 0);
    arena_destroy(analysis.scratch);
    return apply_limit_settings(context, plan);
}

static Rel *analyze(Analysis analysis, const Select *select)
{
    analysis.scratch = arena_child(analysis.context->arena);
    Rel *plan = plan_query(&analysis, NULL, select);
    arena_destroy(analysis.scratch);
    return plan;
}

Rel *analyze_view(Context *context, const Select *select, Str database)
{
    return analyze((Analysis){ context, .database = database }, select);
}

Rel *analyze_view_over(Context *context, const Select *select, const Table *rows)
{
    return analyze((Analysis){ context, .database = rows->stored.database, .stand_in = rows }, select);
}

Rel *analyze_select(Context *context, const Select *select)
{
    return apply_limit_settings(context, analyze_view(context, select, (Str){ 0 }));
}

Rel *analyze_source(Context *context, const TableSource *source)
{
    Analysis analysis = { context, arena_child(context->arena) };
    Rel *plan = plan_visible_columns(scope_new(&analysis, NULL), source);
    arena_destroy(analysis.scratch);
    return plan;
}

const Expr *analyze_expression(Context *context, const Node *node, Fields fields)
{
    return analyze_table_expression(context, node, (TableName){ 0 }, fields);
}

Exprs analyze_list(Context *context, Nodes nodes, Fields fields)
{
    Analysis analysis = { context, context->arena };
    Scope *scope = scope_new(&analysis, NULL);
    scope_add_table(scope, (ScopeTable){ .fields = fields });
    return resolve_list(scope, nodes);
}

const Expr *analyze_table_expression(Context *context, const Node *node, TableName table, Fields fields)
{
    Analysis analysis = { context, arena_child(context->arena) };
    Scope *scope = scope_new(&analysis, NULL);
    scope_add_table(scope, (ScopeTable){ .name = table, .fields = fields });
    scope_declare_aliases(scope, node);
    const Expr *expr = resolve(scope, node);
    refuse_aggregates(scope, expr, "this expression");
    if (scope->deferred.count)
        fail(ILLEGAL_COLUMN, "arrayJoin changes the number of rows, so it cannot be used in %s",
             node_sql(context->arena, node).data);
    arena_destroy(analysis.scratch);
    return expr;
}

const Vector *analyze_constant(Context *context, const Node *node)
{
    const Expr *expr = analyze_expression(context, node, (Fields){ 0 });
    if (expr->kind != EXPR_CONSTANT)
        fail(BAD_ARGUMENTS, "A constant is needed here, and %s is not one", node_sql(context->arena, node).data);
    return expr->value;
}
