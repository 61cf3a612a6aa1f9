/* System tables that clients ask about, and that have little to say of one host with one disk. */
#include "sql/engines/system/system.h"

static void fill_nothing(Context *context, Listing *rows)
{
}

const SystemTable system_replicas = {
    "replicas", "SystemReplicas", "No rows, since no table is replicated.",
    "database String, table String, engine String, is_leader UInt8, can_become_leader UInt8, is_readonly UInt8,"
    " is_session_expired UInt8, future_parts UInt32, parts_to_check UInt32, zookeeper_path String,"
    " replica_name String, replica_path String, queue_size UInt32, inserts_in_queue UInt32, merges_in_queue UInt32,"
    " part_mutations_in_queue UInt32, queue_oldest_time DateTime, log_max_index UInt64, log_pointer UInt64,"
    " last_queue_update DateTime, absolute_delay UInt64, total_replicas UInt32, active_replicas UInt32,"
    " last_queue_update_exception String, zookeeper_exception String",
    fill_nothing
};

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
