/* Lists of expressions, where `*`, COLUMNS() and untuple() stand for several. */
#include "sql/analysis/scope.h"
#include "sql/functions/text/regex.h"

typedef struct {
    Str name; /* what patterns, EXCEPT and REPLACE see */
    Str label;
    const Expr *value;
} Match;

typedef LIST(Match) Matches;

bool is_expansion(const Node *node)
{
    return node->kind == NODE_MATCHER || node_is_call(node, "untuple");
}

static Str element_name(Context *context, const Type *tuple, u32 index)
{
    return tuple->child_names ? tuple->child_names[index] : str_format(context->shared, "%u", index + 1);
}

/* The elements are labelled `prefix`.name. */
static Matches match_elements(Scope *scope, const Expr *tuple, Str prefix)
{
    Context *context = scope->context;
    Matches matches = { 0 };
    if (tuple->type->id != TYPE_TUPLE)
        fail(UNSUPPORTED_METHOD, "%s is %s, and only a Tuple has elements to list", prefix.data,
             type_name(scope->analysis->scratch, tuple->type));
    for (u32 i = 0; i < tuple->type->child_count; i++) {
        Str name = element_name(context, tuple->type, i);
        const Expr *value = EXPR_CALL_OF(context, "tupleElement", tuple, integer_constant(context, TYPE_UINT32, i + 1));
        Str label = str_format(context->shared, "%s.%.*s", prefix.data, STR_ARG(name));
        LIST_ADD(scope->analysis->scratch, &matches, (Match){ name, label, value });
    }
    return matches;
}

static Matches match_untuple(Scope *scope, const Node *call)
{
    if (call->arguments.count != 1)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "untuple takes one tuple");
    const Node *tuple = call->arguments.items[0];
    Str name = call->alias.size ? call->alias : result_name(scope, tuple);
    Matches matches = match_elements(scope, resolve(scope, tuple), name);
    FOR_EACH (match, matches)
        if (!call->alias.size)
            match->label =
                str_format(scope->context->shared, "tupleElement(%s, '%.*s')", name.data, STR_ARG(match->name));
    return matches;
}

static Matches match_columns(Scope *scope, ScopeColumns columns)
{
    Matches matches = { 0 };
    FOR_EACH (column, columns) {
        Match match = { (*column)->field.name, column_label(scope, *column), column_value(scope, *column) };
        LIST_ADD(scope->analysis->scratch, &matches, match);
    }
    return matches;
}

/* `*`, `table.*`, `nested.*` or `tuple.*`. */
static Matches match_all(Scope *scope, Names parts)
{
    if (!parts.count)
        return match_columns(scope, scope->starred);
    FOR_EACH (table, scope->tables)
        if (table_is_named(table, parts.items, parts.count))
            return match_columns(scope,
                                 (ScopeColumns){ table->columns.items, table->columns.count - table->hidden_count });
    Node name = { NODE_NAME, .parts = parts };
    const Expr *whole = resolve(scope, &name);
    Str title = result_name(scope, &name);
    Str prefix = str_format(scope->analysis->scratch, "%s.", title.data);
    ScopeColumns nested = { 0 };
    FOR_EACH (column, scope->starred)
        if (str_starts_with((*column)->field.name, prefix))
            LIST_ADD(scope->analysis->scratch, &nested, *column);
    if (nested.count && whole->type->id == TYPE_ARRAY)
        return match_columns(scope, nested);
    return match_elements(scope, whole, title);
}

static bool is_pattern(Nodes items)
{
    return items.count == 1 && node_is_literal(items.items[0], LITERAL_STRING);
}

static void keep_by_pattern(Scope *scope, Matches *matches, const Node *pattern, bool wanted)
{
    Regex *regex = regex_compile(scope->analysis->scratch, pattern->literal.string);
    u32 kept = 0;
    FOR_EACH (match, *matches)
        if (regex_search(regex, match->name, 0, &(Str){ 0 }, 1) == wanted)
            matches->items[kept++] = *match;
    matches->count = kept;
}

/* COLUMNS(a, t.b) */
static Matches match_listed(Scope *scope, Nodes names)
{
    Matches matches = { 0 };
    FOR_EACH (node, names) {
        if ((*node)->kind != NODE_NAME)
            fail(SYNTAX_ERROR, "COLUMNS takes one pattern in quotes, or the names of columns");
        Match match = { (*node)->parts.items[(*node)->parts.count - 1], result_name(scope, *node),
                        resolve(scope, *node) };
        LIST_ADD(scope->analysis->scratch, &matches, match);
    }
    return matches;
}

