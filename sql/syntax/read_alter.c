/* ALTER TABLE, and DELETE, UPDATE, CREATE INDEX and DROP INDEX, which are ALTERs of one command. */
#include "sql/syntax/grammar.h"
#include "sql/syntax/read_access.h"

#define COMMAND_KEYWORDS                                                                                           \
    "ADD ALTER APPLY ATTACH CLEAR COMMENT DELETE DETACH DROP MATERIALIZE MODIFY MOVE REMOVE RENAME REPLACE RESET " \
    "UPDATE"

bool take_comma_within_command(Parser *parser)
{
    u32 distance = 1 + token_is(peek(parser, 1), "(");
    bool starts_command =
        token_is_any(peek(parser, distance), COMMAND_KEYWORDS) && token_is_name(peek(parser, distance + 1));
    return !starts_command && take(parser, ",");
}

static bool at_another_assignment(const Parser *parser)
{
    return looking_at(parser, ",") && token_is_name(peek(parser, 1)) && token_is_any(peek(parser, 2), "= .");
}

Assignments read_assignments(Parser *parser)
{
    Assignments assignments = { 0 };
    do {
        Assignment assignment = { read_dotted_name(parser, "a column's name") };
        expect(parser, "=");
        assignment.value = read_expression(parser);
        LIST_ADD(parser->arena, &assignments, assignment);
    } while (at_another_assignment(parser) && take(parser, ","));
    return assignments;
}

PartitionName read_partition_name(Parser *parser)
{
    if (take(parser, "ALL"))
        return (PartitionName){ PARTITION_ALL };
    PartitionName name = { take(parser, "ID") ? PARTITION_BY_ID : PARTITION_BY_VALUE };
    name.value = read_expression(parser);
    return name;
}

static void read_scope(Parser *parser, AlterCommand *command)
{
    if (take(parser, "IN PARTITION"))
        command->partition = read_partition_name(parser);
}

static void read_condition(Parser *parser, AlterCommand *command)
{
    read_scope(parser, command);
    if (!take(parser, "WHERE"))
        fail_expected(parser, "WHERE (to change every row, write WHERE 1)");
    command->value = read_expression(parser);
}

static void read_changes(Parser *parser, AlterCommand *command)
{
    command->assignments = read_assignments(parser);
    read_condition(parser, command);
}

static void read_subject(Parser *parser, AlterCommand *command)
{
    command->optional = take(parser, "IF EXISTS");
    command->name = read_dotted_name(parser, "a name");
}

static void read_scoped_subject(Parser *parser, AlterCommand *command)
{
    read_subject(parser, command);
    read_scope(parser, command);
}

static void read_place(Parser *parser, AlterCommand *command)
{
    command->first = take(parser, "FIRST");
    if (!command->first && take(parser, "AFTER"))
        command->after = read_dotted_name(parser, "a column's name");
}

static void read_new_column(Parser *parser, AlterCommand *command)
{
    command->optional = take(parser, "IF NOT EXISTS");
    command->column = read_column_definition(parser);
    read_place(parser, command);
}

static void read_changed_column(Parser *parser, AlterCommand *command)
{
    static const char *const properties[] = { NULL, "DEFAULT", "MATERIALIZED", "ALIAS", "COMMENT", "CODEC", "TTL" };
    read_subject(parser, command);
    if (take(parser, "REMOVE SETTINGS"))
        return;
    if (take(parser, "MODIFY SETTING") || take(parser, "RESET SETTING")) {
        skip_column_settings(parser);
        return;
    }
    if (take(parser, "REMOVE")) {
        int property = take_one_of(parser, properties, COUNT_OF(properties));
        if (property < 0)
            fail_expected(parser, "DEFAULT, MATERIALIZED, ALIAS, COMMENT, CODEC or TTL");
        command->kind = ALTER_REMOVE_PROPERTY;
        command->property = property;
        return;
    }
    command->column.name = command->name;
    if (take(parser, "TYPE") || (!at_column_option(parser) && !token_is_any(parser->token, "FIRST AFTER")))
        command->column.type = read_type(parser);
    read_column_details(parser, &command->column);
    read_place(parser, command);
}

static void read_renamed_column(Parser *parser, AlterCommand *command)
{
    read_subject(parser, command);
    expect(parser, "TO");
    command->text = read_dotted_name(parser, "a column's name");
}

static void read_comment(Parser *parser, AlterCommand *command)
{
    command->text = read_string(parser, "a comment in quotes");
}

static void read_column_comment(Parser *parser, AlterCommand *command)
{
    read_subject(parser, command);
    read_comment(parser, command);
}

static void read_new_constraint(Parser *parser, AlterCommand *command)
{
    command->optional = take(parser, "IF NOT EXISTS");
    command->constraint = read_constraint(parser);
}

static void read_new_index(Parser *parser, AlterCommand *command)
{
    command->optional = take(parser, "IF NOT EXISTS");
    command->index = read_index(parser, read_name(parser, "an index's name"));
    read_place(parser, command);
}

