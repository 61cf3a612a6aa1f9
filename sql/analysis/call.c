/* Calls: ordinary functions, and those that analysis must understand itself. */
#include "runtime/base/suggest.h"
#include "sql/analysis/shards.h"
#include "sql/engines/keyed/keyed.h"
#include "sql/engines/lookup.h"
#include "sql/engines/words.h"
#include "sql/exec/window/functions.h"
#include "sql/functions/arguments.h"
#include "sql/functions/cast.h"
#include "sql/functions/function.h"
#include "sql/syntax/lexer.h"
#include "sql/syntax/parser.h"
#include "sql/syntax/print.h"

typedef struct {
    Context *context;
    const Function *function;
    Exprs arguments;
    const Expr *result;
} Application;

static void try_application(void *data)
{
    Application *call = data;
    call->result = expr_bind(call->context, call->function, call->arguments.items, call->arguments.count);
}

/* The constant that a subquery gives in this column, or else the expression itself. */
static const Expr *constant_behind(const Rel *rel, const Expr *expr)
{
    const Expr *value = expr;
    for (; value->kind == EXPR_COLUMN && fields_have(&rel->fields, value->column); rel = rel->inputs.items[0]) {
        if (!rel->inputs.count || (rel->kind != REL_PROJECT && !rel_passes_fields(rel)))
            break;
        if (rel->kind == REL_PROJECT)
            value = rel->exprs.items[fields_position(&rel->fields, value->column)];
    }
    return value->kind == EXPR_CONSTANT ? value : expr;
}

/* In ClickHouse a subquery's constants stay constants, so a function that needs one gets a second try with those. */
static const Expr *apply_function(Scope *scope, const void *data)
{
    Application call = *(const Application *)data;
    if (scope->input && scope->input->kind == REL_PROJECT) {
        Error error;
        if (guard(try_application, &call, &error))
            return call.result;
        Exprs given = call.arguments;
        call.arguments = (Exprs){ 0 };
        FOR_EACH (argument, given)
            LIST_ADD(scope->analysis->scratch, &call.arguments, constant_behind(scope->input, *argument));
        if (exprs_equal(call.arguments, given))
            fail_with(&error);
    }
    try_application(&call);
    return call.result;
}

const Expr *apply_to_values(Scope *scope, const Function *function, Exprs arguments)
{
    return forgive_in_dead_branch(scope, apply_function, &(Application){ scope->context, function, arguments });
}

typedef struct {
    const Expr *value;
    Str type_name;
    bool is_internal; /* _CAST, which no setting forbids a type */
} WrittenCast;

static const Expr *apply_cast(Scope *scope, const void *data)
{
    const WrittenCast *cast = data;
    const Type *type = type_resolve(scope->context->shared, parse_type(scope->analysis->scratch, cast->type_name));
    if (!cast->is_internal)
        type_check_enabled(scope->context, type);
    return expr_cast_written(scope->context, cast->value, type);
}

static const Expr *resolve_cast(Scope *scope, const Node *call)
{
    Exprs arguments = resolve_list(scope, call->arguments);
    if (arguments.count != 2)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s takes a value and a type", call->name.data);
    const Expr *name = arguments.items[1];
    if (name->kind != EXPR_CONSTANT || name->type->id != TYPE_STRING || vector_is_null(name->value, 0))
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "The second argument of %s must be a constant string that names a type",
             call->name.data);
    WrittenCast cast = { arguments.items[0], vector_str(name->value, 0), word_is_any(call->name, "_CAST") };
    return forgive_in_dead_branch(scope, apply_cast, &cast);
}

_Noreturn static void fail_unknown(Scope *scope, Str name)
{
    if (window_function_exists(name))
        fail(BAD_ARGUMENTS, "%s is a window function, so it needs OVER (...)", name.data);
    Suggestion nearest = { name };
    for (const Function *const *function = function_list(); *function; function++)
        suggestion_offer(&nearest, str_of((*function)->name));
    for (const AggregateInfo *const *aggregate = aggregate_list(); *aggregate; aggregate++)
        suggestion_offer(&nearest, str_of((*aggregate)->name));
    fail(UNKNOWN_FUNCTION, "Unknown function `%s`%s", name.data, suggestion_text(scope->analysis->scratch, &nearest));
}

static bool is_membership(const Node *call)
{
    return word_is_among(call->name, "in notIn globalIn globalNotIn nullIn notNullIn globalNullIn globalNotNullIn");
}

