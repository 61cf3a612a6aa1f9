#include "sql/statements/alter/redefine.h"

#include "sql/access/access.h"
#include "sql/analysis/analyze.h"
#include "sql/statements/definition.h"
#include "sql/statements/materialized.h"

static Constraint *find_constraint(const Redefinition *change, Str name)
{
    FOR_EACH (constraint, change->definition->create.constraints)
        if (str_equal(constraint->name, name))
            return constraint;
    return NULL;
}

/* NULL if there is none, and the command says IF EXISTS. */
static Constraint *need_constraint(const Redefinition *change)
{
    Constraint *constraint = find_constraint(change, change->command->name);
    if (!constraint && !change->command->optional)
        fail(BAD_ARGUMENTS, "The table has no constraint `%s`", change->command->name.data);
    return constraint;
}

static void add_constraint(Redefinition *change)
{
    const AlterCommand *command = change->command;
    Constraint *replaced = command->name.size ? need_constraint(change) : NULL;
    if (replaced)
        *replaced = command->constraint;
    if (!command->name.size && (!command->optional || !find_constraint(change, command->constraint.name)))
        LIST_ADD(change->context->shared, &change->definition->create.constraints, command->constraint);
}

static void drop_constraint(Redefinition *change)
{
    Create *create = &change->definition->create;
    Constraint *constraint = need_constraint(change);
    if (constraint)
        REMOVE_ELEMENT(&create->constraints, constraint);
}

static void modify_sample_by(Redefinition *change)
{
    EngineClauses *storage = &change->definition->create.storage;
    if (!change->command->value && !storage->sample_by)
        fail(BAD_ARGUMENTS, "The table has no SAMPLE BY to remove");
    storage->sample_by = change->command->value;
}

static void modify_order_by(Redefinition *change)
{
    EngineClauses *storage = &change->definition->create.storage;
    if (!storage->primary_key)
        storage->primary_key = storage->order_by;
    storage->order_by = change->command->value;
}

/* Whether it is the same in all the rows that the table had. */
static bool reads_only_new_columns(const Redefinition *change, const Table *table, const Expr *expr)
{
    Exprs columns = expr_columns(change->context, expr);
    FOR_EACH (read, columns) {
        const TableColumn *column = &table->columns[(*read)->column];
        if (table_find_column_id(change->first, column->id) != NO_COLUMN || column->definition->default_value ||
            !column->missing.size)
            return false;
    }
    return true;
}

static void check_parts_stay_sorted(const Redefinition *change, const Table *table)
{
    const TableKey *old = &change->table->sorting_key;
    const TableKey *key = &table->sorting_key;
    for (u32 i = 0, kept = 0; i < key->exprs.count; i++) {
        if (kept < old->exprs.count && str_equal(old->names[kept], key->names[i]))
            kept++;
        else if (!reads_only_new_columns(change, table, key->exprs.items[i]))
            fail(BAD_ARGUMENTS,
                 "The sorting key can gain only columns that the same ALTER adds, without a default, and %s is not one",
                 key->names[i].data);
    }
}

static void modify_ttl(Redefinition *change)
{
    EngineClauses *storage = &change->definition->create.storage;
    if (!change->command->ttl.count && !storage->ttl.count)
        fail(BAD_ARGUMENTS, "The table has no TTL to remove");
    storage->ttl = change->command->ttl;
}

static void modify_settings(Redefinition *change)
{
    SettingChanges *settings = &change->definition->create.storage.settings;
    FOR_EACH (wanted, change->command->settings) {
        if (str_is(wanted->name, "index_granularity"))
            fail(READONLY_SETTING, "The setting index_granularity stays as the table was created");
        SettingChanges changed = { 0 };
        bool is_set = wanted->to_default;
        FOR_EACH (setting, *settings) {
            bool is_wanted = str_equal(setting->name, wanted->name);
            if (!is_wanted || !wanted->to_default)
                LIST_ADD(change->context->shared, &changed, is_wanted ? *wanted : *setting);
            is_set |= is_wanted;
        }
        if (!is_set)
            LIST_ADD(change->context->shared, &changed, *wanted);
        *settings = changed;
    }
}

