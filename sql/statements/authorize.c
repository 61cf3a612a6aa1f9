#include "sql/statements/authorize.h"

#include "sql/access/access.h"
#include "sql/engines/keyed/dictionary.h"
#include "sql/engines/open.h"
#include "sql/host.h"
#include "sql/statements/kinds.h"

static const Privilege to_create[] = {
    [OBJECT_TABLE] = PRIVILEGE_CREATE_TABLE,           [OBJECT_VIEW] = PRIVILEGE_CREATE_VIEW,
    [OBJECT_DATABASE] = PRIVILEGE_CREATE_DATABASE,     [OBJECT_FUNCTION] = PRIVILEGE_CREATE_FUNCTION,
    [OBJECT_DICTIONARY] = PRIVILEGE_CREATE_DICTIONARY,
};

static const Privilege to_drop[] = {
    [OBJECT_TABLE] = PRIVILEGE_DROP_TABLE,           [OBJECT_VIEW] = PRIVILEGE_DROP_VIEW,
    [OBJECT_DATABASE] = PRIVILEGE_DROP_DATABASE,     [OBJECT_FUNCTION] = PRIVILEGE_DROP_FUNCTION,
    [OBJECT_DICTIONARY] = PRIVILEGE_DROP_DICTIONARY,
};

/* One that is left out is zero, which is PRIVILEGE_ALL. */
static const Privilege to_alter[] = {
    [ALTER_ADD_COLUMN] = PRIVILEGE_ALTER_ADD_COLUMN,
    [ALTER_DROP_COLUMN] = PRIVILEGE_ALTER_DROP_COLUMN,
    [ALTER_MODIFY_COLUMN] = PRIVILEGE_ALTER_MODIFY_COLUMN,
    [ALTER_REMOVE_PROPERTY] = PRIVILEGE_ALTER_MODIFY_COLUMN,
    [ALTER_RENAME_COLUMN] = PRIVILEGE_ALTER_RENAME_COLUMN,
    [ALTER_COMMENT_COLUMN] = PRIVILEGE_ALTER_COMMENT_COLUMN,
    [ALTER_ADD_CONSTRAINT] = PRIVILEGE_ALTER_ADD_CONSTRAINT,
    [ALTER_DROP_CONSTRAINT] = PRIVILEGE_ALTER_DROP_CONSTRAINT,
    [ALTER_ADD_INDEX] = PRIVILEGE_ALTER_ADD_INDEX,
    [ALTER_DROP_INDEX] = PRIVILEGE_ALTER_DROP_INDEX,
    [ALTER_ADD_PROJECTION] = PRIVILEGE_ALTER_ADD_PROJECTION,
    [ALTER_DROP_PROJECTION] = PRIVILEGE_ALTER_DROP_PROJECTION,
    [ALTER_MODIFY_SAMPLE_BY] = PRIVILEGE_ALTER_SAMPLE_BY,
    [ALTER_MODIFY_ORDER_BY] = PRIVILEGE_ALTER_ORDER_BY,
    [ALTER_MODIFY_TTL] = PRIVILEGE_ALTER_TTL,
    [ALTER_MODIFY_SETTING] = PRIVILEGE_ALTER_SETTINGS,
    [ALTER_MODIFY_COMMENT] = PRIVILEGE_ALTER_MODIFY_COMMENT,
    [ALTER_MODIFY_QUERY] = PRIVILEGE_ALTER_VIEW_MODIFY_QUERY,
    [ALTER_UPDATE] = PRIVILEGE_ALTER_UPDATE,
    [ALTER_DELETE] = PRIVILEGE_ALTER_DELETE,
    [ALTER_HIDE] = PRIVILEGE_ALTER_DELETE,
    [ALTER_APPLY_DELETED_MASK] = PRIVILEGE_ALTER_DELETE,
    [ALTER_CLEAR_COLUMN] = PRIVILEGE_ALTER_CLEAR_COLUMN,
    [ALTER_MATERIALIZE_COLUMN] = PRIVILEGE_ALTER_MATERIALIZE_COLUMN,
    [ALTER_MATERIALIZE_TTL] = PRIVILEGE_ALTER_MATERIALIZE_TTL,
    [ALTER_CLEAR_INDEX] = PRIVILEGE_ALTER_CLEAR_INDEX,
    [ALTER_MATERIALIZE_INDEX] = PRIVILEGE_ALTER_MATERIALIZE_INDEX,
    [ALTER_CLEAR_PROJECTION] = PRIVILEGE_ALTER_CLEAR_PROJECTION,
    [ALTER_MATERIALIZE_PROJECTION] = PRIVILEGE_ALTER_MATERIALIZE_PROJECTION,
    [ALTER_DROP_PARTITION] = PRIVILEGE_ALTER_DELETE,
    [ALTER_DETACH_PARTITION] = PRIVILEGE_ALTER_DELETE,
    [ALTER_ATTACH_PARTITION] = PRIVILEGE_INSERT,
    [ALTER_DROP_DETACHED] = PRIVILEGE_ALTER_DELETE,
    [ALTER_REPLACE_PARTITION] = PRIVILEGE_ALTER_DELETE,
    [ALTER_MOVE_PARTITION] = PRIVILEGE_ALTER_DELETE,
};

