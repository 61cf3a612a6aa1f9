#include "actors/gateway/names.h"

#include <limits.h>
#include <unistd.h>

#include "runtime/base/error.h"
#include "runtime/time/zone.h"

static const char *server_zone;

const char *gateway_host_name(void)
{
    static char name[HOST_NAME_MAX + 1];
    if (!name[0])
        gethostname(name, sizeof name - 1);
    return name;
}

static void find_server_zone(void *unused)
{
    server_zone = zone_name(zone_of_server());
}

const char *gateway_zone_name(void)
{
    Error ignored;
    if (!server_zone && !guard(find_server_zone, NULL, &ignored))
        server_zone = "UTC";
    return server_zone;
}
