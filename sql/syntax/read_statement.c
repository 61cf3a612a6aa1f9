/* Whole statements. CREATE and SELECT have files of their own. */
#include "sql/syntax/grammar.h"
#include "sql/syntax/read_access.h"

void fail_unsupported(const Parser *parser, const char *before)
{
    fail(NOT_IMPLEMENTED, "%s%.*s is not supported", before, STR_ARG(parser->token.text));
}

bool at_statement_end(const Parser *parser)
{
    return parser->token.kind == TOKEN_END || looking_at(parser, ";");
}

bool take_object_kind(Parser *parser, Statement *statement)
{
    static const char *const kinds[] = { "TABLE", "VIEW", "DATABASE", "FUNCTION", "DICTIONARY" };
    Token next = peek(parser, 1);
    bool is_name = next.kind == TOKEN_END || token_is_any(next, ". ;");
    int kind = is_name ? -1 : take_one_of(parser, kinds, COUNT_OF(kinds));
    statement->object = MAX(kind, OBJECT_TABLE);
    return kind >= 0;
}

void read_cluster(Parser *parser, Statement *statement)
{
    if (!take(parser, "ON CLUSTER"))
        return;
    const char *what = "a cluster's name";
    statement->cluster = parser->token.kind == TOKEN_STRING ? read_string(parser, what) : read_name(parser, what);
}

static TableName read_object_name(Parser *parser, ObjectKind object)
{
    if (object == OBJECT_DATABASE)
        return (TableName){ .database = read_name(parser, "a database's name") };
    if (object == OBJECT_FUNCTION)
        return (TableName){ .name = read_name(parser, "a function's name") };
    return read_table_name(parser);
}

void read_target(Parser *parser, Statement *statement)
{
    statement->target = read_object_name(parser, statement->object);
    read_cluster(parser, statement);
}

void read_main_select(Parser *parser, Statement *statement)
{
    const Select *last = statement->select = read_select(parser);
    while (last->kind != SELECT_PLAIN)
        last = last->operands.items[last->operands.count - 1];
    FOR_EACH (change, last->settings)
        LIST_ADD(parser->arena, &statement->settings, *change);
}

static void read_settings(Parser *parser, Statement *statement)
{
    if (take(parser, "SETTINGS"))
        read_setting_changes(parser, &statement->settings);
}

/* The current token is the last before the data. Advancing would lex the data, so the parser stays on it. */
static void stop_before_data(Parser *parser, Insert *insert, Str format)
{
    Str text = parser->text;
    size_t at = parser->consumed = token_end(text, parser->token);
    size_t line_end = at;
    while (line_end < text.size && (text.data[line_end] == ' ' || text.data[line_end] == '\t'))
        line_end++;
    at = line_end;
    line_end += line_end < text.size && text.data[line_end] == '\r';
    insert->data_start = line_end < text.size && text.data[line_end] == '\n' ? line_end + 1 : at;
    insert->format = format;
}

static void read_data_format(Parser *parser, Insert *insert)
{
    if (!token_is_name(parser->token))
        fail_expected(parser, "a format's name");
    stop_before_data(parser, insert, token_value(parser->arena, parser->token));
}

/* In the text from `start` up to the current token. */
static bool calls_input(const Parser *parser, size_t start)
{
    u32 calls = 0;
    for (Token token = lex(parser->text, start); token.text.data < parser->token.text.data;) {
        Token next = lex(parser->text, token_end(parser->text, token));
        calls += token_is(token, "input") && token_is(next, "(");
        token = next;
    }
    if (calls > 1)
        fail(INVALID_USAGE_OF_INPUT, "A statement can call input() only once");
    return calls;
}

static void read_insert_columns(Parser *parser, Insert *insert)
{
    if (!looking_at(parser, "(") || token_starts_select(peek(parser, 1)) || token_is(peek(parser, 1), "(") ||
        take(parser, "( * )"))
        return;
    expect(parser, "(");
    do {
        bool is_matcher = looking_at(parser, "*") || looking_at(parser, "COLUMNS (");
        LIST_ADD(parser->arena, &insert->columns,
                 is_matcher ? read_expression(parser)
                            : node_word(parser->arena, read_dotted_name(parser, "a column's name")));
    } while (take(parser, ",") && !looking_at(parser, ")"));
    expect(parser, ")");
}