static TableName existing_target(Context *context, const Statement *statement)
{
    return lookup_existing(context, statement_target(context, statement));
}

/* Everything, if the statement names no table. */
static TableName target_or_all(Context *context, const Statement *statement)
{
    return statement->target.name.size ? existing_target(context, statement) : EVERYTHING;
}

/* What has the name now, whatever the statement calls it. */
static ObjectKind kind_of(Context *context, TableName name, ObjectKind if_none)
{
    const CatalogTable *stored =
        catalog_find_table(context->host->catalog(context), context->arena, name.database, name.name, WITHOUT_PARTS);
    if (!stored || !stored->definition.size)
        return stored ? OBJECT_TABLE : if_none;
    if (dictionary_is_stored(stored))
        return OBJECT_DICTIONARY;
    return str_starts_with(stored->definition, STR("CREATE TABLE ")) ? OBJECT_TABLE : OBJECT_VIEW;
}

static void need_to_drop(Context *context, TableName name, ObjectKind written)
{
    access_need(context, to_drop[kind_of(context, name, written)], name);
}

static Privilege to_create_temporary(const Statement *statement)
{
    const Node *engine = statement->create.storage.engine;
    if (statement->object == OBJECT_VIEW)
        return PRIVILEGE_CREATE_TEMPORARY_VIEW;
    bool is_plain = !statement->create.as_function && (!engine || str_is(engine->name, "Memory"));
    return is_plain ? PRIVILEGE_CREATE_TEMPORARY_TABLE : PRIVILEGE_CREATE_ARBITRARY_TEMPORARY_TABLE;
}

static void authorize_create(Context *context, const Statement *statement)
{
    const Create *create = &statement->create;
    TableName name = lookup_qualify(context, statement_target(context, statement));
    if (statement->temporary)
        access_need(context, to_create_temporary(statement), EVERYTHING);
    access_need(context, to_create[statement->object], name);
    if (create->or_replace)
        need_to_drop(context, name, statement->object);
    if (statement->object == OBJECT_TABLE && ((statement->select && !create->empty) || create->clone))
        access_need(context, PRIVILEGE_INSERT, name);
    if (create->as_table.name.size)
        access_need(context, create->clone ? PRIVILEGE_SELECT : PRIVILEGE_SHOW_COLUMNS,
                    lookup_existing(context, create->as_table));
    if (create->to.name.size)
        access_need(context, PRIVILEGE_INSERT, lookup_qualify(context, create->to));
}

static void authorize_drop(Context *context, const Statement *statement)
{
    if (statement->object == OBJECT_DATABASE || statement->object == OBJECT_FUNCTION) {
        access_need(context, to_drop[statement->object], (TableName){ statement->target.database });
        return;
    }
    need_to_drop(context, existing_target(context, statement), statement->object);
    FOR_EACH (name, statement->more_targets) {
        Statement one = { .temporary = statement->temporary, .target = *name };
        need_to_drop(context, existing_target(context, &one), statement->object);
    }
}

static void authorize_truncate(Context *context, const Statement *statement)
{
    if (statement->object != OBJECT_DATABASE) {
        access_need(context, PRIVILEGE_TRUNCATE, existing_target(context, statement));
    } else if (statement->keeps_tables) {
        access_need(context, PRIVILEGE_TRUNCATE, statement->target);
    } else {
        access_need(context, PRIVILEGE_DROP_TABLE, statement->target);
        access_need(context, PRIVILEGE_DROP_DICTIONARY, statement->target);
    }
}

