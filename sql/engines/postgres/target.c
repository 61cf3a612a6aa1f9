/* Which server and table the arguments of an engine, a table function or a dictionary's source name. */
#include <stdlib.h>

#include "sql/access/access.h"
#include "sql/engines/postgres/postgres.h"
#include "sql/engines/postgres/quote.h"
#include "sql/engines/words.h"
#include "sql/functions/text/characters.h"
#include "sql/outside/reach.h"

#define USUAL_PORT "5432"
#define POSITIONAL_KEYS "addresses_expr database|db table user|username password schema on_conflict"
#define SERVER_KEYS "host|hostname port sslmode sslrootcert"
#define ADDRESSING_KEYS "addresses_expr " SERVER_KEYS

static const Signature table_signature = { "PostgreSQL", PRIVILEGE_POSTGRES, POSITIONAL_KEYS, SERVER_KEYS,
                                           ADDRESSING_KEYS };
/* The last three only save work, and the whole source is read each time. */
static const Signature dictionary_signature = { "A POSTGRESQL source", PRIVILEGE_POSTGRES, POSITIONAL_KEYS,
                                                SERVER_KEYS " query where invalidate_query update_field update_lag",
                                                ADDRESSING_KEYS };

/* Empty if it is not given. libpq would take a zero byte for the end. */
static Str text_of(Context *context, OutsideArguments arguments, const char *key)
{
    Str text = outside_text(context, arguments, key);
    if (text.size && memchr(text.data, 0, text.size))
        fail(BAD_ARGUMENTS, "PostgreSQL's argument `%s` cannot hold a zero byte", key);
    return text.size ? text : STR("");
}

/* libpq would put the Unix user's name in place of an empty one. */
static Str required_text(Context *context, OutsideArguments arguments, const char *key)
{
    Str text = text_of(context, arguments, key);
    if (!text.size)
        fail(BAD_ARGUMENTS, "PostgreSQL's argument `%s` is missing or empty", key);
    return text;
}

static u16 parse_port(Str text)
{
    u64 port = strspn(text.data, "0123456789") == text.size ? strtoul(text.data, NULL, 10) : 0;
    if (port == 0 || port > UINT16_MAX)
        fail(BAD_ARGUMENTS, "PostgreSQL's port must be a number from 1 to %d", UINT16_MAX);
    return port;
}

static void set_address(Context *context, OutsideArguments arguments, PostgresServer *server)
{
    Str address = text_of(context, arguments, "addresses_expr");
    Str host = address.size ? address : required_text(context, arguments, "host");
    Str port = text_of(context, arguments, "port");
    if (strpbrk(host.data, "|,{"))
        fail(NOT_IMPLEMENTED, "PostgreSQL takes one address, and not a list of replicas");
    const char *colon = strrchr(address.data, ':');
    if (colon && !str_ends_with(address, STR("]"))) {
        host.size = colon - address.data;
        port = str_of(colon + 1);
    }
    if (str_starts_with(host, STR("[")) && str_ends_with(host, STR("]")))
        host = str_slice(host, 1, host.size - 2);
    if (!host.size || strchr("/@", host.data[0]))
        fail(BAD_ARGUMENTS, "PostgreSQL's address must be a host and a port. Unix sockets are not used");
    server->host = str_copy(context->shared, host);
    server->port = parse_port(port.size ? port : STR(USUAL_PORT));
    reach_check_host(server->host, server->port);
}

static PostgresServer server_of(Context *context, OutsideArguments arguments, Caller caller)
{
    PostgresServer server = { .database = required_text(context, arguments, "database"),
                              .user = required_text(context, arguments, "user"),
                              .password = text_of(context, arguments, "password"),
                              .ssl_mode = text_of(context, arguments, "sslmode"),
                              .root_certificate = text_of(context, arguments, "sslrootcert") };
    set_address(context, arguments, &server);
    if (!server.ssl_mode.size)
        server.ssl_mode = server.root_certificate.size ? STR("verify-full") : STR("prefer");
    if (!word_is_among(server.ssl_mode, "disable allow prefer require verify-ca verify-full"))
        fail(BAD_ARGUMENTS, "sslmode is one of disable, allow, prefer, require, verify-ca and verify-full");
    if (str_starts_with(server.ssl_mode, STR("verify")) && !server.root_certificate.size)
        fail(BAD_ARGUMENTS, "sslmode = '%s' needs sslrootcert", server.ssl_mode.data);
    if (server.root_certificate.size && caller == CALLED_BY_USER)
        access_need(context, PRIVILEGE_READ_ON_FILE, EVERYTHING);
    return server;
}

static void set_table(Context *context, OutsideArguments arguments, PostgresTarget *target)
{
    Arena *shared = context->shared;
    Str schema = text_of(context, arguments, "schema");
    target->name = postgres_quote_name(shared, required_text(context, arguments, "table"));
    if (schema.size)
        target->name = str_format(shared, "%s.%s", postgres_quote_name(shared, schema).data, target->name.data);
    target->source = target->name;
}

const PostgresTarget *postgres_target(Context *context, const Node *call, Caller caller)
{
    OutsideArguments arguments = outside_arguments(context, &table_signature, call, caller);
    PostgresTarget *target = ARENA_NEW(context->shared, PostgresTarget, server_of(context, arguments, caller),
                                       .on_conflict = text_of(context, arguments, "on_conflict"));
    set_table(context, arguments, target);
    return target;
}

/* NAME collection TABLE 't' becomes (collection, table = 't'). */
static const Node *source_as_call(Context *context, const DictionaryClause *source)
{
    Arena *arena = context->arena;
    Nodes nodes = { 0 };
    FOR_EACH (option, source->options)
        if (str_is(option->name, "NAME"))
            LIST_ADD(arena, &nodes, node_word(arena, outside_value(context, option->value)));
    FOR_EACH (option, source->options) {
        Buffer key = { arena };
        for (size_t i = 0; i < option->name.size; i++)
            buffer_add_byte(&key, (char)ascii_lower((u8)option->name.data[i]));
        const Node *pair[] = { node_word(arena, buffer_finish(&key)), option->value };
        if (!str_is(option->name, "NAME"))
            LIST_ADD(arena, &nodes, node_call(arena, STR("equals"), pair, COUNT_OF(pair)));
    }
    return node_call(arena, source->name, nodes.items, nodes.count);
}

const PostgresTarget *postgres_dictionary_target(Context *context, const DictionaryClause *source)
{
    OutsideArguments arguments =
        outside_arguments(context, &dictionary_signature, source_as_call(context, source), CALLED_BY_USER);
    PostgresTarget *target = ARENA_NEW(context->shared, PostgresTarget, server_of(context, arguments, CALLED_BY_USER));
    Str query = text_of(context, arguments, "query");
    Str where = text_of(context, arguments, "where");
    if (query.size && (where.size || text_of(context, arguments, "table").size))
        fail(BAD_ARGUMENTS, "A POSTGRESQL source takes either a QUERY, or a TABLE and perhaps WHERE");
    target->is_query = query.size > 0;
    if (target->is_query)
        target->name = STR("query");
    else
        set_table(context, arguments, target);
    if (where.size)
        query = str_format(context->arena, "SELECT * FROM %s WHERE %s", target->source.data, where.data);
    while (query.size && (ascii_is_space(query.data[query.size - 1]) || str_ends_with(query, STR(";"))))
        query.size--;
    /* The new line ends a comment. */
    if (target->is_query || where.size)
        target->source = str_format(context->shared, "(%.*s\n) AS source", STR_ARG(query));
    return target;
}