/* `function` is a lambda, or a call that lacks its argument. */
static void apply_to(Scope *scope, Match *match, const Node *function)
{
    Arena *arena = scope->analysis->scratch;
    Node *call = arena_copy(arena, function, sizeof *function);
    const Node *argument = node_word(arena, STR("")), *body = call;
    Names parameter = argument->parts;
    if (function->kind == NODE_LAMBDA) {
        parameter = function->parts;
        body = function->arguments.items[0];
    } else {
        call->arguments = (Nodes){ &argument, 1 };
    }
    Match before = *match;
    Parameters parameters = { scope->parameters, parameter, &before.value, &before.label };
    scope->parameters = &parameters;
    match->value = resolve(scope, body);
    match->label = result_name(scope, body);
    scope->parameters = parameters.outer;
    analysis_expand(scope->analysis, match->label.size / 16, 0);
}

static void drop_or_replace(Scope *scope, Matches *matches, const Transformer *transformer, const Node *item)
{
    bool replaces = transformer->kind == TRANSFORM_REPLACE, found = false;
    if (!replaces && !node_is_word(item))
        fail(SYNTAX_ERROR, "EXCEPT takes one pattern in quotes, or the names of columns");
    Str name = replaces ? item->alias : item->parts.items[0];
    u32 kept = 0;
    FOR_EACH (match, *matches) {
        bool is_named = str_equal(match->name, name);
        found |= is_named;
        if (is_named && replaces)
            *match = (Match){ name, name, resolve_without_alias(scope, item) };
        if (!is_named || replaces)
            matches->items[kept++] = *match;
    }
    matches->count = kept;
    if (!found && transformer->strict)
        fail(BAD_ARGUMENTS, "STRICT needs a column `%s`, and there is none", name.data);
}

static void transform(Scope *scope, Matches *matches, const Transformer *transformer)
{
    analysis_expand(scope->analysis, (u64)matches->count * transformer->items.count / 16, 0);
    if (transformer->kind == TRANSFORM_APPLY) {
        FOR_EACH (match, *matches)
            apply_to(scope, match, transformer->items.items[0]);
    } else if (transformer->kind == TRANSFORM_EXCEPT && is_pattern(transformer->items)) {
        keep_by_pattern(scope, matches, transformer->items.items[0], false);
    } else {
        FOR_EACH (item, transformer->items)
            drop_or_replace(scope, matches, transformer, *item);
    }
}

static Matches expand(Scope *scope, const Node *node)
{
    if (node->kind != NODE_MATCHER)
        return match_untuple(scope, node);
    bool lists_names = node->name.size && !is_pattern(node->arguments);
    Matches matches = lists_names ? match_listed(scope, node->arguments) : match_all(scope, node->parts);
    analysis_expand(scope->analysis, matches.count, 0);
    if (is_pattern(node->arguments))
        keep_by_pattern(scope, &matches, node->arguments.items[0], true);
    u32 depth = scope->analysis->depth;
    FOR_EACH (transformer, node->transformers) {
        transform(scope, &matches, transformer);
        scope->analysis->depth += transformer->items.items[0]->depth;
    }
    scope->analysis->depth = depth;
    return matches;
}

static Outputs resolve_items(Scope *scope, Nodes nodes, bool needs_names)
{
    Arena *arena = scope->context->shared;
    Outputs outputs = { 0 };
    FOR_EACH (node, nodes) {
        Match one;
        Matches matches = { &one, 1 };
        if (is_expansion(*node)) {
            matches = expand(scope, *node);
        } else {
            one.value = resolve(scope, *node);
            one.label = needs_names ? result_name(scope, *node) : (Str){ 0 };
        }
        FOR_EACH (match, matches) {
            LIST_ADD(arena, &outputs.values, match->value);
            if (needs_names)
                LIST_ADD(arena, &outputs.names, match->label);
        }
    }
    return outputs;
}

Exprs resolve_list(Scope *scope, Nodes nodes)
{
    return resolve_items(scope, nodes, false).values;
}

Outputs resolve_outputs(Scope *scope, Nodes nodes)
{
    return resolve_items(scope, nodes, true);
}