/* Grants stay with a name, so moving a table is as good as copying it and dropping the original. */
static void need_to_move(Context *context, ObjectKind object, TableName from, TableName to)
{
    access_need(context, PRIVILEGE_SELECT, from);
    access_need(context, to_drop[object], from);
    access_need(context, to_create[object], to);
    access_need(context, PRIVILEGE_INSERT, to);
}

static void need_its_definer(Context *context, TableName name)
{
    const Table *table =
        kind_of(context, name, OBJECT_TABLE) == OBJECT_TABLE ? NULL : lookup_optional(context, name, WITHOUT_PARTS);
    if (table)
        access_need_definer(context, &table->definition->create);
}

static void authorize_renamings(Context *context, const Statement *statement)
{
    bool changes_database = false;
    FOR_EACH (renaming, statement->renamings) {
        TableName first = lookup_qualify(context, renaming->from), second = lookup_qualify(context, renaming->to);
        need_to_move(context, statement->object, first, second);
        if (statement->kind == STATEMENT_EXCHANGE)
            need_to_move(context, statement->object, second, first);
        changes_database |= first.name.size && !str_equal(first.database, second.database);
    }
    /* In another database, a view or dictionary may come to read other tables with its definer's rights. */
    for (u32 i = 0; changes_database && i < statement->renamings.count; i++) {
        need_its_definer(context, lookup_qualify(context, statement->renamings.items[i].from));
        need_its_definer(context, lookup_qualify(context, statement->renamings.items[i].to));
    }
}

static void authorize_command(Context *context, const AlterCommand *command, TableName table)
{
    if (command->destination.kind)
        return access_need(context, PRIVILEGE_ALTER_MOVE_PARTITION, table);
    access_need(context, command->kind < COUNT_OF(to_alter) ? to_alter[command->kind] : PRIVILEGE_ALL, table);
    if (command->kind == ALTER_REPLACE_PARTITION)
        access_need(context, PRIVILEGE_INSERT, table);
    if (command->kind == ALTER_MOVE_PARTITION)
        access_need(context, PRIVILEGE_SELECT, table);
    if (command->kind == ALTER_ADD_CONSTRAINT && command->name.size)
        access_need(context, PRIVILEGE_ALTER_DROP_CONSTRAINT, table);
}

void authorize_on_rows(Context *context, const Statement *statement, TableName table)
{
    if (statement->kind != STATEMENT_ALTER)
        access_need(context, statement->kind == STATEMENT_CHECK ? PRIVILEGE_CHECK : PRIVILEGE_OPTIMIZE, table);
    FOR_EACH (command, statement->commands)
        authorize_command(context, command, table);
}

/* EXISTS tells what a listing would, and SHOW CREATE tells the columns too. */
static void authorize_look(Context *context, const Statement *statement)
{
    bool is_whole = statement->kind == STATEMENT_SHOW_CREATE;
    if (statement->kind == STATEMENT_USE || statement->object == OBJECT_DATABASE) {
        /* Drivers ask for `default` unless they are told otherwise. */
        bool always_exists =
            database_is_built_in(statement->target.database) || str_is(statement->target.database, DEFAULT_DATABASE);
        if (!always_exists && !access_shows(context, statement->target))
            access_need(context, PRIVILEGE_SHOW_DATABASES, statement->target);
        return;
    }
    TableName name = statement_target(context, statement);
    name = is_whole ? lookup_existing(context, name) : lookup_qualify(context, name);
    if (database_is_built_in(name.database))
        return;
    bool is_dictionary = is_whole && access_allows(context, PRIVILEGE_SHOW_DICTIONARIES, name) &&
                         kind_of(context, name, OBJECT_TABLE) == OBJECT_DICTIONARY;
    if (!is_dictionary)
        access_need(context, is_whole ? PRIVILEGE_SHOW_COLUMNS : PRIVILEGE_SHOW_TABLES, name);
}

