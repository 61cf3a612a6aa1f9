/* FROM: tables, table functions, subqueries and the queries that WITH names. */
#include "sql/access/access.h"
#include "sql/analysis/derived.h"
#include "sql/analysis/explain.h"
#include "sql/analysis/shards.h"
#include "sql/engines/lookup.h"
#include "sql/engines/open.h"
#include "sql/engines/read.h"
#include "sql/functions/arguments.h"
#include "sql/outside/arguments.h"
#include "sql/syntax/print.h"

static Rel *rename_columns(Context *context, Rel *input, Names names)
{
    if (!names.count)
        return input;
    if (names.count != input->fields.count)
        fail(BAD_ARGUMENTS, "%u names are given for %u columns", names.count, input->fields.count);
    Exprs columns = fields_columns(context, input->fields);
    Rel *project = rel_new(context, REL_PROJECT, input);
    for (u32 i = 0; i < names.count; i++)
        rel_add_expr(context, project, str_copy(context->shared, names.items[i]), columns.items[i]);
    return project;
}

/* NULL if WITH has no such name. Each use gets a plan of its own. */
static Rel *plan_named_query(Scope *scope, Str name)
{
    bool is_global = scope->context->settings->enable_global_with_statement;
    for (Scope *owner = scope; owner; owner = is_global ? owner->outer : NULL) {
        NamedQuery *query = name_map_get(&owner->named_queries, name);
        if (query && query->rows)
            return rel_scan(scope->context, query->rows);
        if (!query || query->in_progress)
            continue;
        query->in_progress = true;
        Rel *plan =
            query->recursive ? plan_recursive(owner, query) : plan_query(scope->analysis, owner, query->item->select);
        query->in_progress = false;
        return rename_columns(scope->context, plan, query->item->column_aliases);
    }
    return NULL;
}

static const Node *with_aliases_resolved(Scope *scope, const Node *node)
{
    Context *context = scope->context;
    if (node_is_word(node) && find_alias(scope, node->parts.items[0])) {
        const Expr *value = resolve(scope, node);
        bool is_text = value->kind == EXPR_CONSTANT && type_is_string(value->type) && !vector_is_null(value->value, 0);
        return is_text ? node_string(context->arena, str_copy(context->arena, vector_str(value->value, 0))) : node;
    }
    if (node->kind != NODE_CALL)
        return node;
    Node *copy = arena_copy(context->arena, node, sizeof *node);
    copy->arguments = (Nodes){ 0 };
    FOR_EACH (argument, node->arguments) {
        bool is_key = outside_is_keyed(node) && argument == node->arguments.items;
        LIST_ADD(context->arena, &copy->arguments, is_key ? *argument : with_aliases_resolved(scope, *argument));
    }
    return copy;
}

static TableRows open_function(Scope *scope, const TableSource *source)
{
    const Node *call = source->function;
    Context *context = scope->context;
    if (is_outside_function(call->name))
        return open_outside_function(context, with_aliases_resolved(scope, call), source);
    Exprs arguments = { 0 };
    FOR_EACH (node, call->arguments) {
        bool is_bare_word = node_is_word(*node) && !find_alias(scope, (*node)->parts.items[0]);
        const Expr *argument = is_bare_word ? expr_string(context, (*node)->parts.items[0]) : resolve(scope, *node);
        if (argument->kind != EXPR_CONSTANT)
            fail(BAD_ARGUMENTS, "The arguments of the table function %s must be constants, and %s is not",
                 call->name.data, node_sql(scope->analysis->scratch, *node).data);
        LIST_ADD(context->shared, &arguments, argument);
    }
    return open_table_function(context, call->name, arguments, source);
}

static const Select *subquery_of(const TableSource *source)
{
    const Node *call = source->function;
    if (call && node_is_call(call, "view") && call->arguments.count == 1 &&
        call->arguments.items[0]->kind == NODE_SUBQUERY)
        return call->arguments.items[0]->select;
    return source->subquery;
}

static TableRows read_stand_in(Context *context, const Table *table, const TableSource *source)
{
    /* A projection reads its own table under a name there. */
    if (!database_is_built_in(table->stored.database))
        access_need(context, PRIVILEGE_SELECT, table_name(table));
    return read_stored(context, table, source);
}

static Rel *plan_table(Scope *scope, const TableSource *source, ScopeTable *table)
{
    Context *context = scope->context;
    TableName name = source->table;
    if (!name.database.size)
        name.database = scope->analysis->database;
    const Table *stand_in = scope->analysis->stand_in;
    TableRows read;
    if (source->function)
        read = open_function(scope, source);
    else if (stand_in && table_names_equal(name, table_name(stand_in)))
        read = read_stand_in(context, stand_in, source);
    else
        read = rows_on_shards(scope, name, read_table(context, name, source), source);
    table->name.database = read.database;
    table->hidden_count = read.hidden_count;
    table->is_scanned = true;
    return read.rows;
}

