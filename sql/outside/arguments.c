#include "sql/outside/arguments.h"

#include "sql/access/access.h"
#include "sql/analysis/analyze.h"
#include "sql/functions/cast.h"
#include "sql/outside/collection.h"
#include "sql/outside/web/http.h"
#include "sql/syntax/print.h"
#include "sql/syntax/secrets.h"

/* The first spelling of the key among `keys`, or nothing. */
static Str find_key(const char *keys, Str key)
{
    for (Str rest = str_of(keys ? keys : ""); rest.size;) {
        Str spellings = str_take_until(&rest, ' ');
        Str first = str_take_until(&(Str){ spellings.data, spellings.size }, '|');
        while (spellings.size)
            if (str_equal(str_take_until(&spellings, '|'), key))
                return first;
    }
    return (Str){ 0 };
}

static Str known_key(const Signature *signature, Str key)
{
    Str found = find_key(signature->positional, key);
    found = found.size ? found : find_key(signature->named, key);
    if (!found.size && !signature->takes_any_key)
        fail(BAD_ARGUMENTS, "%s has no argument `%.*s`", signature->callee, STR_ARG(key));
    return found.size ? found : key;
}

static OutsideArgument *find_argument(OutsideArguments arguments, Str key)
{
    FOR_EACH (argument, arguments)
        if (str_equal(argument->key, key))
            return argument;
    return NULL;
}

bool outside_is_keyed(const Node *argument)
{
    return node_is_call(argument, "equals") && argument->arguments.count == 2 &&
           node_is_word(argument->arguments.items[0]);
}

static OutsideArguments written_arguments(Context *context, const Signature *signature, Nodes nodes, Str positions)
{
    OutsideArguments arguments = { 0 };
    FOR_EACH (node, nodes) {
        OutsideArgument argument = { .value = *node };
        if (outside_is_keyed(*node)) {
            argument.key = known_key(signature, (*node)->arguments.items[0]->parts.items[0]);
            argument.value = (*node)->arguments.items[1];
        } else if (node_is_call(*node, "headers")) {
            argument.key = known_key(signature, (*node)->name);
        } else if (positions.size) {
            Str spellings = str_take_until(&positions, ' ');
            argument.key = str_take_until(&spellings, '|');
        } else if (positions.data) {
            fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s has too many arguments. They are: %s", signature->callee,
                 signature->positional);
        } else {
            fail(BAD_ARGUMENTS, "After a named collection, %s takes only arguments such as key = 'value'",
                 signature->callee);
        }
        if (find_argument(arguments, argument.key))
            fail(BAD_ARGUMENTS, "%s is given `%.*s` twice", signature->callee, STR_ARG(argument.key));
        LIST_ADD(context->arena, &arguments, argument);
    }
    return arguments;
}

static bool keeps_address(Context *context, const OutsideArgument *stored, const OutsideArgument *override)
{
    if (!stored)
        return false;
    Str before = outside_value(context, stored->value);
    Str after = outside_value(context, override->value);
    return str_equal(before, after) || (url_origin(before).size && str_equal(url_origin(before), url_origin(after)));
}

static void check_addresses(Context *context, const Signature *signature, Str name, OutsideArguments stored,
                            OutsideArguments overrides)
{
    bool keeps_secret = false;
    FOR_EACH (argument, stored)
        keeps_secret |= secrets_name_one(argument->key) && !find_argument(overrides, argument->key);
    FOR_EACH (override, overrides) {
        if (keeps_secret && find_key(signature->addressing, override->key).size &&
            !keeps_address(context, find_argument(stored, override->key), override))
            fail(BAD_ARGUMENTS,
                 "`%.*s` cannot be overridden in this way: the secrets of the named collection `%.*s` go only to the "
                 "host that it names",
                 STR_ARG(override->key), STR_ARG(name));
    }
}

static OutsideArguments with_collection(Context *context, const Signature *signature, Str name,
                                        OutsideArguments overrides)
{
    CollectionEntries entries = collection_need(context, name);
    OutsideArguments stored = { 0 };
    FOR_EACH (entry, entries) {
        Str key = known_key(signature, entry->key);
        if (entry->overriding == NOT_OVERRIDABLE && find_argument(overrides, key))
            fail(BAD_ARGUMENTS, "`%.*s` is NOT OVERRIDABLE in the named collection `%.*s`", STR_ARG(key),
                 STR_ARG(name));
        LIST_ADD(context->arena, &stored, (OutsideArgument){ key, node_string(context->arena, entry->value) });
    }
    check_addresses(context, signature, name, stored, overrides);
    FOR_EACH (argument, stored)
        if (!find_argument(overrides, argument->key))
            LIST_ADD(context->arena, &overrides, *argument);
    return overrides;
}

OutsideArguments outside_arguments(Context *context, const Signature *signature, const Node *call, Caller caller)
{
    Nodes nodes = call->arguments;
    bool has_collection = nodes.count && node_is_word(nodes.items[0]);
    if (caller == CALLED_BY_USER)
        access_need(context, signature->privilege, EVERYTHING);
    if (caller == CALLED_BY_USER && has_collection)
        access_need(context, PRIVILEGE_NAMED_COLLECTION, EVERYTHING);
    if (!has_collection)
        return written_arguments(context, signature, nodes, str_of(signature->positional));
    Nodes overrides = { nodes.items + 1, nodes.count - 1 };
    OutsideArguments written = written_arguments(context, signature, overrides, (Str){ 0 });
    /* An address must be the same when it is used as when it was checked. */
    FOR_EACH (argument, written)
        if (find_key(signature->addressing, argument->key).size)
            argument->value = node_string(context->arena, outside_value(context, argument->value));
    return with_collection(context, signature, nodes.items[0]->parts.items[0], written);
}

const Node *outside_find(OutsideArguments arguments, const char *key)
{
    const OutsideArgument *argument = find_argument(arguments, str_of(key));
    return argument ? argument->value : NULL;
}

Str outside_value(Context *context, const Node *value)
{
    if (node_is_literal(value, LITERAL_STRING))
        return str_copy(context->shared, value->literal.string);
    if (value->kind == NODE_NAME)
        return str_copy(context->shared, node_is_word(value) ? value->parts.items[0] : node_sql(context->arena, value));
    const Expr *text = EXPR_CALL_OF(context, "toString", expr_constant(context, analyze_constant(context, value)));
    if (text->kind != EXPR_CONSTANT || vector_is_null(text->value, 0))
        fail(BAD_ARGUMENTS, "An argument is NULL, where a string or a number is needed");
    return str_copy(context->shared, vector_str(text->value, 0));
}

Str outside_text(Context *context, OutsideArguments arguments, const char *key)
{
    const Node *value = outside_find(arguments, key);
    return value ? outside_value(context, value) : (Str){ 0 };
}

Str outside_need(Context *context, OutsideArguments arguments, const char *key)
{
    if (!outside_find(arguments, key))
        fail(BAD_ARGUMENTS, "The argument `%s` is missing", key);
    return outside_text(context, arguments, key);
}
