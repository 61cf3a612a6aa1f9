#include "sql/statements/dictionary.h"

#include "sql/access/access.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/keyed/dictionary.h"
#include "sql/engines/keyed/keyed.h"
#include "sql/engines/lookup.h"
#include "sql/engines/words.h"
#include "sql/host.h"
#include "sql/statements/defaults.h"
#include "sql/statements/definition.h"
#include "sql/syntax/print.h"
#include "sql/syntax/walk.h"

/* DB currentDatabase() must mean the same in every session. */
static DictionaryClause fix_options(Context *context, DictionaryClause written)
{
    DictionaryClause fixed = { written.name, written.is_bare };
    FOR_EACH (option, written.options) {
        /* A source on this server is read with its definer's rights, so a password serves nothing, and is not kept. */
        bool is_dropped = str_is(option->name, "PASSWORD") && !str_is(written.name, "POSTGRESQL");
        const Node *value = is_dropped ? node_string(context->arena, STR("[HIDDEN]")) : option->value;
        bool is_computed = value->kind != NODE_LITERAL && value->kind != NODE_NAME;
        if (is_computed && !word_is_among(option->name, "HOST PORT")) {
            const Vector *text = analyze_constant(context, node_call(context->arena, STR("toString"), &value, 1));
            value = node_string(context->arena, str_copy(context->arena, vector_str(text, 0)));
        }
        LIST_ADD(context->arena, &fixed.options, (DictionaryOption){ option->name, value });
    }
    return fixed;
}

Str dictionary_write_definition(Context *context, const Create *create)
{
    DictionaryDefinition dictionary = *create->dictionary;
    dictionary.source = fix_options(context, dictionary.source);
    Statement definition = { .kind = STATEMENT_CREATE_DICTIONARY, .target.name = STR("_") };
    definition.create = (Create){ .columns = definition_complete_columns(context, create->columns, (Fields){ 0 }),
                                  .comment = create->comment,
                                  .dictionary = &dictionary };
    access_settle_definer(context, &definition.create, create);
    return definition_text(context, &definition);
}

void dictionary_check(Context *context, const Table *table)
{
    Dictionary dictionary = dictionary_of(table);
    dictionary_check_source(context, table);
    Settings settings = default_settings;
    settings_apply(&settings, table->definition->create.dictionary->settings);
    FOR_EACH (field, table->fields) {
        const Expr *fallback = default_of_column(context, table, field->id);
        if (fallback && fallback->kind != EXPR_CONSTANT)
            fail(BAD_ARGUMENTS, "The DEFAULT of `%s` is not a constant", field->name.data);
        if (!(table->columns[field->id].definition->traits & TRAIT_HIERARCHICAL))
            continue;
        if (field->id != dictionary.parent || !dictionary.has_simple_key || dictionary.has_range ||
            !type_is_integer(field->type) || !type_is_native_number(field->type))
            fail(BAD_ARGUMENTS, "One integer attribute may be HIERARCHICAL, if the key is one UInt64 with no range");
    }
}

static const Node *name_literal(Context *context, TableName name)
{
    Buffer text = { context->shared };
    print_name(&text, name.database);
    buffer_add_byte(&text, '.');
    print_name(&text, name.name);
    return node_string(context->shared, buffer_finish(&text));
}

void dictionary_qualify_call(void *data, const Node *node)
{
    Context *context = data;
    if (node->kind != NODE_CALL || !node->arguments.count || !keyed_function_names_table(node->name))
        return;
    const Node *written = node->arguments.items[0];
    TableName name = { 0 };
    if (node_is_literal(written, LITERAL_STRING))
        name = keyed_parse_name(context, written->literal.string);
    else if (node_is_word(written) && lookup_has_table(context, (TableName){ .name = written->parts.items[0] }))
        name.name = written->parts.items[0];
    if (!name.name.size || name.database.size || written->alias.size)
        return;
    node->arguments.items[0] = name_literal(context, lookup_existing(context, name));
}

typedef struct {
    Context *context;
    TableName (*follow)(const void *data, TableName name);
    const void *data;
} CallFollower;

static void follow_call(void *data, const Node *node)
{
    const CallFollower *follower = data;
    if (node->kind != NODE_CALL || !node->arguments.count || !keyed_function_names_table(node->name))
        return;
    const Node *written = node->arguments.items[0];
    if (!node_is_literal(written, LITERAL_STRING) || written->alias.size)
        return;
    TableName name = keyed_parse_name(follower->context, written->literal.string);
    TableName followed = name.database.size ? follower->follow(follower->data, name) : name;
    if (!table_names_equal(followed, name))
        node->arguments.items[0] = name_literal(follower->context, followed);
}

static void set_source_table(Arena *arena, DictionaryClause *source, TableName name)
{
    DictionaryClause changed = { source->name, source->is_bare };
    LIST_ADD(arena, &changed.options, (DictionaryOption){ STR("DB"), node_string(arena, name.database) });
    LIST_ADD(arena, &changed.options, (DictionaryOption){ STR("TABLE"), node_string(arena, name.name) });
    FOR_EACH (option, source->options)
        if (!word_is_among(option->name, "DB DATABASE TABLE"))
            LIST_ADD(arena, &changed.options, *option);
    *source = changed;
}

void dictionary_follow_names(Context *context, const Table *table, Statement *definition, Str new_database,
                             TableName follow(const void *data, TableName name), const void *data)
{
    Visitor visitor = { follow_call, .data = &(CallFollower){ context, follow, data } };
    walk_create(&visitor, &definition->create);
    if (definition->select)
        walk_select(&visitor, definition->select);
    TableName source = definition->create.dictionary ? dictionary_source_table(context, table) : (TableName){ 0 };
    if (!source.name.size)
        return;
    /* A source without a database is in the dictionary's own. */
    Table moved = *table;
    moved.stored.database = new_database;
    if (!table_names_equal(dictionary_source_table(context, &moved), follow(data, source)))
        set_source_table(context->shared, (DictionaryClause *)&definition->create.dictionary->source,
                         follow(data, source));
}

static void refuse_lookup(void *unused, const Node *node)
{
    if (node->kind == NODE_CALL && keyed_function_names_table(node->name))
        fail(NOT_IMPLEMENTED, "A TTL, or the default of a column that has one, cannot call %s", node->name.data);
}

void refuse_lookups_in_ttl(const Table *table)
{
    const Create *create = &table->definition->create;
    walk_create(&(Visitor){ refuse_lookup }, &(Create){ .storage.ttl = create->storage.ttl });
    FOR_EACH (column, create->columns)
        if (column->ttl)
            walk_node(&(Visitor){ refuse_lookup }, column->default_value);
}

void refuse_if_needed(Context *context, TableName name, bool is_going(const void *data, TableName name),
                      const void *data)
{
    if (!context->settings->check_table_dependencies)
        return;
    CatalogTables dependents = catalog_list_dependents(context->host->catalog(context), context->arena,
                                                       (CatalogName){ name.database, name.name });
    FOR_EACH (dependent, dependents) {
        bool goes = (!name.name.size && str_equal(dependent->database, name.database)) ||
                    (is_going && is_going(data, (TableName){ dependent->database, dependent->name }));
        if (!goes && str_equal(dependent->source.database, name.database) &&
            !str_starts_with(dependent->definition, STR("CREATE MATERIALIZED VIEW ")))
            fail(HAVE_DEPENDENT_OBJECTS, "`%s`.`%s` reads `%s`, so that must stay, unless check_table_dependencies = 0",
                 dependent->database.data, dependent->name.data, dependent->source.name.data);
    }
}
