/* What a name refers to, and what a result is called. As in ClickHouse, an alias holds in the whole of its SELECT and
 * hides a column of the same name, except within its own definition. */
#include "runtime/base/suggest.h"
#include "sql/analysis/scope.h"
#include "sql/analysis/subcolumn.h"
#include "sql/functions/arguments.h"
#include "sql/functions/function.h"
#include "sql/functions/open/open.h"
#include "sql/syntax/lexer.h"
#include "sql/syntax/print.h"

static bool has_column(const Scope *scope, Str name)
{
    u32 used;
    return scope_find_column(scope, (Names){ &name, 1 }, &used);
}

static Alias *unless_in_progress(Scope *scope, Alias *alias)
{
    if (!alias || !alias->in_progress)
        return alias;
    scope->cycles += alias != scope->innermost_alias;
    return NULL;
}

/* A subquery in FROM sees only WITH. The alias's names are understood here, as if it had been written here. */
static Alias *borrow_alias(Scope *scope, Str name)
{
    for (Scope *outer = scope->outer; outer; outer = outer->outer) {
        Alias *alias = name_map_get(&outer->aliases, name);
        if (!alias || alias->in_progress || (!alias->from_with && !outer->has_tables))
            continue;
        if (alias->from_with && !scope->context->settings->enable_global_with_statement)
            continue;
        if (alias->value ? alias->value->kind == EXPR_CONSTANT : alias->node->kind == NODE_SUBQUERY)
            return alias;
        if (!alias->from_with && alias->value)
            fail(NOT_IMPLEMENTED, "A subquery cannot use `%s`, which varies with the rows of the outer query",
                 name.data);
        Alias *copy = ARENA_NEW(scope->analysis->scratch, Alias, alias->node, scope);
        name_map_add(&scope->borrowed, name, copy);
        return copy;
    }
    return NULL;
}

Alias *find_alias(Scope *scope, Str name)
{
    Alias *own = unless_in_progress(scope, name_map_get(&scope->aliases, name));
    if (own && !scope->context->settings->prefer_column_name_to_alias)
        return own;
    if (has_column(scope, name))
        return NULL;
    if (own)
        return own;
    Alias *borrowed = name_map_get(&scope->borrowed, name);
    return borrowed ? unless_in_progress(scope, borrowed) : borrow_alias(scope, name);
}

const Expr *resolve_alias(Scope *scope, Alias *alias)
{
    Analysis *analysis = scope->analysis;
    if (alias->value) {
        analysis_expand(analysis, alias->elements, alias->height);
        return alias->value;
    }
    Analysis before = *analysis;
    const Alias *enclosing = scope->innermost_alias;
    const Parameters *parameters = scope->parameters;
    bool *dead_branch_failed = scope->dead_branch_failed;
    u32 cycles = scope->cycles;

    analysis->deepest = analysis->depth;
    scope->innermost_alias = alias;
    scope->parameters = alias->in_lambda ? parameters : NULL;
    scope->dead_branch_failed = NULL;
    alias->in_progress = true;
    const Expr *value = resolve_without_alias(scope, alias->node);
    alias->in_progress = false;
    scope->innermost_alias = enclosing;
    scope->parameters = parameters;
    scope->dead_branch_failed = dead_branch_failed;

    /* `rand() AS r` must be the same number in WHERE and in the result. */
    if (scope->in_where && value->varies && !value->can_fail && !alias->in_lambda)
        value = defer_once(scope, value);
    /* Aliases that use each other mean something else from each starting point. */
    bool holds_anywhere = alias->owner == scope && !alias->in_lambda && !scope->nullable_keys.count;
    if (scope->cycles == cycles && (holds_anywhere || value->kind == EXPR_CONSTANT))
        alias->value = value;
    bool is_folded = value->kind != EXPR_CALL;
    alias->elements = is_folded ? 1 : analysis->elements - before.elements;
    alias->height = is_folded ? 1 : analysis->deepest - analysis->depth;
    analysis->deepest = MAX(analysis->deepest, before.deepest);
    return value;
}

