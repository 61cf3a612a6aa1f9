/* A view in FROM becomes its SELECT, which sees no name of the query around it. */
#include "sql/access/access.h"
#include "sql/analysis/derived.h"
#include "sql/engines/lookup.h"
#include "sql/engines/open.h"
#include "sql/formats/value_text.h"
#include "sql/syntax/print.h"

/* Counted in subqueries, of which each view is one. */
#define DEEPEST_VIEW 64

/* name = value, as the text that a request would give for that parameter. */
static Parameter resolve_argument(Scope *scope, const Node *argument)
{
    Context *context = scope->context;
    Nodes sides = argument->arguments;
    bool is_named = node_is_call(argument, "equals") && sides.count == 2 && node_is_word(sides.items[0]);
    const Expr *value = is_named ? resolve(scope, sides.items[1]) : NULL;
    if (!value || value->kind != EXPR_CONSTANT)
        fail(BAD_ARGUMENTS, "A view's argument is written as name = constant, not as %s",
             node_sql(scope->analysis->scratch, argument).data);
    return (Parameter){ sides.items[0]->parts.items[0],
                        text_of_value(context->shared, context->settings, value->value, 0, TEXT_ESCAPED) };
}

typedef struct {
    Analysis *analysis;
    const Select *select;
    Rel *plan;
} Expansion;

static void expand(void *data)
{
    Expansion *expansion = data;
    expansion->plan = plan_query(expansion->analysis, NULL, expansion->select);
}

static Rel *plan_definition(Scope *scope, const Table *view, Nodes arguments)
{
    Analysis *analysis = scope->analysis;
    Query *query = scope->context->query;
    if (analysis->subquery_depth > DEEPEST_VIEW)
        fail(TOO_DEEP_RECURSION, "The view `%s` reads itself, or lies inside more than %d views and subqueries",
             view->stored.name.data, DEEPEST_VIEW);
    __typeof__(query->parameters) own = { 0 }, outer = query->parameters;
    FOR_EACH (argument, arguments)
        LIST_ADD(scope->context->shared, &own, resolve_argument(scope, *argument));

    Str database = analysis->database;
    analysis->database = view->definition->target.database;
    query->parameters = own;
    Expansion expansion = { analysis, view->definition->select };
    access_run_as_definer(scope->context, view->definition, expand, &expansion);
    query->parameters = outer;
    analysis->database = database;
    return expansion.plan;
}

/* The view keeps the columns that it was created with, even if its tables have since been replaced. */
static Rel *plan_declared_columns(Scope *scope, const Table *view, Rel *rows)
{
    NameMap given = { scope->analysis->scratch };
    FOR_EACH (field, rows->fields)
        name_map_add(&given, field->name, field);
    Fields chosen = { 0 };
    FOR_EACH (field, view->fields) {
        const Field *found = name_map_get(&given, field->name);
        /* A name such as _subquery_1 depends on the query around the view. */
        if (!found && strstr(field->name.data, "_subquery_") && field->id < rows->fields.count)
            found = &rows->fields.items[field->id];
        if (!found)
            fail(UNKNOWN_IDENTIFIER, "The view `%s` has a column `%s`, which its SELECT does not give",
                 view->stored.name.data, field->name.data);
        LIST_ADD(scope->context->shared, &chosen, *found);
    }
    return plan_as_fields(scope->context, rel_pass_on(scope->context, rows, chosen), view->fields);
}

Rel *plan_view(Scope *scope, const TableSource *source, ScopeTable *table)
{
    const Node *call = source->function;
    if (call && is_table_function(call->name))
        return NULL;
    TableName name = call ? (TableName){ .name = call->name } : source->table;
    if (!name.database.size)
        name.database = scope->analysis->database;
    const Table *view = lookup_view(scope->context, name);
    if (!view)
        return NULL;
    access_need(scope->context, PRIVILEGE_SELECT, table_name(view));
    table->name = view->definition->target;
    Rel *rows = plan_definition(scope, view, call ? call->arguments : (Nodes){ 0 });
    return view->fields.count ? plan_declared_columns(scope, view, rows) : rows;
}
