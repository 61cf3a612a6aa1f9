/* The server's age, ports, identity and disk. */
#include "sql/functions/server.h"

#include <errno.h>
#include <libgen.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "runtime/base/clock.h"
#include "runtime/io/io.h"
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/host.h"

DiskSpace server_disk_space(const Context *context)
{
    const char *folder = context->host && context->host->data_folder ? context->host->data_folder : ".";
    struct statvfs disk;
    /* `stoa local` makes its folder only when it needs one. */
    if (statvfs(folder, &disk) &&
        (errno != ENOENT || statvfs(dirname((char *)str_copy(context->arena, str_of(folder)).data), &disk)))
        fail_errno(CANNOT_OPEN_FILE, "Cannot measure the data folder's file system");
    return (DiskSpace){ disk.f_blocks * disk.f_frsize, disk.f_bavail * disk.f_frsize };
}

static void bind_space(Context *context, Call *call)
{
    if (call->count && !str_is(call_constant_str(context, call, 0), "default"))
        fail(BAD_ARGUMENTS, "The only disk is named 'default'");
    DiskSpace disk = server_disk_space(context);
    call->replacement =
        expr_integer(context, type_of(TYPE_UINT64), *(const bool *)call->data ? disk.available : disk.total);
}

f64 server_uptime(const Context *context)
{
    return context->host ? (f64)(clock_now_ns() - context->host->started_ns) / NS_PER_SECOND : 0;
}

static void bind_uptime(Context *context, Call *call)
{
    call->replacement = expr_integer(context, type_of(TYPE_UINT32), (u64)server_uptime(context));
}

static void bind_tcp_port(Context *context, Call *call)
{
    call->replacement = expr_integer(context, type_of(TYPE_UINT16), context->host ? context->host->tcp_port : 0);
}

static void bind_port(Context *context, Call *call)
{
    Str name = call_constant_str(context, call, 0);
    const Host *host = context->host;
    if (!str_is(name, "http_port") && !str_is(name, "tcp_port"))
        fail(CLUSTER_DOESNT_EXIST, "The server has no port named '%.*s'", STR_ARG(name));
    u16 port = !host ? 0 : str_is(name, "http_port") ? host->http_port : host->tcp_port;
    call->replacement = expr_integer(context, type_of(TYPE_UINT16), port);
}

/* All zeros for a folder that no server has had. */
static void bind_uuid(Context *context, Call *call)
{
    char text[] = "00000000-0000-0000-0000-000000000000";
    const char *folder = context->host ? context->host->data_folder : NULL;
    const char *path = folder ? str_format(context->arena, "%s/" SERVER_UUID_FILE, folder).data : NULL;
    if (path && access(path, F_OK) == 0)
        io_read(io_open(context->arena, path), text, sizeof text - 1, 0);
    call->replacement = EXPR_CALL_OF(context, "toUUID", expr_string(context, str_of(text)));
}

// clang-format off
const Function server_functions[] = {
    { "filesystemCapacity", 0, 1, bind_space, .data = &(const bool){ false }, .describes_query = true,
      .doc = "The bytes of the file system that holds the data.", .example = { "filesystemCapacity() > 0", "1" } },
    { "filesystemAvailable", 0, 1, bind_space, .data = &(const bool){ true }, .aliases = "filesystemUnreserved",
      .describes_query = true,
      .doc = "How many of those are free.", .example = { "filesystemAvailable() <= filesystemCapacity()", "1" } },
    { "uptime", 0, 0, bind_uptime, .describes_query = true,
      .doc = "The seconds since the server started.", .example = { "toTypeName(uptime())", "UInt32" } },
    { "tcpPort", 0, 0, bind_tcp_port, .describes_query = true,
      .doc = "The port of the native protocol, or 0.", .example = { "toTypeName(tcpPort())", "UInt16" } },
    { "getServerPort", 1, 1, bind_port, .describes_query = true,
      .doc = "The server's 'http_port' or 'tcp_port', or 0 if that is closed.",
      .example = { "toTypeName(getServerPort('http_port'))", "UInt16" } },
    { "serverUUID", 0, 0, bind_uuid, .describes_query = true,
      .doc = "An id that the data folder got when a server first had it.",
      .example = { "toTypeName(serverUUID())", "UUID" } },
    { 0 },
};
// clang-format on
