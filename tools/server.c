#include <limits.h>
#include <unistd.h>

#include "tools/commands.h"
#include "tools/server_options.h"

static ServerOptions reread(Arena *arena, const ServerOptions *running, const void *command)
{
    ServerOptions wanted = server_options_read(arena, command);
    server_options_log_fixed(running, &wanted);
    return wanted;
}

void command_server(Arena *arena, Options *options)
{
    char folder[PATH_MAX];
    ServerCommand command = { options->rest, getcwd(folder, sizeof folder) ? folder : "." };
    ServerOptions server = server_options_read(arena, &command);
    if (!server.only_checks)
        server_run(arena, &server, reread, &command);
}
