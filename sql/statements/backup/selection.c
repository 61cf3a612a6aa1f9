#include "sql/statements/backup/selection.h"

#include "sql/access/access.h"
#include "sql/analysis/name_map.h"
#include "sql/engines/keyed/dictionary.h"
#include "sql/engines/merge_tree/partition.h"
#include "sql/statements/definition.h"
#include "sql/statements/dictionary.h"
#include "sql/statements/kinds.h"
#include "sql/statements/materialized.h"

/* ClickHouse's scripts name the last three, of which Stoa has none. */
static const struct {
    const char *table;
    u64 class;
} system_classes[] = {
    { "users", CLASS_USERS },         { "roles", CLASS_ROLES }, { "settings_profiles", CLASS_PROFILES },
    { "functions", CLASS_FUNCTIONS }, { "row_policies" },       { "quotas" },
    { "named_collections" },
};

typedef struct {
    Context *context;
    const BackupContents *all;
    bool restores;
    Selection selection;
    NameMap places; /* by new name: a chosen table's place */
} Chooser;

static bool is_excepted(const BackupElement *element, TableName name)
{
    FOR_EACH (database, element->except_databases)
        if (str_equal(*database, name.database))
            return true;
    FOR_EACH (table, element->except_tables)
        if (table_names_equal(*table, name))
            return true;
    return false;
}

static bool covers(const BackupElement *element, TableName name)
{
    if (element->kind == ELEMENT_TABLE)
        return table_names_equal(element->name, name);
    bool is_inside = element->kind == ELEMENT_ALL || str_equal(element->name.database, name.database);
    return is_inside && !is_excepted(element, name);
}

static TableName renamed(const BackupElement *element, TableName name)
{
    if (element->kind == ELEMENT_DATABASE)
        name.database = element->new_name.database;
    return element->kind == ELEMENT_TABLE ? element->new_name : name;
}

static BackupElement qualified(Context *context, const BackupElement *written)
{
    BackupElement element = *written;
    if (element.kind != ELEMENT_ALL) {
        element.name = lookup_qualify(context, written->name);
        element.new_name = lookup_qualify(context, written->new_name);
    }
    element.except_tables.count = element.except_tables.capacity = 0;
    FOR_EACH (table, written->except_tables) {
        TableName name = { table->database.size ? table->database : element.name.database, table->name };
        if (element.kind == ELEMENT_DATABASE && !str_equal(name.database, element.name.database))
            fail(BAD_ARGUMENTS, "EXCEPT TABLES names `%s`.`%s`, which is in another database", name.database.data,
                 name.name.data);
        LIST_ADD(context->arena, &element.except_tables, lookup_qualify(context, name));
    }
    return element;
}

static void choose_table(Chooser *chooser, const BackupElement *element, const CatalogTable *table)
{
    Arena *arena = chooser->context->arena;
    Selection *selection = &chooser->selection;
    TableName name = renamed(element, (TableName){ table->database, table->name });
    check_database_can_change(name.database);
    check_name(name.name);
    Str key = str_format(arena, "%zu %.*s%.*s", name.database.size, STR_ARG(name.database), STR_ARG(name.name));
    const u32 *place = name_map_get(&chooser->places, key);
    if (!place) {
        place = ARENA_NEW(arena, u32, selection->tables.count);
        name_map_set(&chooser->places, key, place);
        LIST_ADD(arena, &selection->tables, (ChosenTable){ *table, name });
    }
    ChosenTable *chosen = &selection->tables.items[*place];
    if (!str_equal(chosen->source.database, table->database) || !str_equal(chosen->source.name, table->name))
        fail(BACKUP_ENTRY_ALREADY_EXISTS, "Two tables would be named `%s`.`%s`", name.database.data, name.name.data);
    chosen->is_whole |= !element->partitions.count;
    FOR_EACH (partition, element->partitions)
        LIST_ADD(arena, &chosen->partitions, *partition);
}

static bool choose_database(Chooser *chooser, const BackupElement *element, const NamedText *database)
{
    TableName name = { database->name };
    /* A backup notes the database of a lone table, so that it can be restored where there is none. */
    bool holds_table = element->kind == ELEMENT_TABLE && str_equal(element->name.database, name.database);
    if (!covers(element, name) && (chooser->restores || !holds_table))
        return false;
    name = renamed(element, name);
    check_new_database_name(name.database);
    FOR_EACH (earlier, chooser->selection.databases)
        if (str_equal(earlier->name, name.database))
            return !holds_table;
    LIST_ADD(chooser->context->arena, &chooser->selection.databases, (NamedText){ name.database, database->text });
    return !holds_table;
}

