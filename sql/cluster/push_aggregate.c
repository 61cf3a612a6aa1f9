/* GROUP BY on the shards. Each groups its own rows, and this host merges their groups. */
#include "sql/aggregates/combinators.h"
#include "sql/cluster/expr_sql.h"
#include "sql/cluster/pushdown.h"
#include "sql/engines/words.h"

typedef struct {
    Context *context;
    Remote *remote;
    Fields fields; /* that the shards give: their keys, and then their aggregates */
    RemoteColumns columns;
    Exprs keys;
} Grouped;

static const Expr *add_field(Grouped *grouped, ColumnId id, Str name, const Type *type, RemoteColumn column)
{
    LIST_ADD(grouped->context->shared, &grouped->fields, (Field){ id, name, type });
    LIST_ADD(grouped->context->shared, &grouped->columns, column);
    return expr_column(grouped->context, id, type);
}

/* The column that the shards give for it, or NULL if they cannot compute it. A column keeps its id. */
static const Expr *add_key(Grouped *grouped, Str name, const Expr *key)
{
    Context *context = grouped->context;
    Remote *remote = grouped->remote;
    for (u32 i = 0; i < grouped->keys.count; i++)
        if (expr_equal(grouped->keys.items[i], key))
            return expr_column(context, grouped->fields.items[i].id, key->type);
    RemoteColumn column = { key->varies ? STR("") : expr_sql(context, remote, key), false, NO_COLUMN };
    if (!column.sql.size)
        return NULL;
    LIST_ADD(context->arena, &grouped->keys, key);
    if (key->kind != EXPR_COLUMN)
        return add_field(grouped, rel_new_column(context), name, key->type, column);
    u32 position = fields_position(&remote->relation.fields, key->column);
    return add_field(grouped, key->column, remote->relation.fields.items[position].name, key->type,
                     remote->columns.items[position]);
}

/* The key over what the shards give. If they cannot compute it, they group by the columns that it reads. */
static const Expr *send_key(Grouped *grouped, Str name, const Expr *key)
{
    const Expr *sent = key->kind == EXPR_CONSTANT ? key : add_key(grouped, name, key);
    if (sent || key->varies)
        return sent;
    Exprs columns = expr_columns(grouped->context, key);
    FOR_EACH (column, columns)
        add_key(grouped, name, *column);
    return key;
}

/* Its result is its stored state already. */
static bool is_saving(const AggregateCall *call)
{
    return str_ends_with(call->name, STR(SAVED_SUFFIX));
}

static const Expr *send_call(Grouped *grouped, const AggregateCall *call, bool gives_states)
{
    Context *context = grouped->context;
    Str text = aggregate_sql(context, grouped->remote, call, gives_states && !is_saving(call) ? SAVED_SUFFIX : "");
    return !text.size ? NULL
                      : add_field(grouped, rel_new_column(context), call->name,
                                  gives_states ? type_of(TYPE_STRING) : call->result,
                                  (RemoteColumn){ text, false, NO_COLUMN });
}

static bool is_distinct_count(const AggregateCall *call)
{
    bool is = str_is(call->name, "uniqExact");
    FOR_EACH (argument, call->arguments)
        is &= !(*argument)->varies;
    return is;
}

static bool counts_apart(const Grouped *grouped, const Rel *rel, const AggregateCall *call)
{
    Exprs together = { rel->exprs.items, rel->exprs.count };
    FOR_EACH (argument, call->arguments)
        LIST_ADD(grouped->context->arena, &together, *argument);
    return is_distinct_count(call) && shards_keep_together(grouped->context, grouped->remote, together);
}

/* The function that combines the shards' results, which costs far less than states do. NULL if there is none. */
static const char *combiner_of(const Grouped *grouped, const Rel *rel, const AggregateCall *call, bool has_rows)
{
    const Type *type = call->result;
    if (word_is_among(call->name, "count countIf") || counts_apart(grouped, rel, call) ||
        (word_is_among(call->name, "sum sumIf") && (type_is_number(type) || type->id == TYPE_DECIMAL)))
        return "sum";
    bool is_simple = type->layout <= LAYOUT_STRING && type->id < TYPE_ARRAY && type->id != TYPE_NOTHING &&
                     !layout_is_float(type->layout);
    /* The result for no rows would pass for a value. */
    return word_is_among(call->name, "min max any") && is_simple && (has_rows || type->nullable) ? call->name.data
                                                                                                 : NULL;
}