static void read_insert_function(Parser *parser, Insert *insert)
{
    Node *call = node_call(parser->arena, read_name(parser, "a table function"), NULL, 0);
    expect(parser, "(");
    call->arguments = read_enclosed(parser, ")");
    insert->function = finish_node(parser, call);
    insert->partition_by = read_after(parser, "PARTITION BY");
}

static void read_insert(Parser *parser, Statement *statement)
{
    Insert *insert = &statement->insert;
    expect(parser, "INTO");
    if (!token_is_any(peek(parser, 1), "( . VALUES FORMAT SELECT"))
        take(parser, "TABLE");
    if (take(parser, "FUNCTION"))
        read_insert_function(parser, insert);
    else
        statement->target = read_table_name(parser);
    read_insert_columns(parser, insert);
    read_settings(parser, statement);
    if (looking_at(parser, "FROM INFILE"))
        fail(UNKNOWN_TYPE_OF_QUERY, "FROM INFILE 'path' names a file of the client's, so it works only in stoa client "
                                    "and stoa local. Send the data with the statement, or use file()");

    if (looking_at(parser, "VALUES")) {
        stop_before_data(parser, insert, STR("Values"));
    } else if (take(parser, "FORMAT")) {
        read_data_format(parser, insert);
    } else if (token_starts_select(parser->token) || token_is_any(parser->token, "( FROM")) {
        size_t start = token_start(parser->text, parser->token);
        read_main_select(parser, statement);
        if (looking_at(parser, "FORMAT") && calls_input(parser, start) && take(parser, "FORMAT"))
            read_data_format(parser, insert);
    } else {
        fail_expected(parser, "VALUES, FORMAT or SELECT");
    }
}

static void read_replace(Parser *parser, Statement *statement)
{
    statement->create.only_replace = true;
    read_create(parser, statement);
}

/* DROP and TRUNCATE are always done by the time that they return, which is all that SYNC asks for. */
static void read_removal(Parser *parser, Statement *statement)
{
    statement->if_exists = take(parser, "IF EXISTS");
    read_target(parser, statement);
    bool may_be_several = statement->kind == STATEMENT_DROP && statement->object != OBJECT_DATABASE &&
                          statement->object != OBJECT_FUNCTION;
    while (may_be_several && take(parser, ","))
        LIST_ADD(parser->arena, &statement->more_targets, read_table_name(parser));
    if (looking_at(parser, ","))
        fail(NOT_IMPLEMENTED, "This statement cannot have several names");
    statement->permanently = statement->kind == STATEMENT_DETACH && take(parser, "PERMANENTLY");
    if (!take(parser, "SYNC"))
        take(parser, "NO DELAY");
}

static void read_attachable_kind(Parser *parser, const char *verb)
{
    if (token_is_any(parser->token, "DATABASE TEMPORARY"))
        fail_unsupported(parser, verb);
    if (!take(parser, "MATERIALIZED VIEW") && !take(parser, "VIEW") && !take(parser, "DICTIONARY"))
        expect(parser, "TABLE");
}

static void read_detach(Parser *parser, Statement *statement)
{
    read_attachable_kind(parser, "DETACH ");
    read_removal(parser, statement);
}

static void read_attach(Parser *parser, Statement *statement)
{
    read_attachable_kind(parser, "ATTACH ");
    statement->if_not_exists = take(parser, "IF NOT EXISTS");
    read_target(parser, statement);
    if (token_is_any(parser->token, "( ENGINE FROM UUID TO AS"))
        fail(NOT_IMPLEMENTED, "ATTACH takes only the name of a table that was detached");
}

