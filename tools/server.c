#include "actors/server.h"
#include "actors/budget.h"
#include "runtime/base/clock.h"
#include "runtime/ipc/wire.h"
#include "tools/commands.h"

#define USUAL_HTTP_PORT 8123

void command_server(Arena *arena, Options *options)
{
    ServerOptions server = { .http_port = USUAL_HTTP_PORT,
                             .tcp_port = { WIRE_USUAL_PORT },
                             .memory_limit = budget_default_limit(),
                             .stall_timeout_ns = NS_PER_SECOND };
    while (options_next(options)) {
        if (option_is(options, "--data"))
            server.data_folder = option_text(options);
        else if (option_is(options, "--http-port"))
            server.http_port = option_port(options);
        else if (option_is(options, "--tcp-port"))
            server.tcp_port = (PortOption){ option_port(options), true };
        else if (option_is(options, "--https-port"))
            server.https_port = (PortOption){ option_port(options), true };
        else if (option_is(options, "--tcp-port-secure"))
            server.tcp_port_secure = (PortOption){ option_port(options), true };
        else if (option_is(options, "--tls-certificate"))
            server.tls_certificate = option_text(options);
        else if (option_is(options, "--tls-key"))
            server.tls_key = option_text(options);
        else if (option_is(options, "--require-tls"))
            server.requires_tls = true;
        else if (option_is(options, "--user-files"))
            server.files_folder = option_text(options);
        else if (option_is(options, "--max-memory"))
            server.memory_limit = option_size(options);
        else if (option_is(options, "--stall-timeout"))
            server.stall_timeout_ns = option_duration_ns(options);
        else if (option_is(options, "--listen"))
            LIST_ADD(arena, &server.addresses, option_text(options));
        else
            option_refuse(options);
    }
    if (!server.data_folder)
        fail(BAD_ARGUMENTS, "stoa server needs --data DIR");
    server_run(arena, &server);
}
