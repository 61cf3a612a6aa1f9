#include "actors/server.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/data_folder.h"
#include "actors/gateway/gateway.h"
#include "actors/gateway/tls.h"
#include "actors/host.h"
#include "actors/messages.h"
#include "actors/spill_files.h"
#include "actors/supervisor/supervisor.h"
#include "actors/supervisor/title.h"
#include "runtime/base/log.h"
#include "runtime/base/memory.h"
#include "runtime/ipc/wire.h"
#include "storage/catalog/reserve.h"
#include "storage/catalog/writer.h"

#define MOST_PERMANENT_EXECUTORS 4

typedef struct {
    Arena *arena;
    const ServerOptions *options;
    Host *host;
} Opening;

static Addresses plain_addresses(const ServerOptions *options)
{
    return options->requires_tls ? (Addresses){ 0 } : options->addresses;
}

static void open_tcp_port(void *argument)
{
    const Opening *opening = argument;
    const ServerOptions *options = opening->options;
    opening->host->tcp_port =
        listeners_open(opening->arena, plain_addresses(options), options->tcp_port.number, PROTOCOL_NATIVE, false);
}

static void open_secure_port(Arena *arena, const ServerOptions *options, PortOption port, Protocol protocol)
{
    if (!port.is_given)
        return;
    if (!options->tls_certificate)
        fail(BAD_ARGUMENTS, "A secure port needs --tls-certificate and --tls-key");
    log_info("secure %s port: %u", protocol == PROTOCOL_HTTP ? "HTTP" : "native",
             listeners_open(arena, options->addresses, port.number, protocol, true));
}

static void open_ports(Arena *arena, const ServerOptions *options, Host *host)
{
    if (!options->tls_certificate != !options->tls_key)
        fail(BAD_ARGUMENTS, "--tls-certificate and --tls-key go together");
    if (options->requires_tls && !options->https_port.is_given && !options->tcp_port_secure.is_given)
        fail(BAD_ARGUMENTS, "--require-tls needs --https-port or --tcp-port-secure");
    if (options->tls_certificate)
        tls_load(arena, options->tls_certificate, options->tls_key);
    host->http_port = listeners_open(arena, plain_addresses(options), options->http_port, PROTOCOL_HTTP, false);
    Error error;
    if (guard(open_tcp_port, &(Opening){ arena, options, host }, &error))
        log_info("native port: %u", host->tcp_port);
    else if (options->tcp_port.is_given)
        fail_with(&error);
    else /* Many other programs use 9000. */
        log_info("%s. Choose another with --tcp-port to serve the native protocol", error.message);
    open_secure_port(arena, options, options->https_port, PROTOCOL_HTTP);
    open_secure_port(arena, options, options->tcp_port_secure, PROTOCOL_NATIVE);
}

static void close_ports(Role role)
{
    if (role == ROLE_GATEWAY)
        return;
    FOR_EACH (listener, server_listeners)
        close(listener->socket);
}

static void allow_many_files(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static Cast cast_for(const Host *host)
{
    return (Cast){
        .host = host,
        .roles[ROLE_PARSER] = { parser_main, 1 },
        .roles[ROLE_PLANNER] = { planner_main, 1 },
        .roles[ROLE_EXECUTOR] = { executor_main, MIN(board->cores, MOST_PERMANENT_EXECUTORS) },
        .roles[ROLE_CATALOG] = { catalog_main, 1 },
        .roles[ROLE_MERGER] = { merger_main, 1 },
        .roles[ROLE_MUTATOR] = { mutator_main, MUTATORS },
        .roles[ROLE_LOGGER] = { logger_main, 1 },
        .roles[ROLE_GATEWAY] = { gateway_main, 1 },
        .after_fork = close_ports,
    };
}

void server_run(Arena *arena, const ServerOptions *options)
{
    log_set_role(role_name(ROLE_SUPERVISOR));
    umask(S_IRWXG | S_IRWXO);
    allow_many_files();
    const char *folder = data_folder_make(arena, options->data_folder);
    data_folder_lock(arena, folder);
    supervisor_block_signals();
    const char *files = options->files_folder ? options->files_folder : str_format(arena, "%s/user_files", folder).data;
    Host host = host_make(folder, data_folder_make(arena, files), options->memory_limit);
    open_ports(arena, options, &host);
    if (chdir(folder))
        fail_errno(CANNOT_OPEN_FILE, "Cannot enter %s", folder);
    listeners_open_socket(arena);

    board_create(BACKGROUND_JOBS + GATEWAY_JOBS, options->memory_limit);
    spill_files_create(folder);
    board->next_transaction = catalog_recover(folder, CATALOG_DURABLE);
    board->run = wall_clock_ns();
    data_folder_identify(arena, folder);
    memory_trim();
    title_set(role_name(ROLE_SUPERVISOR), folder);
    supervisor_reserve_seat(ROLE_SUPERVISOR);
    log_info("serving %s over HTTP on port %u", folder, host.http_port);
    Cast cast = cast_for(&host);
    cast.stall_timeout_ns = options->stall_timeout_ns;
    supervisor_run(&cast);

    /* Actors are killed, not asked to finish, so tidy up as a start would. */
    journals_save(folder);
    unlink(CATALOG_SOCKET);
    unlink(WIRE_SOCKET);
    catalog_recover(folder, CATALOG_DURABLE);
    Reserve reserve = reserve_of(arena, folder);
    reserve_fill(&reserve);
    log_info("stopped");
}
