#include "sql/cluster/pushdown.h"

#include "sql/cluster/expr_sql.h"
#include "sql/exec/run.h"
#include "sql/plan/estimate.h"
#include "sql/plan/rewrites.h"
#include "sql/plan/row_order.h"

/* A join's right side of about this many rows is sent to the shards even without GLOBAL. */
#define FEW_ROWS 100000

static RemoteColumn column_of(const Remote *remote, ColumnId id)
{
    return remote->columns.items[fields_position(&remote->relation.fields, id)];
}

static Rel *scan_of(Context *context, Remote *remote, Fields fields)
{
    RemoteColumns columns = { 0 };
    FOR_EACH (field, fields)
        LIST_ADD(context->shared, &columns, column_of(remote, field->id));
    return remote_scan(context, remote, fields, columns);
}

static Remote *opened(Context *context, const Rel *scan, LastClause last)
{
    Remote *remote = remote_copy(context, scan);
    remote_open(context, remote, last);
    return remote;
}

static Rel *push_filter(Context *context, Rel *rel)
{
    Remote *remote = opened(context, rel->inputs.items[0], UP_TO_FROM);
    Exprs conjuncts = { 0 }, sent = { 0 }, kept = { 0 };
    expr_add_conjuncts(context->arena, &conjuncts, rel->condition);
    FOR_EACH (conjunct, conjuncts) {
        /* One that can fail stays behind those before it, which may be its guard. */
        Str text = kept.count && (*conjunct)->can_fail ? STR("") : expr_sql(context, remote, *conjunct);
        if (text.size)
            remote_append(context, remote, UP_TO_WHERE, " %s %s", sent.count ? "AND" : "WHERE", text.data);
        LIST_ADD(context->arena, text.size ? &sent : &kept, *conjunct);
    }
    if (!sent.count || (kept.count && rel_reads_other_rows(context, rel)))
        return rel;
    skip_shards(context, remote, sent);
    if (!kept.count)
        return scan_of(context, remote, rel->fields);
    rel->inputs.items[0] = scan_of(context, remote, remote->relation.fields);
    rel->condition = expr_conjunction(context, kept);
    return rel;
}

const Relation *remote_with_prewhere(Context *context, const Remote *table, const Expr *condition)
{
    Remote bare = *table;
    bare.columns = (RemoteColumns){ 0 };
    bare.tables.capacity = 0;
    FOR_EACH (field, table->relation.fields)
        LIST_ADD(context->arena, &bare.columns, (RemoteColumn){ field->name, true });
    Str text = expr_sql(context, &bare, condition);
    if (!text.size)
        fail(NOT_IMPLEMENTED, "Under FINAL, PREWHERE must run on the shards, and they cannot compute this one");
    Remote *filtered = arena_copy(context->shared, table, sizeof *table);
    filtered->tables = bare.tables;
    filtered->from = str_format(context->shared, "%.*s PREWHERE %s" SHARE_MARK,
                                (int)(table->from.size - strlen(SHARE_MARK)), table->from.data, text.data);
    return &filtered->relation;
}

static bool only_passes_on(const Rel *project)
{
    FOR_EACH (expr, project->exprs) {
        if ((*expr)->kind != EXPR_COLUMN)
            return false;
        for (const Expr **earlier = project->exprs.items; earlier < expr; earlier++)
            if ((*earlier)->column == (*expr)->column)
                return false;
    }
    return true;
}

/* What cannot be sent stays in the projection, over the columns that it reads. */
static Rel *push_project(Context *context, Rel *rel)
{
    const Rel *input = rel->inputs.items[0];
    Remote *remote = only_passes_on(rel) ? remote_copy(context, input) : opened(context, input, UP_TO_WHERE);
    Fields fields = { 0 };
    RemoteColumns columns = { 0 };
    Exprs kept = { 0 };
    bool computes = false;
    for (u32 i = 0; i < rel->exprs.count; i++) {
        const Expr *expr = rel->exprs.items[i];
        RemoteColumn column = expr->kind == EXPR_COLUMN
                                  ? column_of(remote, expr->column)
                                  : (RemoteColumn){ expr_sql(context, remote, expr), false, NO_COLUMN };
        if (!column.sql.size) {
            LIST_ADD(context->arena, &kept, expr);
            continue;
        }
        computes |= expr->kind == EXPR_CALL;
        LIST_ADD(context->shared, &fields, rel->fields.items[i]);
        LIST_ADD(context->shared, &columns, column);
    }
    if (!kept.count)
        return remote_scan(context, remote, fields, columns);
    if (!computes)
        return rel;
    for (u32 i = 0; i < rel->exprs.count; i++)
        if (fields_have(&fields, rel->fields.items[i].id))
            rel->exprs.items[i] = expr_column(context, rel->fields.items[i].id, rel->fields.items[i].type);
    FOR_EACH (field, input->fields) {
        if (!fields_have(&fields, field->id)) {
            LIST_ADD(context->shared, &fields, *field);
            LIST_ADD(context->shared, &columns, column_of(remote, field->id));
        }
    }
    rel->inputs.items[0] = remote_scan(context, remote, fields, columns);
    return rel;
}

