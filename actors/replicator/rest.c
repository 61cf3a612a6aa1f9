#include "actors/replicator/rest.h"

#include "actors/catalog/client.h"
#include "runtime/base/log.h"
#include "sql/engines/commit.h"

void rest_hold(const Change *rest, Change *change, u64 table, u64 hold)
{
    Change effects = { change->arena, hold };
    PartPieces files = { 0 };
    FOR_EACH (operation, rest->operations) {
        if (!operation_is_expectation(operation))
            change_add(&effects, *operation);
        FOR_EACH (piece, operation->part.pieces)
            if (piece->file.transaction)
                LIST_ADD(change->arena, &files, *piece);
    }
    if (effects.operations.count)
        change_add(change, (Operation){ CHANGE_ADD_HOLD, .table = table, .number = hold,
                                        .definition = change_encode(change->arena, &effects), .part.pieces = files });
}

void rest_rehearse(const Change *rest, Context *context)
{
    if (!rest->operations.count)
        return;
    Change change = commit_begin(context);
    FOR_EACH (operation, rest->operations)
        change_add(&change, *operation);
    change_add(&change, (Operation){ CHANGE_ROLL_BACK });
    Error refusal;
    catalog_client_commit(context_actor(context), change_encode(context->arena, &change), &refusal);
    if (refusal.code != QUERY_WAS_CANCELLED)
        fail_with(&refusal);
}

typedef struct {
    Context *context;
    const CatalogHold *hold;
} Finishing;

static void commit_rest(void *data)
{
    const Finishing *finishing = data;
    Context *context = finishing->context;
    Change change = commit_begin(context);
    change.operations = change_decode(context->arena, finishing->hold->note).operations;
    change_add(&change, (Operation){ CHANGE_REMOVE_HOLD, .number = finishing->hold->id });
    commit_change(context, &change);
}

bool rest_finish(Replica *replica, Context *context, u64 id)
{
    FOR_EACH (hold, replica->holds) {
        if (hold->id != id)
            continue;
        Error error;
        bool is_done = guard(commit_rest, &(Finishing){ context, hold }, &error);
        if (!is_done && error.code != CHANGE_CONFLICT && error.code != TABLE_ALREADY_EXISTS &&
            error.code != UNKNOWN_TABLE && error.code != UNKNOWN_DATABASE)
            fail_with(&error);
        if (!is_done) {
            log_error("a change to %s could not reach its other tables: %s", replica->record.path.data, error.message);
            commit_operation(context, (Operation){ CHANGE_REMOVE_HOLD, .number = id });
        }
        replica_load(replica, context);
        return is_done;
    }
    return true;
}
