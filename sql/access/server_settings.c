#include "sql/access/server_settings.h"

#include "runtime/ipc/bulletin.h"

static Bulletin *bulletin;

void server_settings_publish(const Settings *settings)
{
    if (!bulletin)
        bulletin = bulletin_create(sizeof *settings);
    bulletin_post(bulletin, settings);
}

const Settings *server_settings(void)
{
    static Settings own;
    static u64 seen;
    if (!bulletin)
        return &default_settings;
    bulletin_fetch(bulletin, &seen, &own);
    return &own;
}
