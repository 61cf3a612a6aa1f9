/* Lambdas: passed to a function, or named and called. */
#include "sql/analysis/scope.h"
#include "sql/functions/function.h"

const Expr *find_parameter(const Scope *scope, Str name, Str *label)
{
    for (const Parameters *level = scope->parameters; level; level = level->outer) {
        for (u32 i = 0; i < level->names.count; i++) {
            if (!str_equal(level->names.items[i], name))
                continue;
            if (label)
                *label = level->labels ? level->labels[i] : name;
            return level->values[i];
        }
    }
    return NULL;
}

const Node *find_lambda(Scope *scope, Str name)
{
    for (; scope; scope = scope->outer) {
        const Alias *alias = name_map_get(&scope->aliases, name);
        if (alias && alias->node->kind == NODE_LAMBDA)
            return alias->node;
    }
    return NULL;
}

static const Expr *resolve_body(Scope *scope, const Node *lambda, const Parameters *outer, const Expr *const *values)
{
    const Parameters *before = scope->parameters;
    Parameters parameters = { outer, lambda->parts, values };
    scope->parameters = &parameters;
    const Expr *body = resolve(scope, lambda->arguments.items[0]);
    scope->parameters = before;
    return body;
}

const Expr *apply_lambda(Scope *scope, Str name, const Node *lambda, Nodes arguments)
{
    Analysis *analysis = scope->analysis;
    Analysis before = *analysis;
    analysis->deepest = analysis->depth;
    Exprs values = resolve_list(scope, arguments);
    if (values.count != lambda->parts.count)
        fail(BAD_ARGUMENTS, "%s takes %u arguments, not %u", name.data, lambda->parts.count, values.count);
    /* The arguments end up below the body. */
    analysis->depth = analysis->deepest;
    FOR_EACH (outer, analysis->applying)
        if (str_equal(*outer, name))
            fail(UNSUPPORTED_METHOD, "%s calls itself, which a function cannot do", name.data);
    LIST_ADD(analysis->scratch, &analysis->applying, name);
    const Expr *body = resolve_body(scope, lambda, NULL, values.items);
    analysis->applying.count--;
    analysis->depth = before.depth;
    analysis->deepest = MAX(analysis->deepest, before.deepest);
    return body;
}

/* (a, b) -> name(a, b) */
static const Node *lambda_of_function(Arena *arena, Str name, u32 count)
{
    Node *call = node_call(arena, name, NULL, 0);
    Node *lambda = ARENA_NEW(arena, Node, NODE_LAMBDA);
    LIST_ADD(arena, &lambda->arguments, call);
    for (u32 i = 0; i < count; i++) {
        LIST_ADD(arena, &lambda->parts, str_format(arena, "x%u", i));
        LIST_ADD(arena, &call->arguments, node_word(arena, lambda->parts.items[i]));
    }
    return lambda;
}

/* Whether a word can only mean a function, as in arrayMap(negate, a). */
static bool names_function(Scope *scope, const Node *word)
{
    Str name = word->parts.items[0];
    u32 used;
    for (const Scope *each = scope; each; each = each->outer)
        if (scope_find_column(each, word->parts, &used) || name_map_get(&each->aliases, name))
            return false;
    return !find_parameter(scope, name, NULL) && function_find(name);
}

const Expr *resolve_higher_order(Scope *scope, const Function *function, const Node *call)
{
    Context *context = scope->context;
    if (!call->arguments.count)
        return NULL;
    const Node *first = call->arguments.items[0];
    bool may_name = node_is_word(first) && function->lambda_parameters;
    const Node *lambda = first->kind == NODE_LAMBDA ? first
                         : may_name                 ? find_lambda(scope, first->parts.items[0])
                                                    : NULL;
    if (!lambda && !(may_name && call->arguments.count > 1 && names_function(scope, first)))
        return NULL;
    if (!function->lambda_parameters)
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "%s does not take a lambda", call->name.data);

    Exprs arguments = resolve_list(scope, (Nodes){ call->arguments.items + 1, call->arguments.count - 1 });
    if (!arguments.count)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s needs an argument after its lambda", call->name.data);
    Types types = function->lambda_parameters(context, arguments.items, arguments.count);
    if (!lambda)
        lambda = lambda_of_function(scope->analysis->scratch, first->parts.items[0], types.count);
    /* Several parameters may stand for the fields of one array's tuples. */
    if (types.count == 1 && lambda->parts.count > 1 && types.items[0]->id == TYPE_TUPLE && !types.items[0]->nullable)
        types = (Types){ (const Type **)types.items[0]->children, types.items[0]->child_count };
    if (types.count != lambda->parts.count)
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "%s needs a lambda of %u parameters here, not of %u", call->name.data,
             types.count, lambda->parts.count);
    Fields parameters = { 0 };
    /* Ids count down from the top, since those of a table's own expressions are positions and not the query's. */
    for (u32 i = 0; i < types.count; i++) {
        ColumnId id = UINT32_MAX - scope->analysis->lambda_parameters++;
        LIST_ADD(context->shared, &parameters, (Field){ id, lambda->parts.items[i], types.items[i] });
    }
    const Expr *body = resolve_body(scope, lambda, scope->parameters, fields_columns(context, parameters).items);
    return expr_bind_lambda(context, function, parameters, body, arguments.items, arguments.count);
}
