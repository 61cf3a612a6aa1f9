/* The disks and storage policies of the server's configuration. */
#pragma once

#include "sql/outside/web/bucket.h"

/* The data folder's name as a disk, and that of the policy which has only it. */
#define DEFAULT_DISK "default"

typedef struct {
    Str name;
    Bucket *bucket;
    Str prefix; /* of its objects' keys */
} Disk;

/* It has one disk. */
typedef struct {
    Str name;
    Str disk;
} Volume;

typedef struct {
    Str name;
    LIST(Volume) volumes; /* new parts belong on the first */
} StoragePolicy;

typedef struct {
    LIST(Disk) disks; /* all but the default one, as for `policies` */
    LIST(StoragePolicy) policies;
    u64 cache_bytes;
} Disks;

/* Before the first fork. It keeps what they point to. Until then there are none. */
void disks_configure(Disks disks);
const Disks *disks_all(void);
/* Fails with UNKNOWN_DISK. */
const Disk *disk_need(Str name);
Str disk_key(Arena *arena, const Disk *disk, Str object);
/* An empty name is the default one's. NULL if there is none. */
const StoragePolicy *storage_policy_find(Str name);
bool storage_policy_has(const StoragePolicy *policy, Str disk);
