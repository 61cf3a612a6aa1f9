/* System tables that clients ask about, and that have little to say of one host with one disk. */
#include "sql/engines/system/system.h"

static void fill_nothing(Context *context, Listing *rows)
{
}

const SystemTable system_warnings = { "warnings", "SystemWarnings", "No rows: the server's warnings go to its own log.",
                                      "message String, message_format_string LowCardinality(String)", fill_nothing };

static void fill_storage_policies(Context *context, Listing *rows)
{
    listing_add_text(rows, "default");
    listing_add_text(rows, "default");
    listing_add_integer(rows, 1);
    add_texts(rows, (Names){ &STR("default"), 1 });
    listing_skip(rows, 2);
}

const SystemTable system_storage_policies = {
    "storage_policies", "SystemStoragePolicies", "The one policy, which keeps everything on the one disk.",
    "policy_name String, volume_name String, volume_priority UInt64, disks Array(String), max_data_part_size UInt64,"
    " move_factor Float32",
    fill_storage_policies
};