_Noreturn static const Expr *fail_unknown(Scope *scope, const void *data)
{
    const Node *node = data;
    Arena *arena = scope->analysis->scratch;
    Node bare = { NODE_NAME, .parts = node->parts };
    const char *name = node_column_name(arena, &bare).data;
    u32 used;
    for (const Scope *outer = scope->outer; outer; outer = outer->outer)
        if (outer->has_tables && scope_find_column(outer, node->parts, &used))
            fail(NOT_IMPLEMENTED,
                 "`%s` is a column of an outer query, which a joined subquery or one in WITH cannot use", name);

    Suggestion nearest = { node->parts.items[node->parts.count - 1] };
    FOR_EACH (column, scope->columns)
        suggestion_offer(&nearest, (*column)->field.name);
    for (u32 i = 0; i < scope->aliases.capacity; i++) {
        const Alias *alias = scope->aliases.entries[i].value;
        if (alias && !alias->in_progress)
            suggestion_offer(&nearest, alias->node->alias);
    }
    fail(UNKNOWN_IDENTIFIER, "Unknown column or alias `%s`%s", name, suggestion_text(arena, &nearest));
}

/* SQL calls these without parentheses. */
static const char *bare_function(Str word)
{
    if (word_is_any(word, "current_timestamp localtimestamp"))
        return "now";
    return word_is_any(word, "current_date") ? "today" : word_is_any(word, "current_user") ? "currentUser" : NULL;
}

/* The subcolumn of each element. An array's size1 is its elements' size0, and so on. */
static const Expr *element_subcolumn(Context *context, const Expr *array, Str name)
{
    if (name.size == strlen("size1") && str_starts_with(name, STR("size")))
        name = str_format(context->arena, "size%c", name.data[name.size - 1] - 1);
    Field element = { .type = array->type->children[0] };
    const Expr *body = expr_subcolumn(context, expr_column(context, element.id, element.type), name);
    return body ? expr_bind_lambda(context, function_find(STR("arrayMap")), (Fields){ &element, 1 }, body, &array, 1)
                : NULL;
}

const Expr *expr_subcolumn(Context *context, const Expr *value, Str name)
{
    const Type *type = value->type;
    if (type->nullable && str_is(name, "null"))
        return EXPR_CALL_OF(context, "isNull", value);
    if (type_is_open(type))
        return (type->id == TYPE_JSON ? json_subcolumn : dynamic_subcolumn)(context, value, name);
    if (type_is_array_or_map(type) && str_is(name, "size0"))
        return EXPR_CALL_OF(context, "length", value);
    if (type->id == TYPE_STRING && str_is(name, "size"))
        return EXPR_CALL_OF(context, "length", value);
    if (type->id == TYPE_MAP && (str_is(name, "keys") || str_is(name, "values")))
        return EXPR_CALL_OF(context, str_is(name, "keys") ? "mapKeys" : "mapValues", value);
    while (type->id == TYPE_ARRAY)
        type = type->children[0];
    for (u32 i = 0; type->id == TYPE_TUPLE && type->child_names && i < type->child_count; i++)
        if (str_equal(type->child_names[i], name))
            return EXPR_CALL_OF(context, "tupleElement", value, expr_string(context, name));
    return value->type->id == TYPE_ARRAY ? element_subcolumn(context, value, name) : NULL;
}

static const Expr *outer_column(Scope *scope, Names parts, u32 *used)
{
    if (!scope->correlation)
        return NULL;
    const ScopeColumn *column = scope_find_column(scope->outer, parts, used);
    const Expr *value = column ? column_value(scope, column) : outer_column(scope->outer, parts, used);
    return value ? correlate(scope, value) : NULL;
}

/* What the first `*used` parts stand for, or NULL. */
static const Expr *resolve_first_parts(Scope *scope, Names parts, u32 *used)
{
    const Expr *parameter = find_parameter(scope, parts.items[0], NULL);
    const ScopeColumn *column = parameter ? NULL : scope_find_column(scope, parts, used);
    Alias *alias = parameter || (column && *used > 1) ? NULL : find_alias(scope, parts.items[0]);
    if (column && !alias) {
        if (*used == 1)
            scope_check_unambiguous(scope, column);
        return column_value(scope, column);
    }
    *used = 1;
    if (parameter || alias)
        return parameter ? parameter : resolve_alias(scope, alias);
    const Expr *outer = outer_column(scope, parts, used);
    if (outer)
        return outer;
    *used = 1;
    const char *function = bare_function(parts.items[0]);
    return function ? expr_call(scope->context, str_of(function), NULL, 0) : NULL;
}

