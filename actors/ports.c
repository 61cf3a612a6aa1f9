#include "actors/ports.h"

#include "runtime/base/log.h"

typedef struct {
    const char *socket_name;
    const char *title;
    Protocol protocol;
    bool is_secure;
    PortOption option;
    u16 number; /* 0 until it is open */
} Port;

enum { PORT_HTTP, PORT_NATIVE, PORT_SECURE_HTTP, PORT_SECURE_NATIVE, PORTS };

typedef struct {
    Arena *arena;
    const ServerOptions *options;
    Port *port;
} Opening;

static void open_port(void *argument)
{
    const Opening *opening = argument;
    Port *port = opening->port;
    bool stays_local = opening->options->requires_tls && !port->is_secure;
    port->number = listeners_open(opening->arena, stays_local ? (Addresses){ 0 } : opening->options->addresses,
                                  port->option.number, port->protocol, port->is_secure);
}

static void adopt(Arena *arena, const ServerOptions *options, Port *ports, const PassedSocket *socket)
{
    Port *port = ports;
    while (port < ports + PORTS && strcmp(port->socket_name, socket->name) != 0)
        port++;
    if (port == ports + PORTS)
        fail(BAD_ARGUMENTS,
             "systemd passed a socket whose FileDescriptorName is `%s`. Use http, native, https or "
             "native-secure",
             socket->name);
    if (port->is_secure && !options->tls_certificate)
        fail(BAD_ARGUMENTS, "The socket `%s` needs --tls-certificate and --tls-key", socket->name);
    bool is_loopback;
    port->number = listeners_adopt(arena, (Listener){ port->protocol, port->is_secure, socket->descriptor },
                                   socket->name, &is_loopback);
    if (options->requires_tls && !port->is_secure && !is_loopback)
        fail(BAD_ARGUMENTS, "With --require-tls, the socket `%s` must listen on loopback", socket->name);
}

u16 ports_open(Arena *arena, const ServerOptions *options, PassedSockets passed, Host *host)
{
    Port ports[PORTS] = {
        [PORT_HTTP] = { "http", "HTTP", PROTOCOL_HTTP, false, { options->http_port.number, true } },
        [PORT_NATIVE] = { "native", "native", PROTOCOL_NATIVE, false, options->tcp_port },
        [PORT_SECURE_HTTP] = { "https", "secure HTTP", PROTOCOL_HTTP, true, options->https_port },
        [PORT_SECURE_NATIVE] = { "native-secure", "secure native", PROTOCOL_NATIVE, true, options->tcp_port_secure },
    };
    FOR_EACH (socket, passed)
        adopt(arena, options, ports, socket);
    for (Port *port = ports; port < ports + PORTS; port++) {
        Opening opening = { arena, options, port };
        Error error;
        if (!port->number && port->option.is_given)
            open_port(&opening);
        else if (!port->number && port->option.number && !guard(open_port, &opening, &error))
            /* Many other programs use 9000. */
            log_warning("%s. Choose another with --tcp-port to serve the native protocol", error.message);
        if (port->number && port != &ports[PORT_HTTP])
            log_info("%s port: %u", port->title, port->number);
    }
    if (options->requires_tls && !ports[PORT_SECURE_HTTP].number && !ports[PORT_SECURE_NATIVE].number)
        fail(BAD_ARGUMENTS, "--require-tls needs --https-port or --tcp-port-secure");
    host->http_port = ports[PORT_HTTP].number;
    host->tcp_port = ports[PORT_NATIVE].number;
    return ports[PORT_SECURE_NATIVE].number;
}
