/* ALTER TABLE. One that only changes the definition commits at once. Any that must write parts is queued as a
 * mutation, and so is one that has to wait its turn behind those. */
#include <stdlib.h>

#include "runtime/base/clock.h"
#include "sql/engines/mutation_wait.h"
#include "sql/engines/replicated/request.h"
#include "sql/host.h"
#include "sql/statements/alter/alteration.h"
#include "sql/statements/alter/mutation.h"
#include "sql/statements/alter/partitions.h"
#include "sql/statements/authorize.h"
#include "sql/statements/kinds.h"
#include "sql/syntax/print.h"
#include "sql/syntax/secrets.h"

#define DEFAULT_WAIT_NS (10 * NS_PER_SECOND)

static Str commands_text(Arena *arena, AlterCommands commands)
{
    Buffer text = { arena };
    FOR_EACH (command, commands) {
        buffer_add_text(&text, command == commands.items ? "(" : ", (");
        print_command(&text, command);
        buffer_add_byte(&text, ')');
    }
    return secrets_mask(arena, buffer_finish(&text));
}

static u64 longest_wait_ns(const Settings *settings, const Statement *statement, const Alteration *alteration)
{
    if (statement->commands.items->kind == ALTER_HIDE && !settings->lightweight_deletes_sync)
        return 0;
    if (statement->is_lightweight || alteration->last != alteration->first ||
        alteration->first->engine == ENGINE_KEY_VALUE)
        return EVENT_FOREVER;
    if (strcmp(settings->mutations_sync, "auto") == 0)
        return DEFAULT_WAIT_NS;
    bool is_off = strcmp(settings->mutations_sync, "0") == 0 || strcasecmp(settings->mutations_sync, "false") == 0;
    return is_off ? 0 : EVENT_FOREVER;
}

/* Fails if it has ended badly. */
static bool has_ended(Context *context, Arena *scratch, void *transaction)
{
    const CatalogMutation *mutation =
        catalog_find_mutation(context->host->catalog(context), scratch, *(u64 *)transaction);
    if (!mutation)
        fail(UNFINISHED, "The table was dropped before the mutation had finished");
    if (mutation->state == MUTATION_KILLED)
        fail(UNFINISHED, "The mutation was killed, and has changed nothing");
    /* ClickHouse has no failure of its own for these, so clients are best served by the cause. */
    ErrorCode cause = mutation->error_code;
    if (mutation->state == MUTATION_FAILED &&
        (cause == VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE || cause == VIOLATED_CONSTRAINT))
        fail(cause, "%s. Nothing was changed", mutation->error.data);
    if (mutation->state == MUTATION_FAILED)
        fail(UNFINISHED, "The mutation failed, and has changed nothing: %s (%s)", mutation->error.data,
             error_code_name(cause));
    context->query->progress.written_rows = mutation->changed_rows;
    return mutation->state == MUTATION_DONE;
}

typedef struct {
    Context *context;
    const Alteration *alteration;
} Rehearsal;

static void rehearse(void *data)
{
    const Rehearsal *rehearsal = data;
    alteration_apply(rehearsal->context, rehearsal->alteration, (CatalogParts){ 0 }, true);
}

static void run_nothing(Context *context, Program *program)
{
}

/* Finds the faults that need no rows. Subqueries give none either, unless the commands make no sense without them. */
static void check(Context *context, const Alteration *alteration)
{
    Host idle = *context->host;
    idle.run = run_nothing;
    Context dry = *context;
    dry.host = &idle;
    Error error;
    if (!guard(rehearse, &(Rehearsal){ &dry, alteration }, &error))
        rehearse(&(Rehearsal){ context, alteration });
}

/* For replica_await_others(). By default, DELETE FROM does not fail because a replica is down. */
static u64 sync_level(const Settings *settings, const Statement *statement)
{
    if (statement->is_lightweight)
        return settings->lightweight_deletes_sync >= 2 ? 3 : 1;
    return strtoul(settings->mutations_sync, NULL, 10);
}

static void queue(Context *context, const Statement *statement, const Alteration *alteration)
{
    check(context, alteration);
    CatalogMutation mutation = { .command = commands_text(context->arena, statement->commands),
                                 .request = mutation_request(context, statement, &alteration->first->stored) };
    u64 transaction = context->query->transaction;
    context->host->forbid_retry(context);
    commit_operation(context,
                     (Operation){ CHANGE_ADD_MUTATION, .table = alteration->first->stored.id, .mutation = mutation });
    event_notify(context->host->mutation_news());
    u64 wait_ns = longest_wait_ns(context->settings, statement, alteration);
    if (wait_ns || context->host->run_mutation)
        mutations_await(context, wait_ns, has_ended, &transaction);
    if (wait_ns == EVENT_FOREVER)
        replica_await_others(context, &alteration->first->stored, sync_level(context->settings, statement));
}

/* A view that writes TO a table has that one's rows. */
static const Table *altered_table(Context *context, const Statement *statement)
{
    TableName name = statement_target(context, statement);
    operation_on_table(context, CHANGE_ALTER_TABLE, name, false);
    const Table *table = lookup_table(context, name, WITHOUT_PARTS);
    FOR_EACH (command, statement->commands)
        if (command->kind < FIRST_ROW_COMMAND)
            return table;
    table = lookup_storage(context, table, WITHOUT_PARTS);
    authorize_on_rows(context, statement, table_name(table));
    return table;
}

static bool moves_partitions(AlterCommands commands)
{
    u32 count = 0;
    FOR_EACH (command, commands)
        count += command->kind >= FIRST_PARTITION_COMMAND;
    if (count && count < commands.count)
        fail(NOT_IMPLEMENTED, "Commands on partitions need an ALTER of their own");
    return count;
}

/* False if another change overtook it. */
static bool try_alter(Context *context, const Statement *statement, u32 conflicts)
{
    const Table *table = altered_table(context, statement);
    if (moves_partitions(statement->commands))
        return partitions_try_alter(context, table, statement->commands, conflicts);
    Alteration alteration = alteration_plan(context, table, statement->commands);
    if (alteration.changes_rows || alteration.rewrites_columns || table->stored.last_mutation) {
        queue(context, statement, &alteration);
        return true;
    }
    Change change = commit_begin(context);
    change_add_about(&change, CHANGE_EXPECT_NO_MUTATION, &table->stored, 0);
    change_add_about(&change, CHANGE_EXPECT_LINKS, &table->stored, table->stored.links_version);
    alteration_redefine(&alteration, &change);
    return commit_try(context, &change);
}

void run_alter(Context *context, const Statement *statement)
{
    const CatalogTable *table = &altered_table(context, statement)->stored;
    replica_catch_up(context, table, CATCH_UP_ALTERS, STR(""));
    for (u32 conflicts = 0; !try_alter(context, statement, conflicts); conflicts++)
        context_check(context);
    replica_await_others(context, table, context->settings->alter_sync);
}