static void read_drop(Parser *parser, Statement *statement)
{
    if (take(parser, "INDEX")) {
        read_drop_index(parser, statement);
        return;
    }
    if (take_entity_statement(parser, statement, ACCESS_DROP))
        return;
    statement->temporary = take(parser, "TEMPORARY");
    if (!take_object_kind(parser, statement))
        fail_expected(parser, "TABLE, VIEW, DICTIONARY, DATABASE or FUNCTION");
    read_removal(parser, statement);
}

static void read_truncate(Parser *parser, Statement *statement)
{
    statement->temporary = take(parser, "TEMPORARY");
    statement->keeps_tables = take(parser, "ALL TABLES FROM") || take(parser, "TABLES FROM");
    if (statement->keeps_tables || (token_is_name(peek(parser, 1)) && take(parser, "DATABASE")))
        statement->object = OBJECT_DATABASE;
    else
        take(parser, "TABLE");
    read_removal(parser, statement);
}

static void read_renamings(Parser *parser, Statement *statement, const char *separator)
{
    do {
        Renaming renaming = { read_object_name(parser, statement->object) };
        expect(parser, separator);
        renaming.to = read_object_name(parser, statement->object);
        LIST_ADD(parser->arena, &statement->renamings, renaming);
    } while (take(parser, ","));
    read_cluster(parser, statement);
}

static void read_rename(Parser *parser, Statement *statement)
{
    statement->object = take(parser, "DATABASE") ? OBJECT_DATABASE : OBJECT_TABLE;
    if (statement->object == OBJECT_TABLE && !take(parser, "DICTIONARY"))
        take(parser, "TABLE");
    statement->if_exists = take(parser, "IF EXISTS");
    read_renamings(parser, statement, "TO");
}

static void read_exchange(Parser *parser, Statement *statement)
{
    if (!take(parser, "DICTIONARIES"))
        expect(parser, "TABLES");
    read_renamings(parser, statement, "AND");
}

static void read_optimize(Parser *parser, Statement *statement)
{
    Optimize *optimize = &statement->optimize;
    expect(parser, "TABLE");
    read_target(parser, statement);
    if (take(parser, "PARTITION"))
        optimize->partition = read_partition_name(parser);
    optimize->final = take(parser, "FINAL") || take(parser, "FORCE");
    optimize->deduplicate = take(parser, "DEDUPLICATE");
    if (optimize->deduplicate && take(parser, "BY"))
        optimize->deduplicate_by = read_expressions(parser);
    optimize->cleanup = take(parser, "CLEANUP");
}

static void read_use(Parser *parser, Statement *statement)
{
    if (token_is_name(peek(parser, 1)))
        take(parser, "DATABASE");
    statement->target = read_object_name(parser, OBJECT_DATABASE);
}

static void read_set(Parser *parser, Statement *statement)
{
    if (take_set_role(parser, statement))
        return;
    if (token_is_any(parser->token, "TRANSACTION profile"))
        fail_unsupported(parser, "SET ");
    if (!take(parser, "TIME ZONE")) {
        read_setting_changes(parser, &statement->changes);
        return;
    }
    take(parser, "=");
    LIST_ADD(
        parser->arena, &statement->changes,
        (SettingChange){ STR("session_timezone"), read_string(parser, "a zone's name in quotes"), .quoted = true });
}

static void read_explain(Parser *parser, Statement *statement)
{
    statement->explain = read_explain_kind(parser);
    read_main_select(parser, statement);
}

static void read_describe(Parser *parser, Statement *statement)
{
    if (!take(parser, "TEMPORARY TABLE") && peek(parser, 1).kind != TOKEN_END)
        take(parser, "TABLE");
    if (token_starts_select(parser->token))
        statement->described.subquery = read_select(parser);
    else
        statement->described = read_table_source(parser);
}

/* For EXISTS and SHOW CREATE. */
static void read_any_object(Parser *parser, Statement *statement)
{
    statement->temporary = take(parser, "TEMPORARY");
    take_object_kind(parser, statement);
    read_target(parser, statement);
}

