/* SYSTEM statements. */
#include "sql/syntax/grammar.h"

typedef enum { NO_TARGET, OPTIONAL_TARGET, ONE_TARGET } TargetRule;

static const struct {
    const char *phrase;
    TargetRule target;
    SystemCommand command;
    StatementKind kind; /* if it has one of its own */
} commands[] = {
    { "STOP MERGES", OPTIONAL_TARGET, .kind = STATEMENT_STOP_MERGES },
    { "STOP TTL MERGES", OPTIONAL_TARGET, .kind = STATEMENT_STOP_MERGES },
    { "START MERGES", OPTIONAL_TARGET, .kind = STATEMENT_START_MERGES },
    { "START TTL MERGES", OPTIONAL_TARGET, .kind = STATEMENT_START_MERGES },
    { "STOP MOVES", OPTIONAL_TARGET, .kind = STATEMENT_STOP_MERGES },
    { "START MOVES", OPTIONAL_TARGET, .kind = STATEMENT_START_MERGES },
    { "RELOAD DICTIONARY", ONE_TARGET, SYSTEM_RELOAD_DICTIONARY },
    { "RELOAD DICTIONARIES", NO_TARGET, SYSTEM_RELOAD_DICTIONARY },
    { "REFRESH VIEW", ONE_TARGET, SYSTEM_REFRESH_VIEW },
    { "WAIT VIEW", ONE_TARGET, SYSTEM_WAIT_VIEW },
    { "STOP VIEW", ONE_TARGET, SYSTEM_STOP_VIEW },
    { "STOP VIEWS", NO_TARGET, SYSTEM_STOP_VIEW },
    { "START VIEW", ONE_TARGET, SYSTEM_START_VIEW },
    { "START VIEWS", NO_TARGET, SYSTEM_START_VIEW },
    { "SYNC REPLICA", ONE_TARGET, SYSTEM_SYNC_REPLICA },
    { "RESTORE REPLICA", ONE_TARGET, SYSTEM_RESTORE_REPLICA },
    { "STOP FETCHES", OPTIONAL_TARGET, SYSTEM_STOP_FETCHES },
    { "START FETCHES", OPTIONAL_TARGET, SYSTEM_START_FETCHES },

    { "FLUSH ASYNC INSERT QUEUE", OPTIONAL_TARGET },
    { "FLUSH DISTRIBUTED", OPTIONAL_TARGET },
    { "SYNC FILE CACHE" },
    { "RELOAD FUNCTIONS" },
    { "RELOAD ASYNCHRONOUS METRICS" },
    { "JEMALLOC PURGE" },
    { "LOAD PRIMARY KEY", OPTIONAL_TARGET },
    { "UNLOAD PRIMARY KEY", OPTIONAL_TARGET },
    { "PREWARM MARK CACHE", ONE_TARGET },
    { "PREWARM PRIMARY INDEX CACHE", ONE_TARGET },
    { "WAIT LOADING PARTS", ONE_TARGET },
    { "STOP CLEANUP", OPTIONAL_TARGET },
    { "START CLEANUP", OPTIONAL_TARGET },
};

static bool at_ending(const Parser *parser)
{
    return at_statement_end(parser) || token_is_any(parser->token, "FORMAT SETTINGS");
}

/* 'db.name' stands for db.name. */
static void read_quoted_target(Parser *parser, Statement *statement)
{
    Str rest = read_string(parser, "a name");
    if (memchr(rest.data, '.', rest.size))
        statement->target.database = str_copy(parser->arena, str_take_until(&rest, '.'));
    statement->target.name = rest;
    if (!rest.size)
        fail_syntax(parser, "the name before this is empty");
}

/* DROP MARK CACHE and all the others. */
static bool take_cache_command(Parser *parser)
{
    enum { MOST_WORDS = 5 };
    u32 words = 1;
    while (words < MOST_WORDS && peek(parser, words).kind == TOKEN_WORD && !token_is(peek(parser, words), "CACHE"))
        words++;
    if (!token_is_any(parser->token, "DROP CLEAR") || !token_is(peek(parser, words), "CACHE"))
        return false;
    for (u32 i = 0; i <= words; i++)
        advance(parser);
    if (take(parser, "FOR"))
        read_name(parser, "what the cache is for");
    else if (take(parser, "TAG"))
        read_string(parser, "a tag in quotes");
    return true;
}

static void read_drop_replica(Parser *parser, Statement *statement)
{
    statement->system = SYSTEM_DROP_REPLICA;
    read_cluster(parser, statement);
    statement->replica = read_string(parser, "a replica's name in quotes");
    if (take(parser, "FROM TABLE")) {
        statement->target = read_table_name(parser);
    } else if (take(parser, "FROM DATABASE")) {
        statement->target.database = read_name(parser, "a database");
    } else if (take(parser, "FROM ZKPATH")) {
        statement->system = SYSTEM_DROP_REPLICA_AT_PATH;
        statement->target.name = read_string(parser, "a path in quotes");
    }
}

void read_system(Parser *parser, Statement *statement)
{
    if (parser->token.kind != TOKEN_WORD)
        fail_expected(parser, "a command, such as STOP MERGES");
    statement->only_ttl = token_is(peek(parser, 1), "TTL");
    statement->only_moves = token_is(peek(parser, 1), "MOVES");
    if (take(parser, "DROP REPLICA")) {
        read_drop_replica(parser, statement);
        return;
    }
    if (take_cache_command(parser)) {
        read_cluster(parser, statement);
        return;
    }
    if (take(parser, "FLUSH LOGS")) {
        statement->system = SYSTEM_FLUSH_LOGS;
        read_cluster(parser, statement);
        for (bool more = !at_ending(parser); more; more = take(parser, ","))
            read_table_name(parser);
        return;
    }
    size_t i = 0;
    while (i < COUNT_OF(commands) && !take(parser, commands[i].phrase))
        i++;
    if (i == COUNT_OF(commands))
        fail(NOT_IMPLEMENTED, "SYSTEM %.*s %.*s is not supported", STR_ARG(parser->token.text),
             STR_ARG(peek(parser, 1).text));
    statement->system = commands[i].command;
    if (commands[i].kind)
        statement->kind = commands[i].kind;
    read_cluster(parser, statement);
    if (commands[i].target == NO_TARGET || (commands[i].target == OPTIONAL_TARGET && at_ending(parser)))
        return;
    if (parser->token.kind == TOKEN_STRING)
        read_quoted_target(parser, statement);
    else
        read_target(parser, statement);
    /* Each asks for no more than is always done. */
    if (statement->system == SYSTEM_SYNC_REPLICA && token_is_any(parser->token, "STRICT LIGHTWEIGHT PULL"))
        advance(parser);
}