static Rel *push_array_join(Context *context, Rel *rel)
{
    if (rel->by_element)
        return rel;
    Remote *remote = opened(context, rel->inputs.items[0], UP_TO_FROM);
    const Field *elements = rel->fields.items + rel->fields.count - rel->exprs.count;
    for (u32 i = 0; i < rel->exprs.count; i++) {
        Str array = expr_sql(context, remote, rel->exprs.items[i]);
        if (!array.size)
            return rel;
        Str name = remote_new_name(context, elements[i].name);
        remote_append(context, remote, UP_TO_FROM, "%s %s AS %s",
                      i                  ? ","
                      : rel->keeps_empty ? " LEFT ARRAY JOIN"
                                         : " ARRAY JOIN",
                      array.data, name.data);
        LIST_ADD(context->shared, &remote->relation.fields, elements[i]);
        LIST_ADD(context->shared, &remote->columns, (RemoteColumn){ name, true, NO_COLUMN });
    }
    return scan_of(context, remote, rel->fields);
}

static void append_order(Context *context, Remote *remote, const Rel *sort)
{
    FOR_EACH (key, sort->order)
        remote_append(context, remote, UP_TO_END, "%s %s%s%s", key == sort->order.items ? " ORDER BY" : ",",
                      column_of(remote, key->column).sql.data, key->descending ? " DESC" : "",
                      key->nulls_first ? " NULLS FIRST" : "");
}

static bool append_keys(Context *context, Remote *remote, Exprs keys)
{
    FOR_EACH (key, keys) {
        if ((*key)->kind != EXPR_COLUMN)
            return false;
        remote_append(context, remote, UP_TO_END, "%s %s", key == keys.items ? " BY" : ",",
                      column_of(remote, (*key)->column).sql.data);
    }
    return keys.count;
}

static bool is_by_whole_rows(const Rel *distinct)
{
    FOR_EACH (field, distinct->fields) {
        bool is_key = false;
        FOR_EACH (key, distinct->exprs)
            is_key |= (*key)->kind == EXPR_COLUMN && (*key)->column == field->id;
        if (!is_key)
            return false;
    }
    return distinct->fields.count && distinct->exprs.count == distinct->fields.count;
}

static Rel *push_distinct(Context *context, Rel *rel)
{
    Remote *remote = opened(context, rel->inputs.items[0], UP_TO_END);
    Str select = remote_text(context, remote, remote->columns);
    remote->from = str_format(context->shared, "FROM (SELECT DISTINCT%s)", select.data + strlen("SELECT"));
    remote->last_clause = UP_TO_FROM;
    remote->is_partial = remote->is_distinct = remote->destination;
    rel->inputs.items[0] = scan_of(context, remote, rel->fields);
    return remote->is_partial ? rel : rel->inputs.items[0];
}

static bool is_second_distinct(const Rel *rel)
{
    const Remote *remote = rel->kind == REL_DISTINCT ? remote_of(rel->inputs.items[0]) : NULL;
    return remote && remote->is_distinct;
}

/* LIMIT, LIMIT BY and DISTINCT: the rows that one keeps are among those that it keeps of each shard's. */
static Rel *push_choice(Context *context, Rel *rel)
{
    Rel *sort = rel->inputs.items[0]->kind == REL_SORT ? rel->inputs.items[0] : NULL;
    Rel *reader = sort ? sort : rel;
    bool follows_distinct = rel->kind == REL_LIMIT && is_second_distinct(reader->inputs.items[0]);
    reader = follows_distinct ? reader->inputs.items[0] : reader;
    Rel *scan = reader->inputs.items[0];
    u64 limit = rel->kind == REL_DISTINCT ? 1 : rel->limit;
    if (!remote_of(scan) || (remote_of(scan)->is_partial && !follows_distinct) || limit > INT64_MAX ||
        rel->offset > INT64_MAX || (rel->order.count && !sort) ||
        (rel->reports_rows && context->settings->exact_rows_before_limit))
        return rel;
    Remote *remote = opened(context, scan, UP_TO_WHERE);
    bool finishes = !remote->destination;
    if (sort)
        append_order(context, remote, sort);
    if (finishes)
        remote_append(context, remote, UP_TO_END, " LIMIT %lu, %lu", rel->offset, limit);
    else
        remote_append(context, remote, UP_TO_END, " LIMIT %lu", rel->offset + limit);
    if (rel->order.count)
        remote_append(context, remote, UP_TO_END, " WITH TIES");
    if (rel->kind != REL_LIMIT && !append_keys(context, remote, rel->exprs))
        return rel;
    remote->is_partial = !finishes;
    remote->is_distinct = false;
    /* A later condition is not about the rows that were chosen from. */
    FOR_EACH (column, remote->columns)
        column->origin = NO_COLUMN;
    reader->inputs.items[0] = scan_of(context, remote, scan->fields);
    return finishes ? reader->inputs.items[0] : rel;
}

