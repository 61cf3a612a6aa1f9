#include "sql/statements/statement.h"

#include "sql/access/access.h"
#include "sql/statements/authorize.h"
#include "sql/statements/kinds.h"

static const struct {
    StatementRunner *run;
    bool only_reads;
    bool needs_database; /* it is refused if the session's database does not exist */
} kinds[] = {
    [STATEMENT_SELECT] = { run_select, .only_reads = true, .needs_database = true },
    [STATEMENT_INSERT] = { run_insert, .needs_database = true },
    [STATEMENT_CREATE_TABLE] = { run_create_table },
    [STATEMENT_CREATE_VIEW] = { run_create_view },
    [STATEMENT_CREATE_DATABASE] = { run_create_database },
    [STATEMENT_CREATE_FUNCTION] = { run_create_function },
    [STATEMENT_CREATE_DICTIONARY] = { run_create_dictionary },
    [STATEMENT_DROP] = { run_drop },
    [STATEMENT_TRUNCATE] = { run_truncate },
    [STATEMENT_RENAME] = { run_rename },
    [STATEMENT_EXCHANGE] = { run_exchange },
    [STATEMENT_OPTIMIZE] = { run_optimize },
    [STATEMENT_USE] = { run_use, .only_reads = true },
    [STATEMENT_SET] = { run_set, .only_reads = true },
    [STATEMENT_EXPLAIN] = { run_explain, .only_reads = true, .needs_database = true },
    [STATEMENT_DESCRIBE] = { run_describe, .only_reads = true },
    [STATEMENT_SHOW] = { run_show, .only_reads = true },
    [STATEMENT_SHOW_CREATE] = { run_show_create, .only_reads = true },
    [STATEMENT_EXISTS] = { run_exists, .only_reads = true },
    [STATEMENT_KILL_QUERY] = { run_kill_query },
    [STATEMENT_KILL_MUTATION] = { run_kill_mutation },
    [STATEMENT_ALTER] = { run_alter },
    [STATEMENT_DETACH] = { run_detach },
    [STATEMENT_ATTACH] = { run_attach },
    [STATEMENT_STOP_MERGES] = { run_switch_merges },
    [STATEMENT_START_MERGES] = { run_switch_merges },
    [STATEMENT_CHECK] = { run_check, .only_reads = true },
    [STATEMENT_SYSTEM] = { run_system },
    [STATEMENT_CHANGE_ACCESS] = { run_change_access },
    [STATEMENT_SHOW_ACCESS] = { run_show_access, .only_reads = true },
    [STATEMENT_SET_ROLE] = { run_set_role, .only_reads = true },
    [STATEMENT_CHANGE_COLLECTION] = { run_change_collection },
    [STATEMENT_BACKUP] = { run_backup },
    [STATEMENT_RESTORE] = { run_restore },
};

bool statement_only_reads(const Statement *statement)
{
    return kinds[statement->kind].only_reads;
}

static bool is_ddl(const Statement *statement)
{
    StatementKind kind = statement->kind;
    return !statement_only_reads(statement) && kind != STATEMENT_INSERT && kind != STATEMENT_KILL_QUERY &&
           kind != STATEMENT_OPTIMIZE && kind != STATEMENT_SYSTEM && kind != STATEMENT_BACKUP;
}

void statement_run(Context *context)
{
    const Statement *statement = context->query->statement;
    settings_apply(&context->query->settings, statement->settings);
    if (context->settings->readonly && !statement_only_reads(statement))
        fail(READONLY, "This statement changes something, and the setting `readonly` is %lu. Over HTTP, GET implies it",
             context->settings->readonly);
    if (!context->settings->allow_ddl && is_ddl(statement))
        fail(QUERY_IS_PROHIBITED, "This statement creates, changes or drops something, and `allow_ddl` is 0");
    access_begin(context);
    authorize(context, statement);
    /* Each host's herald sends it on, with the same words. */
    if (statement->cluster.size && !context->query->provenance.depth) {
        run_on_cluster(context, statement);
        return;
    }
    if (kinds[statement->kind].needs_database)
        lookup_need_database(context, lookup_qualify(context, (TableName){ 0 }).database);
    kinds[statement->kind].run(context, statement);
}
