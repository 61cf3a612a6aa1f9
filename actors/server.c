#include "actors/server.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/data_folder.h"
#include "actors/gateway/gateway.h"
#include "actors/gateway/tls.h"
#include "actors/host.h"
#include "actors/messages.h"
#include "actors/ports.h"
#include "actors/replicator/client.h"
#include "actors/replicator/sender.h"
#include "actors/spill_files.h"
#include "actors/supervisor/supervisor.h"
#include "actors/supervisor/title.h"
#include "runtime/base/log.h"
#include "runtime/base/memory.h"
#include "runtime/ipc/wire.h"
#include "sql/access/server_settings.h"
#include "sql/engines/kafka/report.h"
#include "sql/engines/tiers/block_cache.h"
#include "storage/catalog/reserve.h"
#include "storage/catalog/writer.h"

#define MOST_PERMANENT_EXECUTORS 4

typedef struct {
    const ServerOptions *options;
    OptionsRereader *reread;
    const void *data;
    Cast *cast;
    Arena *scratch;
} Reloader;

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
        .roles[ROLE_MERGER] = { merger_main, 1 + (disks_all()->disks.count > 0) },
        .roles[ROLE_MUTATOR] = { mutator_main, MUTATORS },
        .roles[ROLE_CONSUMER] = { consumer_main },
        .roles[ROLE_REPLICATOR] = { replicator_main, topology()->zookeeper != NULL },
        .roles[ROLE_MOVER] = { mover_main, disks_all()->disks.count > 0 },
        .roles[ROLE_LOGGER] = { logger_main, 1 },
        .roles[ROLE_HERALD] = { herald_main, topology()->zookeeper && topology()->clusters.count },
        .roles[ROLE_GATEWAY] = { gateway_main, 1 },
        .after_fork = close_ports,
    };
}

static void take_new_options(void *data)
{
    const Reloader *reloader = data;
    ServerOptions wanted = reloader->reread(reloader->scratch, reloader->options, reloader->data);
    if (!wanted.tls_certificate != !reloader->options->tls_certificate)
        log_warning("turning TLS on or off needs a restart");
    else if (wanted.tls_certificate)
        tls_load(reloader->scratch, wanted.tls_certificate, wanted.tls_key);
    server_settings_publish(&wanted.settings);
    reloader->cast->stall_timeout_ns = wanted.stall_timeout_ns;
}

static void reload(void *data)
{
    Reloader *reloader = data;
    systemd_notify("RELOADING=1\nMONOTONIC_USEC=%lu", clock_now_ns() / 1000);
    Error error;
    bool succeeded = guard(take_new_options, reloader, &error);
    arena_reset(reloader->scratch);
    if (succeeded)
        log_info("reloaded the configuration");
    else
        log_error("kept the old configuration: %s", error.message);
    systemd_notify("READY=1\nSTATUS=%s", log_last_message());
}

static const char *make_folder(Arena *arena, const char *given, const char *data_folder, const char *usual_name)
{
    return data_folder_make(arena, given ? given : str_format(arena, "%s/%s", data_folder, usual_name).data);
}

static Host make_host(Arena *arena, const ServerOptions *options, const char *folder)
{
    Host host =
        host_make(folder, make_folder(arena, options->files_folder, folder, "user_files"), options->memory_limit);
    host.backups_folder = make_folder(arena, options->backups_folder, folder, "backups");
    /* file() would read and forge them, whatever the grants on their tables. */
    bool is_exposed =
        str_starts_with(str_format(arena, "%s/", host.backups_folder), str_format(arena, "%s/", host.files_folder));
    if (is_exposed && options->backups_folder)
        fail(BAD_ARGUMENTS, "The folder for backups cannot be inside the one for user files, %s", host.files_folder);
    if (options->topology.zookeeper) {
        host.commit = replicator_client_commit;
        host.ask_replicator = replicator_client_ask;
    }
    return host;
}

static void set_up_disks(const Disks *disks, const char *folder)
{
    disks_configure(*disks);
    if (!disks->disks.count)
        return;
    int file = spill_files_open_nameless(folder);
    if (file < 0)
        log_warning("S3 disks are read without a cache, for which no file can be made: %s", strerror(errno));
    else
        block_cache_create(file, disks->cache_bytes);
}

void server_run(Arena *arena, const ServerOptions *options, OptionsRereader *reread, const void *data)
{
    log_set_role(role_name(ROLE_SUPERVISOR));
    PassedSockets passed = systemd_connect(arena);
    if (options->timezone)
        setenv("TZ", options->timezone, true);
    umask(S_IRWXG | S_IRWXO);
    allow_many_files();
    const char *folder = data_folder_make(arena, options->data_folder);
    data_folder_lock(arena, folder);
    supervisor_block_signals();
    Host host = make_host(arena, options, folder);
    host.consumer_reports = bulletin_create(KAFKA_REPORT_BYTES);
    server_settings_publish(&options->settings);
    reach_configure(options->reach);
    if (options->tls_certificate)
        tls_load(arena, options->tls_certificate, options->tls_key);
    u16 secure_port = ports_open(arena, options, passed, &host);
    Topology hosts = options->topology;
    if (!hosts.self.port)
        hosts.self.port = hosts.uses_tls ? secure_port : host.tcp_port;
    FOR_EACH (listener, server_listeners) {
        struct sockaddr_storage address = { 0 };
        getsockname(listener->socket, (struct sockaddr *)&address, &(socklen_t){ sizeof address });
        if (listener->protocol == PROTOCOL_NATIVE)
            LIST_ADD(arena, &hosts.listening, address);
    }
    topology_set(&hosts);
    sender_configure(options);
    if (chdir(folder))
        fail_errno(CANNOT_OPEN_FILE, "Cannot enter %s", folder);
    listeners_open_socket(arena);

    board_create(BACKGROUND_JOBS + GATEWAY_JOBS, options->memory_limit);
    spill_files_create(folder);
    set_up_disks(&options->disks, folder);
    board->next_transaction = catalog_recover(folder, CATALOG_DURABLE);
    board->run = wall_clock_ns();
    data_folder_identify(arena, folder);
    memory_trim();
    title_set(role_name(ROLE_SUPERVISOR), folder);
    supervisor_reserve_seat(ROLE_SUPERVISOR);
    log_info("serving %s over HTTP on port %u", folder, host.http_port);
    Cast cast = cast_for(&host);
    cast.stall_timeout_ns = options->stall_timeout_ns;
    cast.reload = reload;
    cast.reload_data = &(Reloader){ options, reread, data, &cast, arena_child(arena) };
    /* Clients wait in the sockets' queues for the moment that the gateway takes to start. */
    systemd_notify("READY=1\nSTATUS=%s", log_last_message());
    supervisor_run(&cast);

    /* Actors are killed, not asked to finish, so tidy up as a start would. */
    journals_save(folder);
    unlink(CATALOG_SOCKET);
    unlink(REPLICATOR_SOCKET);
    unlink(WIRE_SOCKET);
    catalog_recover(folder, CATALOG_DURABLE);
    Reserve reserve = reserve_of(arena, folder);
    reserve_fill(&reserve);
    log_info("stopped");
}
