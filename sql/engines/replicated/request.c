#include "sql/engines/replicated/request.h"

#include "storage/catalog/reader.h"

#define NO_REPLICATOR "The table is replicated, and this process has no `zookeeper` in its configuration"

Str replica_ask(Context *context, ReplicaRequest request)
{
    if (!context->host->ask_replicator)
        fail(NO_ZOOKEEPER, NO_REPLICATOR);
    return context->host->ask_replicator(context, &request);
}

void replica_catch_up(Context *context, const CatalogTable *table, CatchUp what, Str partition)
{
    if (table->is_replicated)
        replica_ask(context, (ReplicaRequest){ REPLICA_CATCH_UP, table->id, what, .name = partition });
}

void replica_await_others(Context *context, const CatalogTable *table, u64 level)
{
    if (!table->is_replicated || level < 2)
        return;
    context->host->forbid_retry(context);
    replica_ask(context, (ReplicaRequest){ REPLICA_AWAIT_OTHERS, table->id, level == 2, .patience_ns = EVENT_FOREVER });
}

CatalogNames replica_find_token(Context *context, const CatalogTable *table, Str token)
{
    Str answer = replica_ask(context, (ReplicaRequest){ REPLICA_FIND_TOKEN, table->id, .name = token });
    CatalogNames partitions = { 0 };
    for (Cursor in = cursor_over(answer, LOGICAL_ERROR, "The replicator's answer"); cursor_left(&in);)
        LIST_ADD(context->arena, &partitions, cursor_sized(&in));
    return partitions;
}

void replica_suspect(Context *context, const Error *error)
{
    bool is_damage = error->code == CHECKSUM_DOESNT_MATCH || error->code == CORRUPTED_DATA ||
                     error->code == FILE_DOESNT_EXIST || error->code == CANNOT_READ_ALL_DATA ||
                     error->code == CANNOT_READ_FROM_FILE_DESCRIPTOR;
    if (is_damage && context->host->ask_replicator)
        replica_ask(context, (ReplicaRequest){ REPLICA_SUSPECT, .text = str_of(error->message) });
}

const CatalogReplica *replica_record(Context *context, u64 table)
{
    return catalog_find_replica(context->host->catalog(context), context->arena, table);
}

ReplicaReport replica_report(Context *context, Arena *arena, u64 table)
{
    if (!context->host->ask_replicator)
        return (ReplicaReport){ .error = STR(NO_REPLICATOR) };
    ReplicaReport report = { 0 };
    Str answer = replica_ask(context, (ReplicaRequest){ REPLICA_REPORT, table });
    replica_report_transfer(&(Transfer){ arena, .in = cursor_over(answer, LOGICAL_ERROR, "The replicator's answer") },
                            &report);
    return report;
}

void replica_report_transfer(Transfer *transfer, ReplicaReport *report)
{
    transfer_flag(transfer, &report->has_session);
    transfer_flag(transfer, &report->is_writable);
    transfer_text(transfer, &report->error);
    report->commits = transfer_number(transfer, report->commits);
    report->update_time = transfer_number(transfer, report->update_time);
    TRANSFER_EACH (transfer, member, report->members) {
        transfer_text(transfer, &member->name);
        transfer_flag(transfer, &member->is_active);
    }
    TRANSFER_EACH (transfer, fetch, report->fetches) {
        transfer_part_name(transfer, &fetch->part);
        fetch->part.commit_time = transfer_number(transfer, fetch->part.commit_time);
        transfer_text(transfer, &fetch->source);
        transfer_flag(transfer, &fetch->is_running);
        fetch->tries = transfer_number(transfer, fetch->tries);
        transfer_text(transfer, &fetch->error);
    }
    TRANSFER_EACH (transfer, part, report->unmergeable)
        transfer_part_name(transfer, part);
}

void transfer_part_name(Transfer *transfer, CatalogPart *part)
{
    transfer_text(transfer, &part->partition);
    part->first_block = transfer_number(transfer, part->first_block);
    part->last_block = transfer_number(transfer, part->last_block);
    part->level = transfer_number(transfer, part->level);
    part->mutation = transfer_number(transfer, part->mutation);
}
