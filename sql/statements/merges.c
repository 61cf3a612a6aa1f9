/* OPTIMIZE, and SYSTEM STOP MERGES and START MERGES. */
#include "sql/analysis/analyze.h"
#include "sql/engines/merge_tree/merge_tree.h"
#include "sql/engines/merge_tree/partition.h"
#include "sql/engines/replicated/request.h"
#include "sql/statements/authorize.h"
#include "sql/statements/kinds.h"

static Positions distinct_columns(Context *context, const Table *table, Nodes listed)
{
    FOR_EACH (node, listed)
        if (node_is_word(*node) && table_find_column(table, (*node)->parts.items[0]) >= table->fields.count)
            fail(NO_SUCH_COLUMN_IN_TABLE, "The table stores no column `%s`", (*node)->parts.items[0].data);
    Exprs columns =
        listed.count ? analyze_list(context, listed, table->fields) : fields_columns(context, table->fields);
    if (!columns.count)
        fail(EMPTY_LIST_OF_COLUMNS_QUERIED, "DEDUPLICATE BY matches no column");
    Positions positions = { 0 };
    bool *is_listed = ARENA_ZEROED(context->arena, bool, table->fields.count);
    FOR_EACH (column, columns) {
        if ((*column)->kind != EXPR_COLUMN)
            fail(BAD_ARGUMENTS, "DEDUPLICATE BY takes columns, and not expressions");
        if (is_listed[(*column)->column])
            fail(COLUMN_QUERIED_MORE_THAN_ONCE, "DEDUPLICATE BY lists a column twice");
        is_listed[(*column)->column] = true;
        LIST_ADD(context->shared, &positions, (*column)->column);
    }
    FOR_EACH (field, table->fields)
        if (!is_listed[field->id] && table_column_is_key(context, table, field->id) &&
            field->id != table->roles.version && field->id != table->roles.sign)
            fail(THERE_IS_NO_COLUMN, "DEDUPLICATE BY must list the key's column `%s`", field->name.data);
    return positions;
}

void run_optimize(Context *context, const Statement *statement)
{
    const Optimize *optimize = &statement->optimize;
    const Table *table =
        lookup_storage(context, lookup_table(context, statement->target, WITHOUT_PARTS), WITHOUT_PARTS);
    authorize_on_rows(context, statement, table_name(table));
    /* It asks a Buffer table to flush, and that holds nothing back. */
    if (table->engine == ENGINE_BUFFER)
        return;
    if (!engine_is_merge_tree(table->engine) &&
        (table->engine != ENGINE_KEY_VALUE || optimize->final || optimize->deduplicate))
        fail(NOT_IMPLEMENTED, "This OPTIMIZE does not apply to the engine %s", engine_name(table->engine));
    if (optimize->cleanup && table->engine != ENGINE_REPLACING)
        fail(CANNOT_ASSIGN_OPTIMIZE, "CLEANUP applies only to ReplacingMergeTree");
    Optimization wanted = { partition_named(context, table, optimize->partition), optimize->final || optimize->cleanup,
                            optimize->cleanup && table->roles.is_deleted != NO_COLUMN };
    if (optimize->deduplicate)
        wanted.distinct = distinct_columns(context, table, optimize->deduplicate_by);
    replica_catch_up(context, &table->stored, CATCH_UP_ROWS, wanted.partition_id);
    merge_tree_optimize(context, table, &wanted);
    replica_await_others(context, &table->stored, context->settings->alter_sync);
}

void run_switch_merges(Context *context, const Statement *statement)
{
    Operation operation = { statement->kind == STATEMENT_STOP_MERGES ? CHANGE_STOP_WORK : CHANGE_START_WORK };
    if (statement->target.name.size)
        operation = operation_on_table(context, operation.kind, statement->target, false);
    operation.number = statement->only_moves ? STOPPED_MOVES : statement->only_ttl ? STOPPED_EXPIRY : STOPPED_MERGES;
    commit_operation(context, operation);
}
