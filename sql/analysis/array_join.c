/* The ARRAY JOIN clause. An array with an alias gives a new column; a column without one becomes its own element. */
#include "sql/analysis/scope.h"
#include "sql/functions/arguments.h"
#include "sql/functions/cast.h"

typedef struct {
    Str name;
    const Expr *array;
    ScopeColumn *replaced;
} Unrolled;

typedef LIST(Unrolled) UnrolledList;

/* A Nested column `n` is the arrays `n.a`, `n.b`, ... Returns whether the name is one. */
static bool add_nested(Scope *scope, UnrolledList *list, const Node *node)
{
    Arena *arena = scope->analysis->scratch;
    Str prefix = str_format(arena, "%s.", node->parts.items[node->parts.count - 1].data);
    u32 before = list->count;
    FOR_EACH (column, scope->columns) {
        Field field = (*column)->field;
        if (!str_starts_with(field.name, prefix) || field.type->id != TYPE_ARRAY)
            continue;
        Unrolled unrolled = { field.name, column_value(scope, *column), node->alias.size ? NULL : *column };
        Str member = str_slice(field.name, prefix.size, field.name.size - prefix.size);
        if (node->alias.size)
            unrolled.name = str_format(scope->context->shared, "%s.%.*s", node->alias.data, STR_ARG(member));
        LIST_ADD(arena, list, unrolled);
    }
    return list->count > before;
}

const Expr *nested_value(Scope *scope, Names parts)
{
    Context *context = scope->context;
    UnrolledList list = { 0 };
    if (parts.count > 1 || !add_nested(scope, &list, &(Node){ NODE_NAME, .parts = parts }))
        return NULL;
    size_t prefix_size = parts.items[0].size + 1;
    Exprs names = { 0 }, arguments = { 0 };
    FOR_EACH (member, list) {
        Str name = str_slice(member->name, prefix_size, member->name.size - prefix_size);
        LIST_ADD(context->arena, &names, expr_string(context, name));
    }
    LIST_ADD(context->arena, &arguments, expr_call(context, STR("array"), names.items, names.count));
    FOR_EACH (member, list)
        LIST_ADD(context->arena, &arguments, member->array);
    return expr_call(context, STR("nested"), arguments.items, arguments.count);
}

static void add_matched(Scope *scope, UnrolledList *list, const Node *matcher)
{
    Outputs matched = resolve_outputs(scope, (Nodes){ &matcher, 1 });
    for (u32 i = 0; i < matched.values.count; i++) {
        Unrolled unrolled = { matched.names.items[i], matched.values.items[i] };
        FOR_EACH (column, scope->columns)
            if (expr_equal(column_value(scope, *column), unrolled.array))
                unrolled.replaced = *column;
        if (!unrolled.replaced || matcher->alias.size)
            fail(UNSUPPORTED_METHOD, "A matcher in ARRAY JOIN must stand for plain columns, and have no alias");
        LIST_ADD(scope->analysis->scratch, list, unrolled);
    }
}

static void pad_to_longest(Context *context, UnrolledList list)
{
    Exprs lengths = { 0 };
    FOR_EACH (unrolled, list)
        LIST_ADD(context->arena, &lengths, EXPR_CALL_OF(context, "length", unrolled->array));
    const Expr *longest = expr_call(context, STR("greatest"), lengths.items, lengths.count);
    FOR_EACH (unrolled, list) {
        const Type *type = type_array(context->shared, unrolled->array->type->children[0]);
        unrolled->array =
            EXPR_CALL_OF(context, "arrayResize", expr_cast(context, unrolled->array, type, CAST_SQL), longest);
    }
}

static void add_array(Scope *scope, UnrolledList *list, const Node *node)
{
    u32 used = 0;
    ScopeColumn *column = node->kind == NODE_NAME ? scope_find_column(scope, node->parts, &used) : NULL;
    if (node->kind == NODE_NAME && !column && add_nested(scope, list, node))
        return;
    bool is_column = column && used == node->parts.count;
    Unrolled unrolled = { result_name(scope, node), NULL, is_column && !node->alias.size ? column : NULL };
    unrolled.array = is_column ? column_value(scope, column) : resolve_without_alias(scope, node);
    refuse_aggregates(scope, unrolled.array, "ARRAY JOIN");
    unrolled.array = ready(scope, unrolled.array);
    if (!fields_cover(scope->context, &scope->input->fields, unrolled.array))
        fail(NOT_IMPLEMENTED, "ARRAY JOIN cannot use an outer query's column");
    LIST_ADD(scope->analysis->scratch, list, unrolled);
}

void plan_array_join(Scope *scope, const Join *join)
{
    UnrolledList list = { 0 };
    FOR_EACH (node, join->columns) {
        if ((*node)->kind == NODE_MATCHER)
            add_matched(scope, &list, *node);
        else
            add_array(scope, &list, *node);
    }
    if (!list.count)
        fail(BAD_ARGUMENTS, "ARRAY JOIN needs at least one array");
    bool pads = scope->context->settings->enable_unaligned_array_join;
    FOR_EACH (unrolled, list)
        pads = pads && unrolled->array->type->layout == LAYOUT_ARRAY;
    if (pads)
        pad_to_longest(scope->context, list);
    scope->input = rel_new(scope->context, REL_ARRAY_JOIN, scope->input);
    scope->input->keeps_empty = join->kind == JOIN_LEFT_ARRAY;
    FOR_EACH (unrolled, list) {
        const Expr *element = rel_add_array(scope->context, scope->input, unrolled->name, unrolled->array);
        if (unrolled->replaced)
            unrolled->replaced->field = (Field){ element->column, unrolled->replaced->field.name, element->type };
        else
            scope_make_column(scope, unrolled->name, element);
    }
}