static void read_show_filters(Parser *parser, Statement *statement)
{
    static const char *const phrases[] = { "LIKE", "NOT LIKE", "ILIKE", "NOT ILIKE" };
    static const char *const functions[] = { "like", "notLike", "ilike", "notILike" };
    int match = take_one_of(parser, phrases, COUNT_OF(phrases));
    if (match >= 0) {
        statement->show.match = functions[match];
        statement->show.pattern = read_string(parser, "a pattern in quotes");
    }
    statement->where = read_after(parser, "WHERE");
    statement->show.limit = read_after(parser, "LIMIT");
}

static void read_show(Parser *parser, Statement *statement)
{
    static const char *const kinds[] = { "TABLES",   "DATABASES", "COLUMNS",      "PROCESSLIST",
                                         "SETTINGS", "FUNCTIONS", "DICTIONARIES", "INDEXES",
                                         "CLUSTERS", "MERGES",    "ENGINES" };
    Show *show = &statement->show;
    if (take_show_access(parser, statement))
        return;
    if (take(parser, "CREATE") || token_is_any(parser->token, "TABLE VIEW DATABASE DICTIONARY")) {
        statement->kind = STATEMENT_SHOW_CREATE;
        read_any_object(parser, statement);
        return;
    }
    if (take(parser, "SETTING")) {
        show->kind = SHOW_SETTING;
        statement->target.name = read_name(parser, "a setting's name");
        return;
    }
    take(parser, "EXTENDED");
    show->full = take(parser, "FULL");
    show->changed = take(parser, "CHANGED");
    statement->temporary = take(parser, "TEMPORARY");
    int kind = take(parser, "FIELDS") ? SHOW_COLUMNS : take_one_of(parser, kinds, COUNT_OF(kinds));
    if (kind < 0 && (take(parser, "INDEX") || take(parser, "INDICES") || take(parser, "KEYS")))
        kind = SHOW_INDEXES;
    if (kind < 0 && token_is_any(parser->token, "CLUSTER CURRENT FILESYSTEM"))
        fail_unsupported(parser, "SHOW ");
    if (kind < 0)
        fail_expected(parser, "TABLES, DATABASES, COLUMNS, PROCESSLIST, SETTINGS, FUNCTIONS or CREATE");
    show->kind = kind;
    bool is_of_table = kind == SHOW_COLUMNS || kind == SHOW_INDEXES;
    if (is_of_table) {
        if (!take(parser, "IN"))
            expect(parser, "FROM");
        statement->target = read_table_name(parser);
    }
    if ((is_of_table || kind == SHOW_TABLES || kind == SHOW_DICTIONARIES) &&
        (take(parser, "FROM") || take(parser, "IN")))
        statement->target.database = read_name(parser, "a database's name");
    read_show_filters(parser, statement);
}

static void read_kill(Parser *parser, Statement *statement)
{
    static const char *const modes[] = { "ASYNC", "SYNC", "TEST" };
    if (token_is_any(parser->token, "TRANSACTION PART_MOVE_TO_SHARD"))
        fail_unsupported(parser, "KILL ");
    if (take(parser, "MUTATION"))
        statement->kind = STATEMENT_KILL_MUTATION;
    else
        expect(parser, "QUERY");
    read_cluster(parser, statement);
    expect(parser, "WHERE");
    statement->where = read_expression(parser);
    int mode = take_one_of(parser, modes, COUNT_OF(modes));
    statement->kill_mode = MAX(mode, KILL_ASYNC);
}

static void read_check(Parser *parser, Statement *statement)
{
    if (take_check_grant(parser, statement))
        return;
    if (!take(parser, "TABLE"))
        fail_unsupported(parser, "CHECK ");
    statement->target = read_table_name(parser);
    if (take(parser, "PARTITION"))
        statement->optimize.partition = read_partition_name(parser);
    else if (take(parser, "PART"))
        statement->optimize.partition =
            (PartitionName){ PARTITION_ONE_PART, node_string(parser->arena, read_string(parser, "a part's name")) };
}

