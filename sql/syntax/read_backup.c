/* BACKUP and RESTORE. */
#include "sql/syntax/backup_tree.h"
#include "sql/syntax/grammar.h"

#define ELEMENT_WORDS "TABLE VIEW DICTIONARY TEMPORARY DATABASE ALL"
#define LONGEST_ID 255

static bool take_comma_within_element(Parser *parser)
{
    return looking_at(parser, ",") && !token_is_any(peek(parser, 1), ELEMENT_WORDS) && take(parser, ",");
}

static void read_exceptions(Parser *parser, BackupElement *element)
{
    while (take(parser, "EXCEPT")) {
        bool of_databases = element->kind == ELEMENT_ALL && (take(parser, "DATABASES") || take(parser, "DATABASE"));
        if (!of_databases && !take(parser, "TABLES"))
            expect(parser, "TABLE");
        do {
            if (of_databases)
                LIST_ADD(parser->arena, &element->except_databases, read_name(parser, "a database's name"));
            else
                LIST_ADD(parser->arena, &element->except_tables, read_table_name(parser));
        } while (take_comma_within_element(parser));
    }
}

static BackupElement read_table_element(Parser *parser)
{
    BackupElement element = { ELEMENT_TABLE, read_table_name(parser) };
    element.new_name = take(parser, "AS") ? read_table_name(parser) : element.name;
    if (take(parser, "PARTITIONS") || take(parser, "PARTITION")) {
        do
            LIST_ADD(parser->arena, &element.partitions, read_partition_name(parser));
        while (take_comma_within_element(parser));
    }
    return element;
}

static BackupElement read_element(Parser *parser)
{
    if (looking_at(parser, "TEMPORARY"))
        fail(NOT_IMPLEMENTED, "A temporary table cannot be backed up or restored");
    if (take(parser, "TABLE") || take(parser, "VIEW") || take(parser, "DICTIONARY"))
        return read_table_element(parser);
    BackupElement element = { ELEMENT_ALL };
    if (take(parser, "DATABASE")) {
        element.kind = ELEMENT_DATABASE;
        element.name.database = read_name(parser, "a database's name");
        element.new_name.database = take(parser, "AS") ? read_name(parser, "a database's name") : element.name.database;
    } else if (!take(parser, "ALL")) {
        fail_expected(parser, "TABLE, VIEW, DICTIONARY, DATABASE or ALL");
    }
    read_exceptions(parser, &element);
    return element;
}

static const Node *read_location(Parser *parser)
{
    const char *what = "a place such as File('name')";
    Str engine = read_name(parser, what);
    if (!looking_at(parser, "("))
        fail_expected(parser, "a place's arguments, as in File('name')");
    return read_call(parser, engine);
}

static _Noreturn void fail_value(const SettingChange *change, const char *choices)
{
    fail(CANNOT_PARSE_BACKUP_SETTINGS, "The setting %.*s takes %s, not '%.*s'", STR_ARG(change->name), choices,
         STR_ARG(change->value));
}

static bool flag_of(const SettingChange *change)
{
    if (!word_is_any(change->value, "0 1 false true"))
        fail_value(change, "0 or 1");
    return word_is_any(change->value, "1 true");
}

static CreationMode mode_of(const SettingChange *change, bool may_replace)
{
    if (word_is_any(change->value, "if-not-exists") || str_equal_ignoring_case(change->value, STR("if not exists")))
        return CREATE_IF_MISSING;
    if (word_is_any(change->value, "1 true create"))
        return CREATE_ALWAYS;
    if (!word_is_any(change->value, may_replace ? "replace" : "0 false must-exist"))
        fail_value(change, may_replace ? "'create', 'if-not-exists' or 'replace'" : "1, 0 or 'if-not-exists'");
    return may_replace ? CREATE_OR_REPLACE : CREATE_NEVER;
}

static bool take_restore_setting(BackupStatement *backup, const SettingChange *change)
{
    if (str_is(change->name, "allow_non_empty_tables"))
        backup->allow_non_empty_tables = flag_of(change);
    else if (str_is(change->name, "allow_different_table_def"))
        backup->allow_different_table_def = flag_of(change);
    else if (str_is(change->name, "verify_only"))
        backup->verify_only = flag_of(change);
    else if (str_is(change->name, "create_table"))
        backup->create_table = mode_of(change, false);
    else if (str_is(change->name, "create_database"))
        backup->create_database = mode_of(change, false);
    else if (str_is(change->name, "create_function"))
        backup->create_function = mode_of(change, true);
    else if (str_is(change->name, "create_access"))
        backup->create_access = mode_of(change, true);
    else
        return str_is(change->name, "allow_different_database_def");
    return true;
}

static _Noreturn void refuse_async(void)
{
    fail(NOT_IMPLEMENTED, "ASYNC is not supported. Keep the connection open, and follow the work from another in "
                          "system.backups");
}

/* False if it is one of the query's. Parts are compressed already, so what asks for more is passed over. */
static bool take_setting(Statement *statement, BackupStatement *backup, const SettingChange *change)
{
    bool restores = statement->kind == STATEMENT_RESTORE;
    if (str_is(change->name, "password"))
        fail(NOT_IMPLEMENTED, "A backup cannot have a password. Encrypt the file, or the disk that holds it");
    if (str_is(change->name, "async") && flag_of(change))
        refuse_async();
    if (str_is(change->name, "id") && change->value.size > LONGEST_ID)
        fail(BAD_ARGUMENTS, "A backup's id may have %d bytes", LONGEST_ID);
    if (str_is(change->name, "id"))
        backup->id = change->value;
    else if (str_is(change->name, "structure_only"))
        backup->structure_only = flag_of(change);
    else if (str_is(change->name, "check_parts") && !restores)
        backup->check_parts = flag_of(change);
    else if (!word_is_any(change->name,
                          "async compression_method compression_level deduplicate_files allow_s3_native_copy "
                          "use_same_s3_credentials_for_base_backup"))
        return restores && take_restore_setting(backup, change);
    return true;
}

static void read_setting(Parser *parser, Statement *statement, BackupStatement *backup)
{
    SettingChange change = { read_name(parser, "a setting's name"), STR("1") };
    if (str_is(change.name, "base_backup")) {
        expect(parser, "=");
        backup->base_backup = read_location(parser);
        return;
    }
    if (take(parser, "="))
        read_setting_value(parser, &change);
    if (!take_setting(statement, backup, &change))
        LIST_ADD(parser->arena, &statement->settings, change);
}

void read_backup(Parser *parser, Statement *statement)
{
    BackupStatement *backup = ARENA_NEW(parser->arena, BackupStatement, .check_parts = true);
    statement->backup = backup;
    do
        LIST_ADD(parser->arena, &backup->elements, read_element(parser));
    while (take(parser, ","));
    read_cluster(parser, statement);
    expect(parser, statement->kind == STATEMENT_BACKUP ? "TO" : "FROM");
    backup->location = read_location(parser);
    for (bool has_more = take(parser, "SETTINGS"); has_more; has_more = take(parser, ","))
        read_setting(parser, statement, backup);
    if (take(parser, "ASYNC"))
        refuse_async();
    take(parser, "SYNC");
}
