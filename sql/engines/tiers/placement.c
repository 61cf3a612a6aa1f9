#include "sql/engines/tiers/placement.h"

#include "sql/engines/merge_tree/summary.h"
#include "storage/catalog/change.h"

const StoragePolicy *placement_policy(const Table *table)
{
    const StoragePolicy *policy = storage_policy_find(table->settings.storage_policy);
    if (!policy)
        fail(UNKNOWN_POLICY, "The configuration has no storage policy `%.*s`", STR_ARG(table->settings.storage_policy));
    return policy;
}

void placement_check(const Table *table)
{
    const EngineClauses *storage = &table->definition->create.storage;
    const StoragePolicy *policy = placement_policy(table);
    if (!str_is(policy->name, DEFAULT_DISK) && engine_is_replicated(storage->engine))
        fail(NOT_IMPLEMENTED, "A replicated table cannot have a storage policy");
    FOR_EACH (rule, storage->ttl) {
        Destination destination = rule->destination;
        if (destination.kind && !destination.if_exists && !placement_find(policy, destination).data)
            fail(BAD_TTL_EXPRESSION, "The storage policy `%.*s` has no %s `%s`", STR_ARG(policy->name),
                 destination.kind == DESTINATION_DISK ? "disk" : "volume", destination.name.data);
    }
}

Str placement_find(const StoragePolicy *policy, Destination destination)
{
    FOR_EACH (volume, policy->volumes)
        if (str_equal(destination.name, destination.kind == DESTINATION_DISK ? volume->disk : volume->name))
            return volume->disk;
    return (Str){ 0 };
}

static Str disk_of(const PartPiece *piece)
{
    return piece->is_remote ? piece->disk : STR(DEFAULT_DISK);
}

Str placement_disk(const CatalogPart *part)
{
    return disk_of(part->pieces.items);
}

bool placement_is_on(const CatalogPart *part, Str disk)
{
    FOR_EACH (piece, part->pieces)
        if (!str_equal(disk_of(piece), disk))
            return false;
    return true;
}

Str placement_wanted(const Table *table, u64 ttl_signature, const CatalogPart *part, i64 now, i64 *next_due)
{
    const StoragePolicy *policy = placement_policy(table);
    Str wanted = storage_policy_has(policy, part_home(part)) ? part_home(part) : policy->volumes.items->disk;
    /* The merger works out the times again when the rules or the rows have changed. */
    Expiry expiry = summary_of(part).expiry;
    i64 latest = INT64_MIN;
    u32 number = 0;
    FOR_EACH (rule, table->definition->create.storage.ttl) {
        if (!rule->destination.kind || expiry.signature != ttl_signature)
            continue;
        i64 due = expiry.move_due[number++];
        Str disk = placement_find(policy, rule->destination);
        if (disk.data && due > now) {
            *next_due = MIN(*next_due, due);
        } else if (disk.data && due >= latest) {
            latest = due;
            wanted = disk;
        }
    }
    return wanted;
}