static void read_new_projection(Parser *parser, AlterCommand *command)
{
    command->optional = take(parser, "IF NOT EXISTS");
    command->projection = read_projection(parser);
    read_place(parser, command);
}

/* The name tells it from ADD CONSTRAINT. */
static void read_changed_constraint(Parser *parser, AlterCommand *command)
{
    command->optional = take(parser, "IF EXISTS");
    command->constraint = read_constraint(parser);
    command->name = command->constraint.name;
}

static void read_value(Parser *parser, AlterCommand *command)
{
    command->value = read_expression(parser);
}

static void read_ttl(Parser *parser, AlterCommand *command)
{
    command->ttl = read_ttl_rules(parser);
}

static void read_new_settings(Parser *parser, AlterCommand *command)
{
    read_setting_changes(parser, &command->settings);
}

static void read_reset_settings(Parser *parser, AlterCommand *command)
{
    do
        LIST_ADD(parser->arena, &command->settings,
                 (SettingChange){ read_name(parser, "a setting's name"), .to_default = true });
    while (take_comma_within_command(parser));
}

/* Stoa keeps none, so this is a change of no settings. */
static void skip_statistics(Parser *parser, AlterCommand *command)
{
    if (!take(parser, "IF NOT EXISTS"))
        take(parser, "IF EXISTS");
    do
        read_dotted_name(parser, "a column's name");
    while (take_comma_within_command(parser));
    if (take(parser, "TYPE"))
        skip_statistics_kinds(parser);
}

static void read_query(Parser *parser, AlterCommand *command)
{
    command->select = read_select(parser);
}

static void read_partition(Parser *parser, AlterCommand *command)
{
    if (take(parser, "PART")) {
        command->partition = (PartitionName){ PARTITION_ONE_PART, read_expression(parser) };
        return;
    }
    expect(parser, "PARTITION");
    command->partition = read_partition_name(parser);
}

static void read_partition_from(Parser *parser, AlterCommand *command)
{
    read_partition(parser, command);
    if (command->kind == ALTER_REPLACE_PARTITION || looking_at(parser, "FROM")) {
        expect(parser, "FROM");
        command->table = read_table_name(parser);
    }
}

static void read_partition_to(Parser *parser, AlterCommand *command)
{
    read_partition(parser, command);
    expect(parser, "TO");
    if (token_is_any(parser->token, "DISK VOLUME"))
        command->destination = read_destination(parser);
    else if (take(parser, "TABLE"))
        command->table = read_table_name(parser);
    else
        fail_unsupported(parser, "MOVE PARTITION TO ");
}

/* A phrase comes before any that begins it. */
static const struct {
    const char *phrase;
    AlterKind kind;
    void (*read)(Parser *parser, AlterCommand *command);
} forms[] = {
    { "ADD COLUMN", ALTER_ADD_COLUMN, read_new_column },
    { "DROP COLUMN", ALTER_DROP_COLUMN, read_subject },
    { "MODIFY COLUMN", ALTER_MODIFY_COLUMN, read_changed_column },
    { "ALTER COLUMN", ALTER_MODIFY_COLUMN, read_changed_column },
    { "RENAME COLUMN", ALTER_RENAME_COLUMN, read_renamed_column },
    { "COMMENT COLUMN", ALTER_COMMENT_COLUMN, read_column_comment },
    { "ADD CONSTRAINT", ALTER_ADD_CONSTRAINT, read_new_constraint },
    { "MODIFY CONSTRAINT", ALTER_ADD_CONSTRAINT, read_changed_constraint },
    { "DROP CONSTRAINT", ALTER_DROP_CONSTRAINT, read_subject },
    { "ADD INDEX", ALTER_ADD_INDEX, read_new_index },
    { "DROP INDEX", ALTER_DROP_INDEX, read_subject },
    { "ADD PROJECTION", ALTER_ADD_PROJECTION, read_new_projection },
    { "DROP PROJECTION", ALTER_DROP_PROJECTION, read_subject },
    { "MODIFY SAMPLE BY", ALTER_MODIFY_SAMPLE_BY, read_value },
    { "REMOVE SAMPLE BY", ALTER_MODIFY_SAMPLE_BY },
    { "MODIFY ORDER BY", ALTER_MODIFY_ORDER_BY, read_value },
    { "MODIFY TTL", ALTER_MODIFY_TTL, read_ttl },
    { "REMOVE TTL", ALTER_MODIFY_TTL },
    { "MODIFY SETTING", ALTER_MODIFY_SETTING, read_new_settings },
    { "RESET SETTING", ALTER_MODIFY_SETTING, read_reset_settings },
    { "ADD STATISTICS", ALTER_MODIFY_SETTING, skip_statistics },
    { "MODIFY STATISTICS", ALTER_MODIFY_SETTING, skip_statistics },
    { "DROP STATISTICS", ALTER_MODIFY_SETTING, skip_statistics },
    { "CLEAR STATISTICS", ALTER_MODIFY_SETTING, skip_statistics },
    { "MATERIALIZE STATISTICS", ALTER_MODIFY_SETTING, skip_statistics },
    { "MODIFY COMMENT", ALTER_MODIFY_COMMENT, read_comment },
    { "MODIFY QUERY", ALTER_MODIFY_QUERY, read_query },
    { "UPDATE", ALTER_UPDATE, read_changes },
    { "DELETE", ALTER_DELETE, read_condition },
    { "APPLY DELETED MASK", ALTER_APPLY_DELETED_MASK, read_scope },
    { "CLEAR COLUMN", ALTER_CLEAR_COLUMN, read_scoped_subject },
    { "MATERIALIZE COLUMN", ALTER_MATERIALIZE_COLUMN, read_scoped_subject },
    { "MATERIALIZE TTL", ALTER_MATERIALIZE_TTL, read_scope },
    { "CLEAR INDEX", ALTER_CLEAR_INDEX, read_scoped_subject },
    { "MATERIALIZE INDEX", ALTER_MATERIALIZE_INDEX, read_scoped_subject },
    { "CLEAR PROJECTION", ALTER_CLEAR_PROJECTION, read_scoped_subject },
    { "MATERIALIZE PROJECTION", ALTER_MATERIALIZE_PROJECTION, read_scoped_subject },
    { "DROP DETACHED", ALTER_DROP_DETACHED, read_partition },
    { "DROP", ALTER_DROP_PARTITION, read_partition },
    { "DETACH", ALTER_DETACH_PARTITION, read_partition },
    { "ATTACH", ALTER_ATTACH_PARTITION, read_partition_from },
    { "REPLACE", ALTER_REPLACE_PARTITION, read_partition_from },
    { "MOVE", ALTER_MOVE_PARTITION, read_partition_to },
};