/* A reader starts after the keyword, and may refine the kind. */
static const struct {
    const char *keyword;
    StatementKind kind;
    void (*read)(Parser *parser, Statement *statement);
} forms[] = {
    { "INSERT", STATEMENT_INSERT, read_insert },
    { "CREATE", STATEMENT_CREATE_TABLE, read_create },
    { "REPLACE", STATEMENT_CREATE_TABLE, read_replace },
    { "ALTER", STATEMENT_ALTER, read_alter },
    { "DELETE", STATEMENT_ALTER, read_delete },
    { "UPDATE", STATEMENT_ALTER, read_update },
    { "DETACH", STATEMENT_DETACH, read_detach },
    { "ATTACH", STATEMENT_ATTACH, read_attach },
    { "DROP", STATEMENT_DROP, read_drop },
    { "TRUNCATE", STATEMENT_TRUNCATE, read_truncate },
    { "RENAME", STATEMENT_RENAME, read_rename },
    { "EXCHANGE", STATEMENT_EXCHANGE, read_exchange },
    { "OPTIMIZE", STATEMENT_OPTIMIZE, read_optimize },
    { "USE", STATEMENT_USE, read_use },
    { "SET", STATEMENT_SET, read_set },
    { "EXPLAIN", STATEMENT_EXPLAIN, read_explain },
    { "DESCRIBE", STATEMENT_DESCRIBE, read_describe },
    { "DESC", STATEMENT_DESCRIBE, read_describe },
    { "SHOW", STATEMENT_SHOW, read_show },
    { "EXISTS", STATEMENT_EXISTS, read_any_object },
    { "KILL", STATEMENT_KILL_QUERY, read_kill },
    { "CHECK", STATEMENT_CHECK, read_check },
    { "GRANT", STATEMENT_CHANGE_ACCESS, read_grant },
    { "REVOKE", STATEMENT_CHANGE_ACCESS, read_revoke },
    { "SYSTEM", STATEMENT_SYSTEM, read_system },
    { "BACKUP", STATEMENT_BACKUP, read_backup },
    { "RESTORE", STATEMENT_RESTORE, read_backup },
};

static void read_body(Parser *parser, Statement *statement)
{
    if (token_starts_select(parser->token) || token_is_any(parser->token, "( FROM")) {
        read_main_select(parser, statement);
        return;
    }
    if (take_collection_statement(parser, statement))
        return;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (take(parser, forms[i].keyword)) {
            statement->kind = forms[i].kind;
            forms[i].read(parser, statement);
            return;
        }
    }
    if (token_is_any(parser->token, "BEGIN COMMIT MOVE ROLLBACK START UNDROP WATCH"))
        fail_unsupported(parser, "");
    fail_expected(parser, "a statement, such as SELECT, INSERT or CREATE");
}

static void read_ending(Parser *parser, Statement *statement)
{
    read_settings(parser, statement);
    if (looking_at(parser, "INTO OUTFILE"))
        fail(INTO_OUTFILE_NOT_ALLOWED, "INTO OUTFILE 'path' names a file of the client's, so it works only in stoa "
                                       "client and stoa local. Use INSERT INTO FUNCTION file(...)");
    if (take(parser, "FORMAT"))
        statement->format = read_name(parser, "a format's name");
    read_settings(parser, statement);
    if (!at_statement_end(parser))
        fail_expected(parser, "the end of the statement");
}

const Statement *read_statement(Parser *parser)
{
    Statement *statement = ARENA_ZEROED(parser->arena, Statement, 1);
    size_t start = token_start(parser->text, parser->token);
    read_body(parser, statement);
    bool has_data = statement->insert.format.data;
    if (!has_data)
        read_ending(parser, statement);
    statement->text = str_copy(parser->arena, str_slice(parser->text, start, parser->consumed - start));
    while (!has_data && parser->token.kind != TOKEN_END)
        if (!take(parser, ";"))
            fail_syntax(parser, "a request holds one statement, and this is a second");
    return statement;
}
