/* Where parts can be kept. */
#include "sql/engines/tiers/disks.h"

#include "sql/engines/system/system.h"
#include "sql/functions/server.h"
#include "sql/host.h"

static void add_disk(Listing *rows, Str name, Str path, DiskSpace space, bool is_remote)
{
    listing_add_str(rows, name);
    listing_add_str(rows, path);
    listing_add_integer(rows, space.available);
    listing_add_integer(rows, space.total);
    listing_add_integer(rows, space.available);
    listing_skip(rows, 1);
    listing_add_text(rows, is_remote ? "ObjectStorage" : "Local");
    listing_add_text(rows, is_remote ? "S3" : "None");
    listing_add_text(rows, is_remote ? "Local" : "None");
    listing_skip(rows, 3);
    listing_add_integer(rows, is_remote);
    listing_skip(rows, 2);
}

static void fill_disks(Context *context, Listing *rows)
{
    add_disk(rows, STR(DEFAULT_DISK), str_format(context->arena, "%s/", context->host->data_folder),
             server_disk_space(context), false);
    FOR_EACH (disk, disks_all()->disks)
        add_disk(rows, disk->name, bucket_call(context->arena, disk->bucket, "GET", disk->prefix, NULL).url,
                 (DiskSpace){ .available = UINT64_MAX, .total = UINT64_MAX }, true);
}

const SystemTable system_disks = {
    "disks", "SystemDisks", "The file system that holds the data folder, and the configuration's S3 disks.",
    "name String, path String, free_space UInt64, total_space UInt64, unreserved_space UInt64, keep_free_space UInt64,"
    " type String, object_storage_type String, metadata_type String, is_encrypted UInt8, is_read_only UInt8,"
    " is_write_once UInt8, is_remote UInt8, is_broken UInt8, cache_path String",
    fill_disks
};

static void add_policy(Listing *rows, const StoragePolicy *policy)
{
    FOR_EACH (volume, policy->volumes) {
        listing_add_str(rows, policy->name);
        listing_add_str(rows, volume->name);
        listing_add_integer(rows, volume - policy->volumes.items + 1);
        add_texts(rows, (Names){ &volume->disk, 1 });
        listing_skip(rows, 2);
    }
}

static void fill_storage_policies(Context *context, Listing *rows)
{
    add_policy(rows, storage_policy_find(STR(DEFAULT_DISK)));
    FOR_EACH (policy, disks_all()->policies)
        add_policy(rows, policy);
}

const SystemTable system_storage_policies = {
    "storage_policies", "SystemStoragePolicies", "The volumes of each storage policy.",
    "policy_name String, volume_name String, volume_priority UInt64, disks Array(String), max_data_part_size UInt64,"
    " move_factor Float32",
    fill_storage_policies
};