/* All the parts that are left make one path of a JSON, or of those in an array. */
static Str take_subcolumn_name(Context *context, const Type *type, Names parts, u32 *used)
{
    Str first = parts.items[(*used)++];
    while (type->id == TYPE_ARRAY)
        type = type->children[0];
    if (type->id != TYPE_JSON)
        return first;
    Buffer path = { context->arena };
    buffer_add_str(&path, first);
    while (*used < parts.count) {
        buffer_add_byte(&path, '.');
        buffer_add_str(&path, parts.items[(*used)++]);
    }
    return buffer_finish(&path);
}

static const Expr *resolve_parts(Scope *scope, Names parts)
{
    u32 used;
    const Expr *value = resolve_first_parts(scope, parts, &used);
    Exprs nullable_tuples = { 0 };
    while (value && used < parts.count) {
        const Expr *whole = value;
        value = expr_subcolumn(scope->context, whole, take_subcolumn_name(scope->context, whole->type, parts, &used));
        if (value && type_is_nullable_tuple(whole->type) && value->type->id == TYPE_TUPLE)
            LIST_ADD(scope->analysis->scratch, &nullable_tuples, whole);
    }
    /* A tuple inside one that is NULL holds defaults, but a scalar that is named through both is NULL. */
    for (u32 i = 0; value && type_is_scalar(value->type) && i < nullable_tuples.count; i++)
        value = expr_null_where(scope->context, nullable_tuples.items[i], value);
    return value;
}

/* `j.a.b`, quoted whole, may be a subcolumn. */
static const Expr *resolve_dotted(Scope *scope, Names parts)
{
    Names split = { 0 };
    FOR_EACH (part, parts) {
        for (Str rest = *part; rest.size;)
            LIST_ADD(scope->analysis->scratch, &split, str_copy(scope->context->shared, str_take_until(&rest, '.')));
    }
    u32 used;
    return split.count > parts.count && scope_find_column(scope, split, &used) && used < split.count
               ? resolve_parts(scope, split)
               : NULL;
}

const Expr *resolve_name(Scope *scope, const Node *name)
{
    const Expr *value = resolve_parts(scope, name->parts);
    value = value ? value : resolve_dotted(scope, name->parts);
    value = value ? value : nested_value(scope, name->parts);
    return value ? value : forgive_in_dead_branch(scope, fail_unknown, name);
}

static bool name_reference(Scope *scope, Buffer *out, Names parts)
{
    Str label;
    u32 used = 1;
    if (!find_parameter(scope, parts.items[0], &label)) {
        const ScopeColumn *column = scope_find_column(scope, parts, &used);
        if (!column || used == 1)
            return false;
        label = column_label(scope, column);
    }
    buffer_add_str(out, label);
    for (; used < parts.count; used++)
        buffer_printf(out, ".%s", parts.items[used].data);
    return true;
}

static bool name_by_meaning(void *data, Buffer *out, const Node *node)
{
    Scope *scope = data;
    if (node->kind == NODE_SUBQUERY) {
        buffer_printf(out, "_subquery_%u", ++scope->analysis->named_subqueries);
    } else if (node->kind == NODE_CALL && counts_all_rows(node)) {
        Node without_star = *node;
        without_star.arguments.count = 0;
        print_column_name(out, &without_star, NULL);
    } else if (node->kind == NODE_MATCHER) {
        Names names = resolve_outputs(scope, (Nodes){ &node, 1 }).names;
        FOR_EACH (name, names)
            buffer_printf(out, "%s%.*s", name == names.items ? "" : ", ", STR_ARG(*name));
    } else {
        return node->kind == NODE_NAME && name_reference(scope, out, node->parts);
    }
    return true;
}

Str result_name(Scope *scope, const Node *node)
{
    Buffer name = { scope->analysis->scratch };
    print_column_name(&name, node, &(Namer){ name_by_meaning, scope });
    return str_copy(scope->context->shared, buffer_finish(&name));
}
