#include "sql/engines/commit.h"

#include "sql/host.h"

Change commit_begin(Context *context)
{
    return (Change){ context->arena, context->query->transaction, context->query->started_ns };
}

static u32 count_own_files(const Change *change)
{
    u32 count = 0;
    FOR_EACH (operation, change->operations) {
        FOR_EACH (piece, operation->part.pieces)
            count += piece->file.transaction == change->transaction;
    }
    return count;
}

bool commit_try(Context *context, Change *change)
{
    Query *query = context->query;
    change->transaction = query->transaction;
    if (count_own_files(change) != query->files_written)
        change_add(change, (Operation){ CHANGE_DISCARD_FILES, .number = query->files_named });
    return !change->operations.count || context->host->commit(context, change_encode(context->arena, change));
}

void commit_change(Context *context, Change *change)
{
    if (!commit_try(context, change))
        fail(CHANGE_CONFLICT, "Another statement changed the same table at the same time. Nothing was done: try again");
}

void commit_operation(Context *context, Operation operation)
{
    Change change = commit_begin(context);
    change_add(&change, operation);
    commit_change(context, &change);
}
