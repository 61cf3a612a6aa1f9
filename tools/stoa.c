/* The `stoa` command. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "actors/job.h"
#include "actors/supervisor/title.h"
#include "runtime/base/memory.h"
#include "runtime/base/version.h"
#include "tools/commands.h"

typedef struct {
    const char *name;
    void (*run)(Arena *arena, Options *options);
    const char *usage;
    bool exits_with_error_code;
} Command;

static const Command commands[] = {
    { "server", command_server,
      "stoa server --data DIR [OPTION...]   Serves a data folder until SIGTERM.\n"
      "  --http-port PORT    8123 unless given; 0 takes any free port\n"
      "  --tcp-port PORT     for the native protocol and stoa client; 9000 unless given\n"
      "  --https-port PORT, --tcp-port-secure PORT   the same two over TLS; closed unless given\n"
      "  --require-tls       keeps the plain ports on loopback, whatever --listen says\n"
      "  --tls-certificate FILE, --tls-key FILE      in PEM\n"
      "  --listen ADDRESS    loopback unless given; may be repeated\n"
      "  --user-files DIR    where file() reads and writes; DIR/user_files unless given\n"
      "  --max-memory SIZE   for all processes, such as 512M; 90% of the machine's unless given\n"
      "  --stall-timeout S   seconds before a stopped process is replaced; 1 unless given, 0 for never\n" },
    { "client", command_client,
      "stoa client [OPTION...]              Runs statements on a server of this host, or prompts for them.\n"
      "  --port PORT         the server's --tcp-port; 9000 unless given\n"
      "  --data DIR          the server of that data folder, as is --address ipc://DIR/client.socket\n"
      "  --query, -q SQL     statements, separated by semicolons; read from standard input unless given\n"
      "  --time, -t          prints each statement's seconds on standard error\n"
      "  --user NAME, --password TEXT, --query_id ID\n"
      "  --format, --database, --param_NAME, --SETTING   as for stoa local\n",
      .exits_with_error_code = true },
    { "local", command_local,
      "stoa local --query SQL [OPTION...]   Runs statements with no server.\n"
      "  --query, -q SQL     statements, separated by semicolons; read from standard input unless given\n"
      "  --path DIR          keeps tables there; otherwise they end with the command\n"
      "  --format NAME       of results, as is --output-format\n"
      "  --database NAME\n"
      "  --max-memory SIZE\n"
      "  --param_NAME VALUE  for {NAME:Type} in the statements\n"
      "  --SETTING VALUE     such as --max_threads 1\n" },
};

typedef struct {
    Arena *arena;
    const Command *command;
    Options options;
} Invocation;

static void invoke(void *argument)
{
    Invocation *invocation = argument;
    invocation->command->run(invocation->arena, &invocation->options);
}

static int run(const Command *command, char **arguments)
{
    Invocation invocation = { arena_create(), command, { arguments } };
    Error error;
    bool succeeded = guard(invoke, &invocation, &error);
    if (!succeeded)
        fputs(error_for_client(invocation.arena, &error).data, stderr);
    arena_destroy(invocation.arena);
    if (succeeded)
        return EXIT_SUCCESS;
    return command->exits_with_error_code && (u8)error.code ? (u8)error.code : EXIT_FAILURE;
}

/* With a value after it, -h names a host. */
static bool asks_for_help(char **rest)
{
    return rest[0] && (strcmp(rest[0], "--help") == 0 || (strcmp(rest[0], "-h") == 0 && !rest[1]));
}

int main(int argument_count, char **arguments)
{
    memory_setup();
    arguments = title_setup(arguments);
    /* The calls that raise these report an error as well. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    const char *name = argument_count > 1 ? arguments[1] : "";
    if (strcmp(name, "--version") == 0) {
        puts("Stoa, compatible with ClickHouse " COMPATIBLE_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i].name) != 0)
            continue;
        if (!asks_for_help(arguments + 2))
            return run(&commands[i], arguments + 2);
        fputs(commands[i].usage, stdout);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(asks_for_help(arguments + 1) ? stdout : stderr, "%s%s", i ? "\n" : "", commands[i].usage);
    return asks_for_help(arguments + 1) ? EXIT_SUCCESS : EXIT_FAILURE;
}
