#include <stdlib.h>
#include <unistd.h>

#include "actors/job.h"
#include "actors/supervisor/title.h"
#include "runtime/ipc/wire.h"
#include "tools/client/remote.h"
#include "tools/commands.h"

typedef struct {
    Front *front;
    StoaOptions server;
    const char *host;
    u16 port; /* 0 for the usual one */
    enum { SECURE_ON_ITS_PORT, SECURE, NOT_SECURE } security;
    bool asks_password;
} Client;

static u32 option_ms(Options *options)
{
    return option_duration_ns(options) / NS_PER_MS;
}

static void take_password(Client *client, Options *options)
{
    const char *next = *options->rest;
    client->asks_password = !options->attached_value && (!next || strncmp(next, "--", 2) == 0 || strcmp(next, "-q") == 0);
    if (client->asks_password)
        return;
    client->server.password = option_text(options);
    /* Takes it out of what `ps` shows. */
    title_set("client", NULL);
}

static void take_option(Client *client, Options *options)
{
    StoaOptions *server = &client->server;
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
    } else if (option_is_any(options, "--external --config-file --config -C -c --connection")) {
        fail(NOT_IMPLEMENTED, "stoa client does not support %.*s", STR_ARG(options->name));
    } else {
        front_take_option(client->front, options);
    }
}

static const char *address_of(const Client *client)
{
    bool is_secure = client->security == SECURE_ON_ITS_PORT ? client->port == WIRE_USUAL_SECURE_PORT
                                                            : client->security == SECURE;
    int port = client->port ? client->port : is_secure ? WIRE_USUAL_SECURE_PORT : WIRE_USUAL_PORT;
    const char *host = client->host ? client->host : "localhost";
    bool needs_brackets = strchr(host, ':') && host[0] != '[';
    return str_format(client->front->arena, "%stcp://%s%s%s:%d", is_secure ? "tls+" : "", needs_brackets ? "[" : "", host,
                      needs_brackets ? "]" : "", port)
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
    front_main(client->front, str_format(arena, "Connected to Stoa at %s.", client->server.address).data);
}