static bool is_same_on_each_shard(const JoinSpec *join)
{
    return join->kind == KEEP_LEFT || (join->kind == KEEP_NEITHER && join->pairing != PAIR_ANY);
}

/* Runs the right side now, and has its rows go along with the left side's query. NULL if there are too many. */
static Remote *sent_along(Context *context, Rel *join, Remote *left)
{
    Rel *right = join->inputs.items[1];
    Blocks blocks = plan_collect(context, right);
    Fields positions = { 0 }, named = { 0 };
    Remote *sent = ARENA_NEW(context->shared, Remote, { .fields = { right->fields.items, right->fields.count } });
    FOR_EACH (field, right->fields) {
        Str name = remote_new_name(context, field->name);
        LIST_ADD(context->shared, &positions, (Field){ positions.count, field->name, field->type });
        LIST_ADD(context->arena, &named, (Field){ named.count, name, field->type });
        LIST_ADD(context->shared, &sent->columns, (RemoteColumn){ name, true, NO_COLUMN });
    }
    Rel *again =
        rel_scan(context, relation_of_blocks(context, STR("the right side"), positions, blocks.items, blocks.count));
    again->fields = right->fields;
    join->inputs.items[1] = again;
    Str table = remote_send_along(context, left, named, blocks.items, blocks.count);
    sent->from = str_format(context->shared, "FROM %s", table.data);
    return table.size ? sent : NULL;
}

static Remote *right_side(Context *context, Rel *rel, Remote *left)
{
    const Rel *right = rel->inputs.items[1];
    if (remote_of(right) && !remote_of(right)->destination) {
        Remote *own = remote_copy(context, right);
        remote_nest(context, own);
        FOR_EACH (table, own->tables)
            LIST_ADD(context->shared, &left->tables, *table);
        left->may_share &= is_same_on_each_shard(&rel->join);
        return own;
    }
    bool is_worth_sending = rel->join.is_global || !left->destination || rel_estimate(right).rows <= FEW_ROWS;
    if (!is_worth_sending || !right->fields.count || plan_has_remote(right, true) ||
        !(is_same_on_each_shard(&rel->join) || remote_is_whole(left)))
        return NULL;
    return sent_along(context, rel, left);
}

static Rel *push_join(Context *context, Rel *rel)
{
    static const char *const kinds[] = { "INNER", "LEFT", "RIGHT", "FULL" };
    static const char *const pairings[] = { "ALL", "ANY", "SEMI", "ANTI", "ASOF" };
    /* One with keys has been planned to run here. */
    if (rel->join.keys.count)
        return rel;
    Remote *left = remote_copy(context, rel->inputs.items[0]);
    remote_nest(context, left);
    const Remote *right = right_side(context, rel, left);
    if (!right)
        return rel;
    for (u32 i = 0; !is_same_on_each_shard(&rel->join) && i < left->columns.count; i++)
        left->columns.items[i].origin = NO_COLUMN;
    for (u32 i = 0; i < right->columns.count; i++) {
        LIST_ADD(context->shared, &left->relation.fields, right->relation.fields.items[i]);
        LIST_ADD(context->shared, &left->columns, (RemoteColumn){ right->columns.items[i].sql, true, NO_COLUMN });
    }
    Str on = rel->condition ? expr_sql(context, left, rel->condition) : STR("1");
    if (!on.size)
        return rel;
    remote_append(context, left, UP_TO_FROM, " AS %s %s %s JOIN%s AS %s ON %s", remote_new_name(context, STR("l")).data,
                  kinds[rel->join.kind], pairings[rel->join.pairing], right->from.data + strlen("FROM"),
                  remote_new_name(context, STR("r")).data, on.data);
    /* The columns that it makes Nullable are so already. */
    if (context->settings->join_use_nulls) {
        remote_append(context, left, UP_TO_END, " SETTINGS join_use_nulls = 0");
        remote_nest(context, left);
    }
    return scan_of(context, left, rel->fields);
}

Rel *push_to_shards(Context *context, Rel *rel)
{
    FOR_EACH (input, rel->inputs)
        *input = push_to_shards(context, *input);
    if (rel->kind == REL_LIMIT || rel->kind == REL_LIMIT_BY || (rel->kind == REL_DISTINCT && !is_by_whole_rows(rel)))
        return push_choice(context, rel);
    const Remote *remote = rel->inputs.count ? remote_of(rel->inputs.items[0]) : NULL;
    if (!remote || (remote->is_partial && rel->kind != REL_FILTER))
        return rel;
    switch (rel->kind) {
    case REL_FILTER:
        return push_filter(context, rel);
    case REL_PROJECT:
        return push_project(context, rel);
    case REL_AGGREGATE:
        return push_aggregate(context, rel);
    case REL_DISTINCT:
        return push_distinct(context, rel);
    case REL_ARRAY_JOIN:
        return push_array_join(context, rel);
    case REL_JOIN:
        return push_join(context, rel);
    default:
        return rel;
    }
}
