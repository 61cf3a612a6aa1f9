#include "sql/statements/spool.h"

#include "sql/aggregates/aggregate.h"
#include "sql/analysis/name_map.h"
#include "sql/engines/merge_tree/merge_tree.h"
#include "sql/functions/function.h"
#include "sql/syntax/walk.h"

struct Spool {
    Sink sink;
    const Table *table; /* has only the kept columns */
    Positions positions;
    Sink *own;
    Sink *next;
    bool has_parts;
    CatalogParts parts;
};

typedef struct {
    Arena *arena;
    NameMap names;
    const Node *counted; /* the argument of the last count() */
    u32 sources;
    bool may_read_any;
} Mentions;

static void note_node(void *data, const Node *node)
{
    Mentions *mentions = data;
    if (node->kind == NODE_CALL && str_equal_ignoring_case(node->name, STR("count")) && node->arguments.count)
        mentions->counted = node->arguments.items[0];
    bool is_sql_function = node->kind == NODE_CALL && !function_find(node->name) && !aggregate_exists(node->name);
    bool is_star =
        node->kind == NODE_MATCHER && (node != mentions->counted || node->name.size || node->transformers.count);
    /* The name after IN may be the table's. */
    bool is_in_name = node->kind == NODE_CALL && (str_is(node->name, "in") || str_ends_with(node->name, STR("In"))) &&
                      node->arguments.count == 2 && node->arguments.items[1]->kind == NODE_NAME;
    mentions->may_read_any |= is_sql_function || is_star || is_in_name;
    for (u32 i = 0; node->kind == NODE_NAME && i < node->parts.count; i++) {
        Str part = node->parts.items[i];
        name_map_add(&mentions->names, str_take_until(&part, '.'), node);
    }
}

/* A second table may be the same one, and a list of new names takes columns by position. */
static void note_source(void *data, const TableSource *source, bool is_named_query)
{
    Mentions *mentions = data;
    bool is_table = source->table.name.size || source->function;
    mentions->may_read_any |= (is_table && mentions->sources++ > 0) || source->column_aliases.count;
}

/* On the way down to its leftmost table. */
static bool has_natural_join(const Select *select)
{
    for (; select; select = select->from ? select->from->subquery : NULL)
        FOR_EACH (join, select->joins)
            if (join->natural)
                return true;
    return false;
}

/* It errs on the side of more. */
static void mark_read_columns(Context *context, const Table *table, const Table *view, bool *read)
{
    Mentions mentions = { context->arena,
                          { context->arena },
                          .may_read_any = table->declared.count > table->fields.count ||
                                          has_natural_join(view->definition->select) };
    walk_select(&(Visitor){ note_node, note_source, &mentions }, view->definition->select);
    FOR_EACH (field, table->fields) {
        Str name = field->name;
        read[field->id] |= mentions.may_read_any || name_map_get(&mentions.names, str_take_until(&name, '.'));
    }
}

static Table *without_keys(Context *context, const Table *table)
{
    Table *copy = arena_copy(context->shared, table, sizeof *table);
    copy->engine = ENGINE_MEMORY;
    copy->roles = (EngineColumns){ NO_COLUMN, NO_COLUMN, NO_COLUMN };
    copy->settings = table_settings_resolve((SettingChanges){ 0 });
    copy->sorting_key = copy->primary_key = copy->partition_key = (TableKey){ 0 };
    copy->indexes.count = copy->projections.count = 0;
    copy->definition = ARENA_ZEROED(context->shared, Statement, 1);
    copy->stored.transient = true;
    copy->stored.part_count = 0;
    return copy;
}

const Table *spool_no_rows(Context *context, const Table *table)
{
    if (table->engine == ENGINE_KAFKA)
        return table;
    return table_with_parts(context, without_keys(context, table), (CatalogParts){ 0 });
}

Spool *spool_create(Context *context, const Table *table, Tables views)
{
    bool *read = ARENA_ZEROED(context->arena, bool, table->fields.count);
    FOR_EACH (view, views)
        mark_read_columns(context, table, *view, read);
    read[0] |= !memchr(read, true, table->fields.count);
    Table *kept = without_keys(context, table);
    Spool *spool = ARENA_NEW(context->shared, Spool, .table = kept);
    kept->fields = (Fields){ 0 };
    kept->columns = ARENA_ARRAY(context->shared, TableColumn, table->fields.count);
    const ColumnDefinition *plain = ARENA_ZEROED(context->shared, ColumnDefinition, 1);
    FOR_EACH (field, table->fields) {
        if (!read[field->id])
            continue;
        kept->columns[kept->fields.count] = (TableColumn){ table->columns[field->id].id, .definition = plain };
        LIST_ADD(context->shared, &kept->fields, (Field){ kept->fields.count, field->name, field->type });
        LIST_ADD(context->shared, &spool->positions, field->id);
    }
    kept->declared = kept->fields;
    return spool;
}

typedef struct {
    const Spool *spool;
    void *own;
    void *next;
} Spooler;

static void *open_spooler(Context *context, Sink *sink)
{
    const Spool *spool = (const Spool *)sink;
    return ARENA_NEW(context->arena, Spooler, spool, spool->own->open(context, spool->own),
                     spool->next ? spool->next->open(context, spool->next) : NULL);
}

static void write_block(void *state, Pipe *pipe, const Block *block)
{
    const Spooler *spooler = state;
    const Spool *spool = spooler->spool;
    Block kept = block_new(pipe_arena(pipe), spool->positions.count, block->rows);
    for (u32 i = 0; i < kept.count; i++)
        kept.columns[i] = block->columns[spool->positions.items[i]];
    spool->own->write(spooler->own, pipe, &kept);
    if (spool->next)
        spool->next->write(spooler->next, pipe, block);
}

static void end_batch(void *state, Pipe *pipe)
{
    const Spooler *spooler = state;
    spooler->spool->own->end_batch(spooler->own, pipe);
    if (spooler->spool->next && spooler->spool->next->end_batch)
        spooler->spool->next->end_batch(spooler->next, pipe);
}

static void close_spooler(void *state)
{
    const Spooler *spooler = state;
    if (spooler->spool->next)
        spooler->spool->next->close(spooler->next);
}

Sink *spool_sink(Context *context, Spool *spool, Sink *next)
{
    spool->own = merge_tree_sink(context, spool->table, false);
    spool->next = next;
    spool->sink = (Sink){ open_spooler, write_block, end_batch, close_spooler, .batch_rows = spool->own->batch_rows };
    return &spool->sink;
}

const Table *spool_rows(Context *context, Spool *spool, const Table *table, const Table *view)
{
    bool *read = ARENA_ZEROED(context->arena, bool, table->fields.count);
    mark_read_columns(context, table, view, read);
    FOR_EACH (field, table->fields) {
        u32 kept = table_find_column_id(spool->table, table->columns[field->id].id);
        if (read[field->id] && (kept == NO_COLUMN || !type_equal(spool->table->fields.items[kept].type, field->type)))
            return NULL;
    }
    if (!spool->has_parts)
        spool->parts = merge_tree_written_parts(context, spool->own);
    spool->has_parts = true;
    return table_with_parts(context, without_keys(context, table), spool->parts);
}
