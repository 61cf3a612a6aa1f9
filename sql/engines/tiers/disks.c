#include "sql/engines/tiers/disks.h"

static Disks configured;

void disks_configure(Disks disks)
{
    configured = disks;
}

const Disks *disks_all(void)
{
    return &configured;
}

const Disk *disk_need(Str name)
{
    FOR_EACH (disk, configured.disks)
        if (str_equal(disk->name, name))
            return disk;
    fail(UNKNOWN_DISK, "The configuration has no disk `%.*s`", STR_ARG(name));
}

Str disk_key(Arena *arena, const Disk *disk, Str object)
{
    return str_format(arena, "%.*s%.*s", STR_ARG(disk->prefix), STR_ARG(object));
}

const StoragePolicy *storage_policy_find(Str name)
{
    enum { SIZE = sizeof DEFAULT_DISK - 1 };
    static Volume only = { { DEFAULT_DISK, SIZE }, { DEFAULT_DISK, SIZE } };
    static const StoragePolicy usual = { { DEFAULT_DISK, SIZE }, { &only, 1 } };
    FOR_EACH (policy, configured.policies)
        if (str_equal(policy->name, name))
            return policy;
    return !name.size || str_is(name, DEFAULT_DISK) ? &usual : NULL;
}

bool storage_policy_has(const StoragePolicy *policy, Str disk)
{
    FOR_EACH (volume, policy->volumes)
        if (str_equal(volume->disk, disk))
            return true;
    return false;
}