typedef struct {
    Analysis analysis; /* a copy, which a refusal may leave half changed */
    const Select *select;
    Rel *rows;
} Trial;

static void try_planning(void *argument)
{
    Trial *trial = argument;
    trial->rows = plan_query(&trial->analysis, NULL, trial->select);
}

/* viewIfPermitted(SELECT ... ELSE function()) */
static Rel *plan_if_permitted(Scope *scope, const Node *call)
{
    Nodes arguments = call->arguments;
    if (arguments.count != 2 || arguments.items[0]->kind != NODE_SUBQUERY || arguments.items[1]->kind != NODE_CALL)
        fail(BAD_ARGUMENTS, "viewIfPermitted takes a SELECT, then ELSE and a table function");
    Rel *otherwise = plan_visible_columns(scope, &(TableSource){ .function = arguments.items[1] });
    Trial trial = { *scope->analysis, arguments.items[0]->select };
    Error error;
    if (!guard(try_planning, &trial, &error)) {
        if (error.code != ACCESS_DENIED)
            fail_with(&error);
        return otherwise;
    }
    *scope->analysis = trial.analysis;
    bool are_alike = trial.rows->fields.count == otherwise->fields.count;
    for (u32 i = 0; are_alike && i < otherwise->fields.count; i++) {
        const Field *a = &trial.rows->fields.items[i], *b = &otherwise->fields.items[i];
        are_alike = str_equal(a->name, b->name) && type_equal(a->type, b->type);
    }
    if (!are_alike)
        fail(BAD_ARGUMENTS, "The SELECT of viewIfPermitted must have the same columns as the function after ELSE");
    return trial.rows;
}

static Rel *plan_rows(Scope *scope, const TableSource *source, ScopeTable *table)
{
    TableName name = source->table;
    Rel *rows = subquery_of(source) ? plan_query(scope->analysis, scope, subquery_of(source)) : NULL;
    if (!rows && name.name.size && !name.database.size)
        rows = plan_named_query(scope, name.name);
    if (!rows && source->function && node_is_call(source->function, "viewIfPermitted"))
        rows = plan_if_permitted(scope, source->function);
    if (!rows && source->function && node_is_call(source->function, "viewExplain"))
        rows = plan_explain_call(scope->context, source->function);
    if (rows) {
        refuse_table_modifiers(source);
        return rows;
    }
    rows = plan_view(scope, source, table);
    if (rows)
        refuse_table_modifiers(source);
    return plan_table_filter(scope, table, rows ? rows : plan_table(scope, source, table));
}

static Rel *without_hidden(Context *context, Rel *rows, ScopeTable *table)
{
    Fields visible = { rows->fields.items, rows->fields.count - table->hidden_count };
    table->hidden_count = 0;
    return visible.count == rows->fields.count ? rows : rel_pass_on(context, rows, visible);
}

Rel *plan_source(Scope *scope, const TableSource *source, ScopeTable *table)
{
    *table = (ScopeTable){ source->alias, source->table };
    Rel *rows = plan_rows(scope, source, table);
    if (source->column_aliases.count)
        rows = rename_columns(scope->context, without_hidden(scope->context, rows, table), source->column_aliases);
    table->fields = rows->fields;
    analysis_expand(scope->analysis, rows->fields.count, 0);
    return rows;
}

Rel *plan_visible_columns(Scope *scope, const TableSource *source)
{
    ScopeTable table;
    return without_hidden(scope->context, plan_source(scope, source, &table), &table);
}

static void require_alias(const Scope *scope, const TableSource *source)
{
    if (scope->context->settings->joined_subquery_requires_alias && !source->alias.size &&
        (source->subquery || source->function))
        fail(ALIAS_REQUIRED, "A joined %s needs an alias, unless joined_subquery_requires_alias = 0",
             source->subquery ? "subquery" : "table function");
}

void plan_from(Scope *scope, const Select *select)
{
    static const TableSource one_row = { { { "system", 6 }, { "one", 3 } } };
    ScopeTable table;
    scope->input = plan_source(scope, select->from ? select->from : &one_row, &table);
    scope_add_table(scope, table);
    scope->remote = table.is_scanned ? remote_beneath(scope->input) : NULL;
    if (select->prewhere && (!select->from || !table.is_scanned))
        fail(ILLEGAL_PREWHERE, "PREWHERE needs a table to read; use WHERE");
    FOR_EACH (join, select->joins) {
        analysis_expand(scope->analysis, scope->input->fields.count, 0);
        bool joins_arrays = join->kind == JOIN_ARRAY || join->kind == JOIN_LEFT_ARRAY;
        if (!joins_arrays && join->kind != JOIN_PASTE) {
            if (join == select->joins.items && select->from)
                require_alias(scope, select->from);
            require_alias(scope, &join->source);
        }
        (joins_arrays ? plan_array_join : plan_table_join)(scope, join);
        scope_forget_aliases(scope);
    }
}