static bool choose_classes(Chooser *chooser, const BackupElement *element)
{
    bool is_found = false;
    for (size_t i = 0; i < COUNT_OF(system_classes); i++) {
        TableName name = { STR(SYSTEM_DATABASE), str_of(system_classes[i].table) };
        u64 class = system_classes[i].class;
        if (!covers(element, name) || class & ~chooser->all->classes)
            continue;
        if (!table_names_equal(renamed(element, name), name) || element->partitions.count)
            fail(BAD_ARGUMENTS, "system.%s is taken whole, and keeps its name", name.name.data);
        chooser->selection.classes |= class;
        is_found = true;
    }
    return is_found;
}

static _Noreturn void fail_missing(const Chooser *chooser, const BackupElement *element)
{
    TableName name = element->name;
    if (chooser->restores && element->kind == ELEMENT_TABLE)
        fail(BACKUP_ENTRY_NOT_FOUND, "The backup has no table `%s`.`%s`", name.database.data, name.name.data);
    if (chooser->restores)
        fail(BACKUP_ENTRY_NOT_FOUND, "The backup has no database `%s`", name.database.data);
    if (database_is_built_in(name.database))
        fail(NOT_IMPLEMENTED, "Of the built-in tables, only system.users, roles, settings_profiles and functions can "
                              "be backed up");
    lookup_fail_no_table(chooser->context, name, UNKNOWN_TABLE);
}

static void choose(Chooser *chooser, const BackupElement *element)
{
    /* Rows that come back under another name can be read by whoever has that one. */
    if (!chooser->restores || !table_names_equal(element->name, element->new_name))
        access_need(chooser->context, PRIVILEGE_BACKUP, element->name);
    bool is_found = choose_classes(chooser, element) || element->kind == ELEMENT_ALL;
    FOR_EACH (database, chooser->all->databases)
        is_found |= choose_database(chooser, element, database);
    FOR_EACH (table, chooser->all->tables) {
        if (database_is_temporary(table->database) || !covers(element, (TableName){ table->database, table->name }))
            continue;
        choose_table(chooser, element, table);
        is_found = true;
    }
    if (!is_found)
        fail_missing(chooser, element);
}

Selection selection_make(Context *context, const Statement *statement, const BackupContents *all)
{
    Chooser chooser = { context, all, statement->kind == STATEMENT_RESTORE, .places = { context->arena } };
    FOR_EACH (written, statement->backup->elements) {
        context_check(context);
        BackupElement element = qualified(context, written);
        LIST_ADD(context->arena, &chooser.selection.elements, element);
        choose(&chooser, &element);
    }
    return chooser.selection;
}

static TableName follow(const void *data, TableName name)
{
    const Selection *selection = data;
    FOR_EACH (element, selection->elements)
        if (element->kind == ELEMENT_TABLE && covers(element, name))
            return renamed(element, name);
    /* Even to a table that was left out: a copy of a view must not write to the original's target. */
    FOR_EACH (element, selection->elements)
        if (element->kind == ELEMENT_DATABASE && str_equal(element->name.database, name.database))
            return renamed(element, name);
    return name;
}

static Str follow_names(Context *context, const Selection *selection, const ChosenTable *chosen)
{
    const Table *table = table_resolve(context, &chosen->source);
    Statement *definition = definition_read(context, table);
    if (definition->select)
        view_follow_names(definition, follow, selection);
    dictionary_follow_names(context, table, definition, chosen->new_name.database, follow, selection);
    return definition_text(context, definition);
}

static CatalogParts chosen_parts(Context *context, const Table *table, PartitionNames partitions)
{
    if (!engine_is_merge_tree(table->engine))
        fail(NOT_IMPLEMENTED, "`%s` is a %s table, and has no partitions", table->stored.name.data,
             engine_name(table->engine));
    NameMap wanted = { context->arena };
    FOR_EACH (partition, partitions) {
        if (partition->kind == PARTITION_ALL)
            return table->stored.parts;
        name_map_set(&wanted, partition_named(context, table, *partition), partition);
    }
    CatalogParts parts = { 0 };
    FOR_EACH (part, table->stored.parts)
        if (name_map_get(&wanted, part->partition))
            LIST_ADD(context->shared, &parts, *part);
    return parts;
}

Table *selection_resolve(Context *context, const Selection *selection, const ChosenTable *chosen)
{
    context_check(context);
    CatalogTable stored = chosen->source;
    bool renames = false;
    FOR_EACH (element, selection->elements)
        renames |= !table_names_equal(element->name, element->new_name);
    if (renames)
        stored.definition = follow_names(context, selection, chosen);
    stored.database = str_copy(context->shared, chosen->new_name.database);
    stored.name = str_copy(context->shared, chosen->new_name.name);
    Table *table = (Table *)table_resolve(context, &stored);
    if (!chosen->is_whole)
        table->stored.parts = chosen_parts(context, table, chosen->partitions);
    /* A dictionary's are only a copy of its source. */
    if (table->engine == ENGINE_DICTIONARY || context->query->statement->backup->structure_only)
        table->stored.parts = (CatalogParts){ 0 };
    return table;
}
