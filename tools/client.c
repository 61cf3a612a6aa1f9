#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "actors/job.h"
#include "actors/supervisor/title.h"
#include "runtime/ipc/wire.h"
#include "tools/client/external.h"
#include "tools/client/remote.h"
#include "tools/commands.h"

#define URL_SCHEME "clickhouse://"

typedef struct {
    Front *front;
    StoaOptions server;
    const char *host;
    u16 port; /* 0 for the usual one */
    enum { SECURE_ON_ITS_PORT, SECURE, NOT_SECURE } security;
    bool asks_password;
    LIST(ExternalFile) externals;
} Client;

static u32 option_ms(Options *options)
{
    return option_duration_ns(options) / NS_PER_MS;
}

/* Takes a password out of what `ps` shows. */
static void hide_arguments(void)
{
    title_set("client", NULL);
}

static void take_password(Client *client, Options *options)
{
    const char *next = *options->rest;
    client->asks_password =
        !options->attached_value && (!next || (next[0] == '-' && next[1] && (next[1] == '-' || !next[2])));
    if (client->asks_password)
        return;
    client->server.password = option_text(options);
    hide_arguments();
}

/* NULL if it is empty. */
static const char *unescaped(Arena *arena, Str text)
{
    Buffer plain = { arena };
    for (size_t i = 0; i < text.size; i++) {
        const char *at = text.data + i;
        bool is_escape = *at == '%' && i + 2 < text.size && isxdigit((u8)at[1]) && isxdigit((u8)at[2]);
        buffer_add_byte(&plain, (char)(is_escape ? strtol((char[]){ at[1], at[2], 0 }, NULL, 16) : *at));
        i += is_escape ? 2 : 0;
    }
    return text.size ? buffer_finish(&plain).data : NULL;
}

/* [user[:password]@]host[:port][/database][?secure] */
static void take_url(Client *client, Str url)
{
    Front *front = client->front;
    Str path = str_take_until(&url, '?');
    Str place = str_take_until(&path, '/');
    if (memchr(place.data, '@', place.size)) {
        Str login = str_take_until(&place, '@');
        client->server.user = unescaped(front->arena, str_take_until(&login, ':'));
        client->server.password = unescaped(front->arena, login);
        hide_arguments();
    }
    if (memchr(place.data, ',', place.size) || (url.size && !str_is(url, "secure") && !str_is(url, "s")))
        fail(BAD_ARGUMENTS, "A connection string takes one host, and no parameter but ?secure");
    const char *colon = str_ends_with(place, STR("]")) ? NULL : memrchr(place.data, ':', place.size);
    size_t host_size = colon ? (size_t)(colon - place.data) : place.size;
    client->host = unescaped(front->arena, str_slice(place, 0, host_size));
    if (colon) {
        Str port = str_copy(front->arena, str_slice(place, host_size + 1, place.size - host_size - 1));
        client->port = option_port(&(Options){ .name = STR("A connection string"), port.data });
    }
    if (path.size) {
        LABEL_SET(front->session.database, str_of(unescaped(front->arena, path)));
        front->names_database = true;
    }
    client->security = url.size ? SECURE : client->security;
}

static void take_option(Client *client, Options *options)
{
    StoaOptions *server = &client->server;
    if (options->attached_value && option_is_any(options, "--secure -s --no-secure --accept-invalid-certificate"))
        fail(BAD_ARGUMENTS, "%.*s takes no value", STR_ARG(options->name));
    if (option_is_any(options, "--host -h")) {
        client->host = option_text(options);
    } else if (option_is(options, "--port")) {
        client->port = option_port(options);
        if (!client->port)
            fail(BAD_ARGUMENTS, "Port 0 names no server");
    } else if (option_is_any(options, "--secure -s --no-secure")) {
        client->security = option_is(options, "--no-secure") ? NOT_SECURE : SECURE;
    } else if (option_is(options, "--ca-file")) {
        server->ca_file = option_text(options);
    } else if (option_is(options, "--accept-invalid-certificate")) {
        server->accepts_any_certificate = true;
    } else if (option_is(options, "--address")) {
        server->address = option_text(options);
    } else if (option_is(options, "--data")) {
        server->address = str_format(client->front->arena, "ipc://%s/" WIRE_SOCKET, option_text(options)).data;
    } else if (option_is_any(options, "--user -u")) {
        server->user = option_text(options);
    } else if (option_is(options, "--password")) {
        take_password(client, options);
    } else if (option_is(options, "--ask-password")) {
        client->asks_password = true;
    } else if (option_is(options, "--connect_timeout")) {
        server->connect_timeout_ms = option_ms(options);
    } else if (option_is_any(options, "--receive_timeout --send_timeout")) {
        server->silence_timeout_ms = option_ms(options);
    } else if (option_is(options, "--compression")) {
        option_text(options);
    } else if (option_is(options, "--external")) {
        LIST_ADD(client->front->arena, &client->externals, external_take(client->front->arena, options));
    } else if (!options->name.size && str_starts_with(str_of(options->attached_value), STR(URL_SCHEME))) {
        take_url(client, str_of(options->attached_value + strlen(URL_SCHEME)));
    } else if (option_is_any(options, "--config-file --config -C -c --connection")) {
        fail(NOT_IMPLEMENTED, "stoa client does not support %.*s", STR_ARG(options->name));
    } else {
        front_take_option(client->front, options);
    }
}

static const char *address_of(const Client *client)
{
    bool is_secure =
        client->security == SECURE_ON_ITS_PORT ? client->port == WIRE_USUAL_SECURE_PORT : client->security == SECURE;
    int port = client->port ? client->port : is_secure ? WIRE_USUAL_SECURE_PORT : WIRE_USUAL_PORT;
    const char *host = client->host ? client->host : "localhost";
    bool needs_brackets = strchr(host, ':') && host[0] != '[';
    return str_format(client->front->arena, "%stcp://%s%s%s:%d", is_secure ? "tls+" : "", needs_brackets ? "[" : "",
                      host, needs_brackets ? "]" : "", port)
        .data;
}

static void ask_password(Client *client)
{
    Arena *arena = client->front->arena;
    const char *user = client->server.user ? client->server.user : DEFAULT_USER;
    const char *password = getpass(str_format(arena, "Password for %s: ", user).data);
    if (!password)
        fail_errno(BAD_ARGUMENTS, "Cannot ask for the password");
    client->server.password = str_copy(arena, str_of(password)).data;
}

static void attach(void *argument)
{
    Client *client = argument;
    remote_attach(client->front, &client->server);
}

static void log_in(Client *client)
{
    if (client->asks_password)
        ask_password(client);
    Error error;
    if (guard(attach, client, &error))
        return;
    bool is_refused = error.code == REQUIRED_PASSWORD || error.code == AUTHENTICATION_FAILED;
    if (!is_refused || client->server.password || !front_will_prompt(client->front))
        fail_with(&error);
    ask_password(client);
    attach(client);
}

void command_client(Arena *arena, Options *options)
{
    Client *client = ARENA_NEW(arena, Client, front_create(arena), .server.user = getenv("CLICKHOUSE_USER"),
                               .server.password = getenv("CLICKHOUSE_PASSWORD"), .host = getenv("CLICKHOUSE_HOST"));
    while (front_next_option(options))
        take_option(client, options);
    if (!client->server.address)
        client->server.address = address_of(client);
    log_in(client);
    FOR_EACH (file, client->externals)
        external_load(client->front, file);
    front_main(client->front, str_format(arena, "Connected to Stoa at %s.", client->server.address).data);
}
