/* The `stoa` command. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "actors/supervisor/title.h"
#include "runtime/base/memory.h"
#include "runtime/base/version.h"
#include "tools/client/front.h"
#include "tools/commands.h"
#include "tools/server_options.h"

typedef struct {
    const char *name;
    void (*run)(Arena *arena, Options *options);
    const char *usage; /* NULL for the server, whose options describe themselves */
    bool exits_with_error_code;
} Command;

#define FRONT_USAGE                                                                                      \
    "  --query, -q SQL     statements, separated by semicolons; read from standard input unless given\n" \
    "  --queries-file FILE\n"                                                                            \
    "  --format, -f NAME   of results, as is --output-format\n"                                          \
    "  --database, -d NAME\n"                                                                            \
    "  --param_NAME VALUE  for {NAME:Type} in the statements\n"                                          \
    "  --SETTING VALUE     such as --max_threads 1\n"                                                    \
    "  --time, --progress, --echo, --ignore-error, --vertical and more: see the manual page\n"

static const Command commands[] = {
    { "server", command_server },
    { "client", command_client,
      "stoa client [OPTION...] [SQL]        Runs statements on a server, or prompts for them.\n"
      "  --host, -h HOST     localhost unless given\n"
      "  --port PORT         the server's --tcp-port; 9000 unless given, or 9440 with --secure\n"
      "  --secure, -s        uses TLS; see also --ca-file FILE and --accept-invalid-certificate\n"
      "  --data DIR          connects through that data folder's socket instead\n"
      "  --user, -u NAME\n"
      "  --password [TEXT]   asks for it if none follows\n" FRONT_USAGE,
      .exits_with_error_code = true },
    { "local", command_local,
      "stoa local [OPTION...] [SQL]         Runs statements with no server, or prompts for them.\n"
      "  --file, -F PATH     what `table` reads; standard input unless given\n"
      "  --input-format NAME, --structure, -S COLUMNS, --table, -N NAME   describe that table\n"
      "  --copy              prints all of that table\n"
      "  --path DIR          a data folder, which only a statement that writes will change\n"
      "  --max-memory SIZE\n" FRONT_USAGE },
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
        front_print_error(&error);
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

static void print_usage(FILE *out, const Command *command)
{
    if (command->usage)
        fputs(command->usage, out);
    else
        server_options_print_usage(out);
}

int main(int argument_count, char **arguments)
{
    memory_setup();
    arguments = title_setup(arguments);
    /* The calls that raise these report an error as well. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    const char *name = argument_count > 1 ? arguments[1] : "";
    if (strcmp(name, "--version") == 0 || (argument_count == 3 && strcmp(arguments[2], "--version") == 0)) {
        puts("Stoa, compatible with ClickHouse " COMPATIBLE_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i].name) != 0)
            continue;
        if (!asks_for_help(arguments + 2))
            return run(&commands[i], arguments + 2);
        print_usage(stdout, &commands[i]);
        return EXIT_SUCCESS;
    }
    FILE *out = asks_for_help(arguments + 1) ? stdout : stderr;
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        fputs(i ? "\n" : "", out);
        print_usage(out, &commands[i]);
    }
    return asks_for_help(arguments + 1) ? EXIT_SUCCESS : EXIT_FAILURE;
}