static void modify_comment(Redefinition *change)
{
    change->definition->create.comment = change->command->text;
}

static void modify_query(Redefinition *change)
{
    Context *context = change->context;
    Statement *definition = change->definition;
    if (!definition->create.materialized)
        fail(NOT_IMPLEMENTED, "MODIFY QUERY applies only to a materialized view");
    if (change->table->stored.is_replicated)
        fail(NOT_IMPLEMENTED, "MODIFY QUERY does not apply to a view with a Replicated engine. Give it a TO table");
    definition->select = definition_select(context, change->command->select, true);
    if (definition->create.to.name.size)
        definition->create.columns =
            definition_view_columns(context, analyze_view(context, definition->select, (Str){ 0 })->fields);
}

static void (*const commands[FIRST_ROW_COMMAND])(Redefinition *) = {
    [ALTER_ADD_COLUMN] = redefine_add_column,
    [ALTER_DROP_COLUMN] = redefine_drop_column,
    [ALTER_MODIFY_COLUMN] = redefine_modify_column,
    [ALTER_REMOVE_PROPERTY] = redefine_remove_property,
    [ALTER_RENAME_COLUMN] = redefine_rename_column,
    [ALTER_COMMENT_COLUMN] = redefine_comment_column,
    [ALTER_ADD_CONSTRAINT] = add_constraint,
    [ALTER_DROP_CONSTRAINT] = drop_constraint,
    [ALTER_ADD_INDEX] = redefine_add_index,
    [ALTER_DROP_INDEX] = redefine_drop_index,
    [ALTER_ADD_PROJECTION] = redefine_add_projection,
    [ALTER_DROP_PROJECTION] = redefine_drop_projection,
    [ALTER_MODIFY_SAMPLE_BY] = modify_sample_by,
    [ALTER_MODIFY_ORDER_BY] = modify_order_by,
    [ALTER_MODIFY_TTL] = modify_ttl,
    [ALTER_MODIFY_SETTING] = modify_settings,
    [ALTER_MODIFY_COMMENT] = modify_comment,
    [ALTER_MODIFY_QUERY] = modify_query,
};

const Table *alter_definition(Context *context, const Table *first, const Table *table, const AlterCommand *command)
{
    AlterKind kind = command->kind;
    if (table->engine == ENGINE_VIEW && kind != ALTER_MODIFY_COMMENT && kind != ALTER_COMMENT_COLUMN &&
        kind != ALTER_MODIFY_QUERY)
        fail(NOT_IMPLEMENTED, "`%s` is a view, whose columns are those of its SELECT", table->stored.name.data);
    bool is_keyed = table->engine == ENGINE_DICTIONARY || table->engine == ENGINE_JOIN || table->engine == ENGINE_SET ||
                    table->engine == ENGINE_KEY_VALUE;
    if (is_keyed && kind != ALTER_MODIFY_COMMENT)
        fail(NOT_IMPLEMENTED, "Only the comment of a %s can be altered", engine_name(table->engine));
    if (kind == ALTER_MODIFY_QUERY)
        access_need_definer(context, &table->definition->create);
    Redefinition change = { context, first, table, command, definition_read(context, table) };
    commands[kind](&change);
    if (!change.definition->create.columns.count && table->engine != ENGINE_VIEW)
        fail(EMPTY_LIST_OF_COLUMNS_PASSED, "A table's last column cannot be dropped");
    CatalogTable stored = table->stored;
    stored.definition = definition_text(context, change.definition);
    stored.schema_version = first->stored.schema_version + 1;
    if (kind == ALTER_MODIFY_QUERY)
        stored.source = view_source(change.definition);
    const Table *altered = definition_check(context, &stored);
    if (kind == ALTER_MODIFY_ORDER_BY)
        check_parts_stay_sorted(&change, altered);
    if (kind == ALTER_MODIFY_QUERY)
        view_check(context, altered);
    return altered;
}
