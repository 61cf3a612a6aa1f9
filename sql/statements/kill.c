/* KILL QUERY and KILL MUTATION, whose WHERE is over system.processes and system.mutations. */
#include "sql/access/access.h"
#include "sql/exec/run.h"
#include "sql/host.h"
#include "sql/statements/kinds.h"
#include "sql/syntax/print.h"

/* Returns ClickHouse's word for what became of it. */
static const char *kill_one(Context *context, const Statement *statement, Str id)
{
    if (statement->kill_mode == KILL_TEST)
        return "unknown_status";
    bool wait = statement->kill_mode == KILL_SYNC;
    return context->host->kill_query(context, id, wait) && !wait ? "waiting" : "finished";
}

static Blocks find_matches(Context *context, const char *select, const Node *where)
{
    Buffer sql = { context->arena };
    buffer_printf(&sql, "%s WHERE ", select);
    print_node(&sql, where);
    return plan_collect(context, plan_of_text(context, &sql));
}

void run_kill_query(Context *context, const Statement *statement)
{
    Blocks matches = find_matches(context, "SELECT query_id, user, query FROM system.processes", statement->where);
    FOR_EACH (block, matches)
        for (u32 row = 0; row < block->rows; row++)
            if (!str_equal(vector_str(block->columns[1], row), context->query->user))
                access_need(context, PRIVILEGE_KILL_QUERY, EVERYTHING);
    Listing rows = listing_start(context, "kill_status String, query_id String, user String, query String");
    FOR_EACH (block, matches) {
        for (u32 row = 0; row < block->rows; row++) {
            Str id = vector_str(block->columns[0], row);
            if (str_equal(id, context->query->id))
                continue;
            listing_add_text(&rows, kill_one(context, statement, id));
            for (u32 column = 0; column < block->count; column++)
                listing_add_str(&rows, vector_str(block->columns[column], row));
        }
    }
    answer_with_listing(context, &rows);
}

/* Nothing of a mutation is visible before its one commit, so ending it in the catalog undoes it at once. */
void run_kill_mutation(Context *context, const Statement *statement)
{
    Blocks matches = find_matches(context,
                                  "SELECT database, table, mutation_id, command, `block_numbers.number`[1]"
                                  " FROM (SELECT * FROM system.mutations WHERE NOT is_done)",
                                  statement->where);
    Listing rows =
        listing_start(context, "kill_status String, database String, table String, mutation_id String, command String");
    bool is_test = statement->kill_mode == KILL_TEST;
    Change change = commit_begin(context);
    FOR_EACH (block, matches) {
        for (u32 row = 0; row < block->rows; row++) {
            TableName name = { vector_str(block->columns[0], row), vector_str(block->columns[1], row) };
            access_need(context, PRIVILEGE_ALTER_UPDATE, name);
            access_need(context, PRIVILEGE_ALTER_DELETE, name);
            CatalogMutation killed = { .number = vector_integer(block->columns[4], row), .state = MUTATION_KILLED };
            if (!is_test)
                change_add(&change, (Operation){ CHANGE_END_MUTATION, .optional = true, .mutation = killed,
                                                 .table = lookup_table(context, name, WITHOUT_PARTS)->stored.id });
            listing_add_text(&rows, is_test ? "unknown_status" : "waiting");
            for (u32 column = 0; column + 1 < block->count; column++)
                listing_add_str(&rows, vector_str(block->columns[column], row));
        }
    }
    context->host->forbid_retry(context);
    commit_change(context, &change);
    FOR_EACH (operation, change.operations)
        context->host->interrupt_mutation(context, operation->table, operation->mutation.number);
    answer_with_listing(context, &rows);
}
