/* optimize_skip_unused_shards: what follows if each row is on the shard that its sharding key names. */
#include "sql/cluster/pushdown.h"
#include "sql/exec/evaluator.h"
#include "sql/functions/cast.h"
#include "sql/functions/in.h"

#define MOST_KEY_VALUES 100000

/* The columns of the table that the key reads. None if nothing follows from them. */
static Exprs key_columns(Context *context, const Remote *remote)
{
    bool applies =
        context->settings->optimize_skip_unused_shards && remote->sharding_key && !remote->sharding_key->varies;
    return applies ? expr_columns(context, remote->sharding_key) : (Exprs){ 0 };
}

static bool is_column(const Remote *remote, const Expr *expr, const Expr *of_table)
{
    return expr->kind == EXPR_COLUMN &&
           remote->columns.items[fields_position(&remote->relation.fields, expr->column)].origin == of_table->column;
}

bool shards_keep_together(Context *context, const Remote *remote, Exprs exprs)
{
    Exprs columns = remote->may_share ? (Exprs){ 0 } : key_columns(context, remote);
    FOR_EACH (column, columns) {
        bool is_there = false;
        FOR_EACH (expr, exprs)
            is_there |= is_column(remote, *expr, *column);
        if (!is_there)
            return false;
    }
    return columns.count;
}

static const Vector *value_equated(Context *context, const Remote *remote, const Call *equality, const Expr *column)
{
    for (u32 side = 0; side < 2; side++) {
        const Expr *constant = equality->written[1 - side];
        if (constant->kind != EXPR_CONSTANT || !is_column(remote, equality->written[side], column))
            continue;
        const Vector *value =
            vector_cast_fitting(context, context->arena, vector_flatten(context->arena, constant->value),
                                type_plain(context->shared, column->type));
        return value->rows ? value : NULL;
    }
    return NULL;
}

/* A list that holds the column's value wherever the condition is true. NULL if it says nothing of that. */
static const Vector *possible_values(Context *context, const Remote *remote, const Expr *condition, const Expr *column)
{
    if (condition->kind != EXPR_CALL)
        return NULL;
    const Call *call = condition->call;
    if (expr_is_call(condition, "equals"))
        return value_equated(context, remote, call, column);
    if (expr_is_call(condition, "in") && is_column(remote, call->arguments[0], column))
        return in_set_values(call);
    bool is_and = expr_is_call(condition, "and");
    if (!is_and && !expr_is_call(condition, "or"))
        return NULL;
    const Vector **lists = ARENA_ARRAY(context->arena, const Vector *, call->count);
    for (u32 i = 0; i < call->count; i++) {
        lists[i] = possible_values(context, remote, call->arguments[i], column);
        if (is_and == (lists[i] != NULL))
            return lists[i];
    }
    return is_and ? NULL : vector_concat(context->arena, lists[0]->type, lists, call->count);
}

/* Every combination of the key's columns that the conditions allow. False if there are too many. */
static bool possible_rows(Context *context, const Remote *remote, Exprs conditions, Exprs columns, Block *rows)
{
    Arena *arena = context->arena;
    const Vector **lists = ARENA_ZEROED(arena, const Vector *, columns.count);
    u64 count = 1;
    for (u32 i = 0; i < columns.count; i++) {
        /* Equal floats may differ in their bits, and so in their hashes. */
        Layout layout = columns.items[i]->type->layout;
        for (u32 j = 0; !lists[i] && j < conditions.count && layout <= LAYOUT_STRING && !layout_is_float(layout); j++)
            lists[i] = possible_values(context, remote, conditions.items[j], columns.items[i]);
        if (!lists[i])
            return false;
        count *= lists[i]->rows;
        if (count > MOST_KEY_VALUES)
            return false;
    }
    *rows = block_new(arena, remote->table_fields.count, count);
    for (u32 i = 0, stride = 1; count && i < columns.count; stride *= lists[i++]->rows) {
        u32 *codes = ARENA_ARRAY(arena, u32, count);
        for (u32 row = 0; row < count; row++)
            codes[row] = row / stride % lists[i]->rows;
        rows->columns[columns.items[i]->column] =
            vector_retype(arena, vector_gather(arena, lists[i], codes, count), columns.items[i]->type);
    }
    return true;
}

typedef struct {
    Context *context;
    Remote *remote;
    Exprs conditions;
} Skipping;

static void skip(void *argument)
{
    Context *context = ((Skipping *)argument)->context;
    Remote *remote = ((Skipping *)argument)->remote;
    Exprs columns = key_columns(context, remote);
    Block rows;
    if (!columns.count || !possible_rows(context, remote, ((Skipping *)argument)->conditions, columns, &rows))
        return;
    bool *has_rows = ARENA_ZEROED(context->arena, bool, remote->destination->shards.count);
    const u32 *shards = !rows.rows ? NULL
                                   : destination_route(context->arena, remote->destination,
                                                       evaluate(context, context->arena, remote->sharding_key, &rows));
    for (u32 row = 0; row < rows.rows; row++)
        has_rows[shards[row]] = true;
    __typeof__(remote->asked) asked = { 0 };
    FOR_EACH (shard, remote->asked)
        if (has_rows[*shard])
            LIST_ADD(context->shared, &asked, *shard);
    remote->asked = asked.count ? asked : (__typeof__(asked)){ remote->asked.items, 1 };
    remote->skips_shards = true;
}

void skip_shards(Context *context, Remote *remote, Exprs conditions)
{
    /* The key may fail on a value that no row has. */
    guard(skip, &(Skipping){ context, remote, conditions }, &(Error){ 0 });
}