/* Sets of values are slow to store and to merge. Where all else is cheap to carry, shards group by the values. */
static const AggregateCall *count_by_grouping(const Grouped *grouped, const Rel *rel)
{
    const AggregateCall *chosen = NULL;
    FOR_EACH (call, rel->aggregates) {
        if (combiner_of(grouped, rel, *call, true))
            continue;
        if (chosen || !is_distinct_count(*call))
            return NULL;
        chosen = *call;
    }
    /* Groups that are split further could count one value twice. */
    FOR_EACH (call, rel->aggregates)
        if (*call != chosen && is_distinct_count(*call))
            return NULL;
    return chosen;
}

static void append_keys(Grouped *grouped, bool needs_rows)
{
    for (u32 i = 0; i < grouped->keys.count; i++)
        remote_append(grouped->context, grouped->remote, UP_TO_END, "%s %s", i ? "," : " GROUP BY",
                      grouped->columns.items[i].sql.data);
    if (!grouped->keys.count)
        remote_append(grouped->context, grouped->remote, UP_TO_END, "%s", needs_rows ? " GROUP BY materialize(0)" : "");
    /* Without any, it would not be one row. */
    if (grouped->fields.count == grouped->keys.count && !grouped->keys.count)
        add_field(grouped, rel_new_column(grouped->context), STR("count"), type_of(TYPE_UINT64),
                  (RemoteColumn){ STR("count()"), false, NO_COLUMN });
}

/* No group has rows on two shards. What stays here is a projection. */
static Rel *push_whole(Grouped *grouped, const Rel *rel, Exprs keys)
{
    Context *context = grouped->context;
    FOR_EACH (call, rel->aggregates) {
        const Expr *result = send_call(grouped, *call, false);
        if (!result)
            return NULL;
        LIST_ADD(context->shared, &keys, result);
    }
    append_keys(grouped, rel->exprs.count);
    Rel *project =
        rel_new(context, REL_PROJECT, remote_scan(context, grouped->remote, grouped->fields, grouped->columns));
    project->fields = rel->fields;
    project->exprs = keys;
    return push_to_shards(context, project);
}

static Rel *push_half(Grouped *grouped, const Rel *rel, Exprs keys, bool is_exact)
{
    Context *context = grouped->context;
    const AggregateCall *by_grouping = count_by_grouping(grouped, rel);
    Exprs counted = { 0 };
    for (u32 i = 0; by_grouping && i < by_grouping->arguments.count; i++)
        LIST_ADD(context->arena, &counted, send_key(grouped, STR("value"), by_grouping->arguments.items[i]));
    Rel *merge = rel_new(context, REL_AGGREGATE, NULL);
    FOR_EACH (call, rel->aggregates) {
        if (*call == by_grouping) {
            LIST_ADD(context->shared, &merge->aggregates, aggregate_with_arguments(context, *call, counted));
            continue;
        }
        const char *combiner = combiner_of(grouped, rel, *call, rel->exprs.count || by_grouping);
        combiner = is_distinct_count(*call) && !is_exact ? NULL : combiner;
        const Expr *half = send_call(grouped, *call, !combiner);
        if (!half)
            return NULL;
        const AggregateCall *rest = combiner
                                        ? aggregate_bind(context, str_of(combiner), (Exprs){ 0 }, (Exprs){ &half, 1 })
                                        : aggregate_absorbing(context, *call, half);
        if (!type_equal(rest->result, (*call)->result))
            return NULL;
        LIST_ADD(context->shared, &merge->aggregates, rest);
    }
    append_keys(grouped, rel->exprs.count || by_grouping);
    grouped->remote->is_partial = true;
    LIST_ADD(context->shared, &merge->inputs, remote_scan(context, grouped->remote, grouped->fields, grouped->columns));
    merge->fields = rel->fields;
    merge->exprs = keys;
    return merge;
}

Rel *push_aggregate(Context *context, Rel *rel)
{
    Grouped grouped = { context, remote_copy(context, rel->inputs.items[0]) };
    remote_open(context, grouped.remote, UP_TO_WHERE);
    Exprs keys = { 0 };
    bool is_exact = true; /* the shards' groups are the result's */
    for (u32 i = 0; i < rel->exprs.count; i++) {
        const Expr *key = send_key(&grouped, rel->fields.items[i].name, rel->exprs.items[i]);
        if (!key)
            return rel;
        is_exact &= key->kind != EXPR_CALL;
        LIST_ADD(context->shared, &keys, key);
    }
    /* With skip_unavailable_shards, even one shard may give no row where one is due. */
    bool is_whole =
        remote_is_whole(grouped.remote)
            ? rel->exprs.count || !context->settings->skip_unavailable_shards || !grouped.remote->destination
            : rel->exprs.count && shards_keep_together(context, grouped.remote, rel->exprs);
    Rel *pushed = is_exact && is_whole          ? push_whole(&grouped, rel, keys)
                  : grouped.remote->destination ? push_half(&grouped, rel, keys, is_exact)
                                                : NULL;
    return pushed ? pushed : rel;
}