static AlterCommand read_command(Parser *parser)
{
    size_t start = token_start(parser->text, parser->token);
    if (token_is_any(parser->token, "FREEZE UNFREEZE FETCH FORGET REWRITE") ||
        token_is_any(peek(parser, 1), "REFRESH DEFINER SQL PATCHES"))
        fail_unsupported(parser, "This form of ALTER TABLE ... ");
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (!take(parser, forms[i].phrase))
            continue;
        AlterCommand command = { forms[i].kind };
        if (forms[i].read)
            forms[i].read(parser, &command);
        command.written = str_copy(parser->arena, str_slice(parser->text, start, parser->consumed - start));
        return command;
    }
    fail_expected(parser, "a command, such as ADD COLUMN, UPDATE or DROP PARTITION");
}

void read_alter(Parser *parser, Statement *statement)
{
    if (take_entity_statement(parser, statement, ACCESS_ALTER))
        return;
    statement->temporary = take(parser, "TEMPORARY");
    if (looking_at(parser, "DATABASE"))
        fail_unsupported(parser, "ALTER ");
    expect(parser, "TABLE");
    read_target(parser, statement);
    do {
        bool is_enclosed = take(parser, "(");
        LIST_ADD(parser->arena, &statement->commands, read_command(parser));
        if (is_enclosed)
            expect(parser, ")");
    } while (take(parser, ","));
}

void read_delete(Parser *parser, Statement *statement)
{
    AlterCommand command = { ALTER_HIDE };
    expect(parser, "FROM");
    read_target(parser, statement);
    read_condition(parser, &command);
    LIST_ADD(parser->arena, &statement->commands, command);
    statement->is_lightweight = true;
}

void read_update(Parser *parser, Statement *statement)
{
    AlterCommand command = { ALTER_UPDATE };
    read_target(parser, statement);
    expect(parser, "SET");
    read_changes(parser, &command);
    LIST_ADD(parser->arena, &statement->commands, command);
    statement->is_lightweight = true;
}

static void read_indexed_table(Parser *parser, Statement *statement)
{
    statement->kind = STATEMENT_ALTER;
    expect(parser, "ON");
    read_target(parser, statement);
}

void read_create_index(Parser *parser, Statement *statement)
{
    AlterCommand command = { ALTER_ADD_INDEX, .optional = take(parser, "IF NOT EXISTS") };
    Str name = read_name(parser, "an index's name");
    read_indexed_table(parser, statement);
    command.index = read_index(parser, name);
    command.written = str_format(parser->arena, "ADD INDEX %s", name.data);
    LIST_ADD(parser->arena, &statement->commands, command);
}

void read_drop_index(Parser *parser, Statement *statement)
{
    AlterCommand command = { ALTER_DROP_INDEX };
    read_subject(parser, &command);
    read_indexed_table(parser, statement);
    command.written = str_format(parser->arena, "DROP INDEX %s", command.name.data);
    LIST_ADD(parser->arena, &statement->commands, command);
}
