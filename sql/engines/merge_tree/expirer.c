#include "runtime/column/compare.h"
#include "runtime/column/overlay.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/merge_tree/expiry_rules.h"
#include "sql/engines/merge_tree/reducer.h"
#include "sql/engines/merge_tree/sorted_rows.h"
#include "sql/exec/evaluator.h"
#include "sql/exec/mask.h"
#include "sql/functions/arguments.h"
#include "sql/functions/cast.h"

typedef struct {
    ExpiryRule rule;
    Evaluator *has_expired;
    Evaluator *reset; /* a column's default */
    Reducer *reducer;
    Positions assigned;
} Step;

struct Expirer {
    LIST(Step) steps;
    Evaluator *key;
    Evaluator *partition_key;
    u32 group_width;
    Arena *last_key_arena;
    Block last_key; /* of the rows that it has given so far, if it rolls up */
};

typedef struct {
    Context *context;
    const Table *table;
    Reduction reduction;
    Fields known; /* the table's columns, and then the aggregates */
} Rollup;

static const Node *name_aggregate(Rollup *rollup, const Node *call)
{
    Context *context = rollup->context;
    Exprs parameters = { 0 };
    Exprs arguments = { 0 };
    FOR_EACH (parameter, call->parameters)
        LIST_ADD(context->shared, &parameters, expr_constant(context, analyze_constant(context, *parameter)));
    FOR_EACH (argument, call->arguments)
        if ((*argument)->kind != NODE_MATCHER)
            LIST_ADD(context->shared, &arguments, table_analyze_stored(context, rollup->table, *argument));
    const Expr *result =
        reduction_add(context, &rollup->reduction, aggregate_bind(context, call->name, parameters, arguments));
    Str name = str_format(context->arena, "aggregate %u", result->column);
    LIST_ADD(context->arena, &rollup->known, (Field){ result->column, name, result->type });
    return node_word(context->arena, name);
}

/* The tree, with a name in place of each aggregate. */
static const Node *take_aggregates(Rollup *rollup, const Node *node)
{
    Arena *arena = rollup->context->arena;
    if (node->kind != NODE_CALL)
        return node;
    if (aggregate_exists(node->name))
        return name_aggregate(rollup, node);
    Node *copy = arena_copy(arena, node, sizeof *node);
    copy->arguments = (Nodes){ 0 };
    FOR_EACH (argument, node->arguments)
        LIST_ADD(arena, &copy->arguments, take_aggregates(rollup, *argument));
    return copy;
}

static void plan_rollup(Context *context, Arena *arena, const Table *table, Step *step)
{
    Rollup rollup = { context, table, { table->fields.count }, { table->fields.items, table->fields.count } };
    FOR_EACH (assignment, step->rule.written->assignments) {
        u32 position = table_need_column(context, table, assignment->column, NO_SUCH_COLUMN_IN_TABLE);
        TableKey grouped = { { table->primary_key.exprs.items, step->rule.written->group_by.count } };
        if (table_key_has_column(&grouped, position) || position >= table->fields.count)
            fail(BAD_TTL_EXPRESSION, "A TTL cannot SET the column `%s`", assignment->column.data);
        u32 known = rollup.known.count;
        const Node *node = take_aggregates(&rollup, assignment->value);
        if (rollup.known.count == known)
            fail(BAD_TTL_EXPRESSION, "A TTL must SET the column `%s` from an aggregate", assignment->column.data);
        const Expr *value = table_analyze(context, table, node, rollup.known);
        LIST_ADD(context->arena, &rollup.reduction.results,
                 expr_cast(context, value, table->fields.items[position].type, CAST_INSERT));
        LIST_ADD(arena, &step->assigned, position);
    }
    step->reducer = reducer_create(context, arena, &rollup.reduction);
}

static const Expr *default_of(Context *context, const Table *table, u32 position)
{
    const Type *type = table->fields.items[position].type;
    const Node *node = table->columns[position].definition->default_value;
    return node ? expr_cast(context, table_analyze_stored(context, table, node), type, CAST_INSERT)
                : expr_default(context, type);
}

Expirer *expirer_create(Context *context, Arena *arena, const Table *table, i64 now)
{
    ExpiryRules rules = expiry_rules(context, arena, table);
    if (!rules.count)
        return NULL;
    Exprs key = table->sorting_key.exprs;
    Exprs partition_key = table->partition_key.exprs;
    Expirer *expirer =
        ARENA_NEW(arena, Expirer, .key = evaluator_create(context, arena, key.items, key.count, NULL),
                  .partition_key = evaluator_create(context, arena, partition_key.items, partition_key.count, NULL),
                  .group_width = UINT32_MAX, .last_key_arena = arena_child(arena));
    FOR_EACH (rule, rules) {
        const Expr *test =
            EXPR_CALL_OF(context, "lessOrEquals", rule->due, expr_integer(context, type_of(TYPE_INT64), now));
        Step step = { *rule, evaluator_create(context, arena, &test, 1, NULL) };
        if (rule->action == EXPIRE_COLUMN)
            step.reset =
                evaluator_create(context, arena, (const Expr *[]){ default_of(context, table, rule->column) }, 1, NULL);
        if (rule->action == EXPIRE_BY_GROUPING) {
            plan_rollup(context, arena, table, &step);
            expirer->group_width = MIN(expirer->group_width, rule->written->group_by.count);
        }
        if (rule->action != EXPIRE_BY_RECOMPRESSING && rule->action != EXPIRE_BY_MOVING)
            LIST_ADD(arena, &expirer->steps, step);
    }
    return expirer;
}