static void authorize_system(Context *context, const Statement *statement)
{
    switch (statement->system) {
    case SYSTEM_NOTHING:
        return access_need(context, PRIVILEGE_SYSTEM_DROP_CACHE, EVERYTHING);
    case SYSTEM_FLUSH_LOGS:
        return access_need(context, PRIVILEGE_SYSTEM_FLUSH_LOGS, EVERYTHING);
    case SYSTEM_RELOAD_DICTIONARY:
        return access_need(context, PRIVILEGE_SYSTEM_RELOAD_DICTIONARY, EVERYTHING);
    case SYSTEM_REFRESH_VIEW:
    case SYSTEM_WAIT_VIEW:
    case SYSTEM_STOP_VIEW:
    case SYSTEM_START_VIEW:
        return access_need(context, PRIVILEGE_SYSTEM_VIEWS, target_or_all(context, statement));
    case SYSTEM_SYNC_REPLICA:
        return access_need(context, PRIVILEGE_SYSTEM_SYNC_REPLICA, target_or_all(context, statement));
    case SYSTEM_DROP_REPLICA:
        return access_need(context, PRIVILEGE_SYSTEM_DROP_REPLICA, target_or_all(context, statement));
    case SYSTEM_DROP_REPLICA_AT_PATH:
        return access_need(context, PRIVILEGE_SYSTEM_DROP_REPLICA, EVERYTHING);
    case SYSTEM_RESTORE_REPLICA:
        return access_need(context, PRIVILEGE_SYSTEM_RESTORE_REPLICA, target_or_all(context, statement));
    case SYSTEM_STOP_FETCHES:
    case SYSTEM_START_FETCHES:
        return access_need(context, PRIVILEGE_SYSTEM_FETCHES, target_or_all(context, statement));
    default:
        return access_need(context, PRIVILEGE_SYSTEM, EVERYTHING);
    }
}

void authorize(Context *context, const Statement *statement)
{
    switch (statement->kind) {
    /* These only read, or touch only the session. */
    case STATEMENT_SELECT:
    case STATEMENT_EXPLAIN:
    case STATEMENT_SHOW:
    case STATEMENT_SET:
    case STATEMENT_SET_ROLE:
    /* What these need depends on what they find, so they check it themselves. */
    case STATEMENT_KILL_QUERY:
    case STATEMENT_KILL_MUTATION:
    case STATEMENT_CHANGE_ACCESS:
    case STATEMENT_SHOW_ACCESS:
    case STATEMENT_CHANGE_COLLECTION:
    case STATEMENT_BACKUP:
    case STATEMENT_RESTORE:
        return;
    case STATEMENT_INSERT:
        if (statement->insert.function && is_outside_function(statement->insert.function->name))
            return; /* reading its arguments checks its grant */
        if (statement->insert.function)
            return access_need(context, PRIVILEGE_WRITE_ON_FILE, EVERYTHING);
        return access_need(context, PRIVILEGE_INSERT, existing_target(context, statement));
    case STATEMENT_CREATE_TABLE:
    case STATEMENT_CREATE_VIEW:
    case STATEMENT_CREATE_DICTIONARY:
        return authorize_create(context, statement);
    case STATEMENT_CREATE_FUNCTION:
        if (statement->create.or_replace)
            access_need(context, PRIVILEGE_DROP_FUNCTION, EVERYTHING);
        return access_need(context, PRIVILEGE_CREATE_FUNCTION, EVERYTHING);
    case STATEMENT_CREATE_DATABASE:
        return access_need(context, PRIVILEGE_CREATE_DATABASE, statement->target);
    case STATEMENT_DROP:
    case STATEMENT_DETACH:
        return authorize_drop(context, statement);
    case STATEMENT_ATTACH: {
        TableName name = existing_target(context, statement);
        return access_need(context, to_create[kind_of(context, name, OBJECT_TABLE)], name);
    }
    case STATEMENT_TRUNCATE:
        return authorize_truncate(context, statement);
    case STATEMENT_RENAME:
    case STATEMENT_EXCHANGE:
        return authorize_renamings(context, statement);
    case STATEMENT_ALTER:
    case STATEMENT_OPTIMIZE:
    case STATEMENT_CHECK:
        return authorize_on_rows(context, statement, existing_target(context, statement));
    case STATEMENT_DESCRIBE:
        if (statement->described.table.name.size)
            access_need(context, PRIVILEGE_SHOW_COLUMNS, lookup_existing(context, statement->described.table));
        return;
    case STATEMENT_USE:
    case STATEMENT_SHOW_CREATE:
    case STATEMENT_EXISTS:
        return authorize_look(context, statement);
    case STATEMENT_STOP_MERGES:
    case STATEMENT_START_MERGES:
        return access_need(context,
                           statement->only_moves ? PRIVILEGE_SYSTEM_MOVES
                           : statement->only_ttl ? PRIVILEGE_SYSTEM_TTL_MERGES
                                                 : PRIVILEGE_SYSTEM_MERGES,
                           target_or_all(context, statement));
    case STATEMENT_SYSTEM:
        return authorize_system(context, statement);
    default:
        return access_need(context, PRIVILEGE_ALL, EVERYTHING);
    }
}
