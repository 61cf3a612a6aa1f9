#include "actors/server.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/data_folder.h"
#include "actors/gateway/gateway.h"
#include "actors/host.h"
#include "actors/messages.h"
#include "actors/port_name.h"
#include "actors/spill_files.h"
#include "actors/supervisor/supervisor.h"
#include "actors/supervisor/title.h"
#include "runtime/base/log.h"
#include "runtime/base/memory.h"
#include "runtime/ipc/rendezvous.h"
#include "storage/catalog/reserve.h"
#include "storage/catalog/writer.h"

#define MOST_PERMANENT_EXECUTORS 4

typedef struct {
    Arena *arena;
    const char *address;
    u16 port; /* 0 becomes the one that the kernel chose */
} Listening;

static void free_addresses(void *addresses)
{
    freeaddrinfo(addresses);
}

static void listen_on(void *argument)
{
    Listening *listening = argument;
    char port[NI_MAXSERV];
    snprintf(port, sizeof port, "%u", listening->port);
    struct addrinfo *found;
    int status = getaddrinfo(listening->address, port, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);
    if (status)
        fail(NETWORK_ERROR, "Cannot listen on %s: %s", listening->address, gai_strerror(status));
    arena_defer(listening->arena, free_addresses, found);

    int listener = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0)
        fail_errno(NETWORK_ERROR, "Cannot listen on %s", listening->address);
    arena_defer_close(listening->arena, listener);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
    if (bind(listener, found->ai_addr, found->ai_addrlen) || listen(listener, SOMAXCONN) ||
        getsockname(listener, found->ai_addr, &found->ai_addrlen))
        fail_errno(NETWORK_ERROR, "Cannot listen on port %s of %s", port, listening->address);
    getnameinfo(found->ai_addr, found->ai_addrlen, NULL, 0, port, sizeof port, NI_NUMERICSERV);
    listening->port = strtoul(port, NULL, 10);
    LIST_ADD(listening->arena, &gateway_http_listeners, listener);
}

/* Returns the port. */
static u16 open_ports(Arena *arena, const ServerOptions *options)
{
    Listening listening = { arena, "127.0.0.1", options->http_port };
    FOR_EACH (address, options->addresses) {
        listening.address = *address;
        listen_on(&listening);
    }
    if (!options->addresses.count) {
        listen_on(&listening);
        /* Many hosts have no IPv6. */
        Error ignored;
        listening.address = "::1";
        guard(listen_on, &listening, &ignored);
    }
    return listening.port;
}

static void close_ports(Role role)
{
    if (role == ROLE_GATEWAY)
        return;
    FOR_EACH (listener, gateway_http_listeners)
        close(*listener);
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
    if (chdir(folder))
        fail_errno(CANNOT_OPEN_FILE, "Cannot enter %s", folder);
    u16 port = open_ports(arena, options);
    if (options->tcp_port)
        port_name_claim(arena, options->tcp_port, folder);

    board_create(BACKGROUND_JOBS + GATEWAY_JOBS, options->memory_limit);
    spill_files_create(folder);
    board->next_transaction = catalog_recover(folder, CATALOG_DURABLE);
    memory_trim();
    title_set(role_name(ROLE_SUPERVISOR), folder);
    supervisor_reserve_seat(ROLE_SUPERVISOR);
    log_info("serving %s over HTTP on port %u", folder, port);
    Cast cast = cast_for(&host);
    cast.stall_timeout_ns = options->stall_timeout_ns;
    supervisor_run(&cast);

    /* Actors are killed, not asked to finish, so tidy up as a start would. */
    unlink(CATALOG_SOCKET);
    unlink(CLIENT_SOCKET);
    catalog_recover(folder, CATALOG_DURABLE);
    Reserve reserve = reserve_of(arena, folder);
    reserve_fill(&reserve);
    log_info("stopped");
}