void expiry_check(Context *context, const Table *table)
{
    expirer_create(context, context->arena, table, 0);
}

u32 expirer_group_width(const Expirer *expirer)
{
    return expirer->group_width;
}

static Block without(Arena *arena, const Block *rows, const u8 *dropped)
{
    Selection kept = mask_select(arena, mask_not(arena, dropped, rows->rows), rows->rows);
    return block_gather(arena, rows, kept.rows, kept.count);
}

/* A merge's result takes its sources' place, so it must be of their partition. */
static void check_partition_stays(Expirer *expirer, Arena *arena, const Block *before, const Block *after)
{
    Block first = block_slice(arena, before, 0, 1);
    Block own = evaluator_run(expirer->partition_key, arena, &first);
    Block found = evaluator_run(expirer->partition_key, arena, after);
    for (u32 i = 0; i < own.count; i++)
        for (u32 row = 0; row < after->rows; row++)
            if (value_compare(found.columns[i], row, own.columns[i], 0, false) != 0)
                fail(BAD_TTL_EXPRESSION, "The SET of the table's TTL would move a row to another partition");
}

/* Each group's first expired row stands for them all. */
static Block roll_up(Expirer *expirer, Arena *arena, const Step *step, Block rows, const u8 *mask)
{
    Selection expired = mask_select(arena, mask, rows.rows);
    Block old = block_gather(arena, &rows, expired.rows, expired.count);
    Block keys = evaluator_run(expirer->key, arena, &old);
    keys.count = step->rule.written->group_by.count;
    Groups groups = find_groups(arena, &keys, NULL);
    u8 *dropped = arena_copy(arena, mask, rows.rows);
    u32 *firsts = ARENA_ARRAY(arena, u32, groups.count);
    for (u32 i = 0; i < groups.count; i++) {
        firsts[i] = expired.rows ? expired.rows[groups.starts[i]] : groups.starts[i];
        dropped[firsts[i]] = false;
    }
    Block values = reducer_run(step->reducer, arena, &old, &groups);
    for (u32 i = 0; i < step->assigned.count; i++) {
        const Vector **column = &rows.columns[step->assigned.items[i]];
        *column = vector_overlay(arena, *column, firsts, values.columns[i]);
    }
    rows = without(arena, &rows, dropped);
    check_partition_stays(expirer, arena, &old, &rows);
    keys = evaluator_run(expirer->key, arena, &rows);
    return block_gather(arena, &rows, sort_by_all_columns(arena, &keys), rows.rows);
}

static Block take_step(Expirer *expirer, Arena *arena, const Step *step, Block rows)
{
    const u8 *mask = mask_of_true(arena, evaluator_run(step->has_expired, arena, &rows).columns[0]);
    Selection expired = mask_select(arena, mask, rows.rows);
    if (expired.count == 0)
        return rows;
    if (step->rule.action == EXPIRE_ROW)
        return without(arena, &rows, mask);
    rows.columns = arena_copy(arena, rows.columns, rows.count * sizeof(Vector *));
    if (step->rule.action == EXPIRE_BY_GROUPING)
        return roll_up(expirer, arena, step, rows, mask);
    Block old = block_gather(arena, &rows, expired.rows, expired.count);
    const Vector **column = &rows.columns[step->rule.column];
    *column = vector_overlay(arena, *column, expired.rows, evaluator_run(step->reset, arena, &old).columns[0]);
    return rows;
}

/* A rollup sorts each block again, but cannot take a row back to an earlier one. */
static void check_order_holds(Expirer *expirer, Arena *arena, const Block *rows)
{
    const u32 ends[] = { 0, rows->rows - 1 };
    Block outermost = block_gather(arena, rows, ends, COUNT_OF(ends));
    Block keys = evaluator_run(expirer->key, arena, &outermost);
    if (expirer->last_key.rows &&
        sort_compare(&keys, 0, &expirer->last_key, 0, ascending_keys(arena, keys.count), keys.count) < 0)
        fail(BAD_TTL_EXPRESSION, "The SET of the table's TTL would take rows out of the order of the sorting key");
    Block last = block_slice(arena, &keys, 1, 1);
    arena_reset(expirer->last_key_arena);
    expirer->last_key = block_copy(expirer->last_key_arena, &last);
}

Block expirer_run(Expirer *expirer, Arena *arena, Block rows)
{
    FOR_EACH (step, expirer->steps)
        if (rows.rows)
            rows = take_step(expirer, arena, step, rows);
    if (rows.rows && expirer->group_width != UINT32_MAX)
        check_order_holds(expirer, arena, &rows);
    return rows;
}