static bool has_branches(const Node *call)
{
    bool has = word_is_any(call->name, "if multiIf") && call->arguments.count % 2;
    FOR_EACH (argument, call->arguments)
        has = has && !is_expansion(*argument);
    return has;
}

/* Under enable_named_columns_in_function_tuple, if the arguments have distinct plain names. */
static const Expr *name_fields(Scope *scope, const Expr *tuple, Nodes nodes)
{
    Names names = { 0 };
    NameMap seen = { scope->analysis->scratch };
    FOR_EACH (node, nodes) {
        Str name = (*node)->alias.size ? (*node)->alias : node_is_word(*node) ? (*node)->parts.items[0] : STR("");
        Token token = lex(name, 0);
        if (token.kind != TOKEN_WORD || token.text.size != name.size || name_map_add(&seen, name, *node))
            return tuple;
        LIST_ADD(scope->analysis->scratch, &names, name);
    }
    if (!names.count || tuple->type->child_count != names.count)
        return tuple;
    const Type *type = type_tuple(scope->context->shared, tuple->type->children, names.items, names.count);
    return expr_cast(scope->context, tuple, type, CAST_SQL);
}

/* Formats show the names of columns, so those follow the arguments. */
static Exprs resolve_row_with_names(Scope *scope, Nodes nodes)
{
    Outputs row = resolve_outputs(scope, nodes);
    for (u32 i = 1; i < row.names.count; i++)
        LIST_ADD(scope->context->shared, &row.values, expr_string(scope->context, row.names.items[i]));
    return row.values;
}

/* dictGet(db.name, ...) stands for dictGet('db.name', ...). */
static const Node *with_table_name_quoted(Scope *scope, const Node *call)
{
    Arena *arena = scope->analysis->scratch;
    const Node *first = call->arguments.count ? call->arguments.items[0] : NULL;
    if (!first || first->kind != NODE_NAME || find_alias(scope, first->parts.items[0]))
        return call;
    Node *quoted = arena_copy(arena, call, sizeof *call);
    quoted->arguments.items = arena_copy(arena, call->arguments.items, call->arguments.count * sizeof(Node *));
    quoted->arguments.items[0] = node_string(arena, node_sql(arena, first));
    return quoted;
}

const Expr *resolve_call(Scope *scope, const Node *call)
{
    if (call->window)
        return resolve_window_call(scope, call);
    const Node *lambda = find_lambda(scope, call->name);
    if (lambda)
        return apply_lambda(scope, call->name, lambda, call->arguments);
    const Function *function = function_find(call->name);
    if (!function && aggregate_exists(call->name))
        return resolve_aggregate(scope, call);
    if (function && call->parameters.count)
        fail(FUNCTION_CANNOT_HAVE_PARAMETERS, "%s takes one list of arguments, not two", call->name.data);
    if (function && call->nulls != NULLS_UNSAID)
        fail(SYNTAX_ERROR, "%s is not an aggregate function, so it takes no RESPECT or IGNORE NULLS", call->name.data);

    if (word_is_any(call->name, "CAST _CAST") && !call->parameters.count)
        return resolve_cast(scope, call);
    if (is_membership(call))
        return resolve_in(scope, call);
    if (word_is_any(call->name, "exists"))
        return resolve_exists(scope, call);
    if (node_is_call(call, "arrayJoin") || word_is_any(call->name, "unnest"))
        return resolve_array_join(scope, call);
    if (word_is_any(call->name, "grouping"))
        return resolve_grouping(scope, call);
    if (is_expansion(call))
        fail(UNSUPPORTED_METHOD, "untuple stands for a list of columns, where one value is needed");
    if (!function) {
        lambda = lookup_function(scope->context, scope->context->shared, call->name);
        if (!lambda)
            fail_unknown(scope, call->name);
        return apply_lambda(scope, call->name, lambda, call->arguments);
    }
    if (keyed_function_names_table(call->name))
        call = with_table_name_quoted(scope, call);
    const Expr *higher_order = resolve_higher_order(scope, function, call);
    if (higher_order)
        return higher_order;
    if (has_branches(call))
        return resolve_branches(scope, function, call->arguments);
    bool needs_names = node_is_call(call, "formatRow") || node_is_call(call, "formatRowNoNewline");
    Exprs arguments = (needs_names ? resolve_row_with_names : resolve_list)(scope, call->arguments);
    const Expr *value = fact_of_shard(scope, function, arguments, apply_to_values(scope, function, arguments));
    bool is_named = scope->context->settings->enable_named_columns_in_function_tuple && node_is_call(call, "tuple");
    return is_named ? name_fields(scope, value, call->arguments) : value;
}
