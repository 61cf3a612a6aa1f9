/* Reads with one binary COPY, so all the rows are of one snapshot. */
#include <stdlib.h>

#include "sql/engines/postgres/condition.h"
#include "sql/engines/postgres/values.h"
#include "sql/exec/evaluator.h"
#include "sql/functions/cast.h"

/* A block is decoded while its bytes are still in the cache. */
#define BLOCK_BYTES (256 * KIB)
#define MOST_BLOCK_VALUES (16 * KIB)

typedef struct {
    Relation relation;
    const PostgresTable *table;
} PostgresRelation;

typedef struct {
    Source source;
    const PostgresTable *table;
    PostgresColumns columns;
    Exprs casts; /* from their wire types */
    Str query;
} PostgresScan;

typedef struct {
    Context *context;
    const PostgresScan *scan;
    PostgresLink *link;
    bool has_begun;
    bool has_ended;
    u32 capacity; /* rows */
    Str *values;  /* column after column */
} Reader;

/* Returns false at the end of the rows. */
static bool take_row(Reader *reader, Arena *arena, u32 row, size_t *bytes)
{
    Str message = postgres_receive(reader->link, arena);
    Cursor cursor = postgres_cursor(message.data ? message : STR(""));
    if (!reader->has_begun) {
        Str header = { cursor_take(&cursor, POSTGRES_COPY_HEADER.size), POSTGRES_COPY_HEADER.size };
        cursor_expect(&cursor, str_equal(header, POSTGRES_COPY_HEADER), "it does not start as a binary COPY does");
        reader->has_begun = true;
    }
    i16 count = postgres_take_i16(&cursor);
    if (count < 0) {
        cursor_expect(&cursor, !postgres_receive(reader->link, arena).data, "it goes on after its end");
        reader->has_ended = true;
        return false;
    }
    cursor_expect(&cursor, (u32)count == reader->scan->columns.count, "a row has the wrong number of values");
    for (size_t i = 0; i < (size_t)count; i++)
        reader->values[i * reader->capacity + row] = postgres_take_value(&cursor);
    cursor_expect(&cursor, !cursor_left(&cursor), "a row is too long");
    *bytes += message.size;
    return true;
}

static Block take_block(Reader *reader, Arena *arena)
{
    u32 rows = 0;
    for (size_t bytes = 0; rows < reader->capacity && bytes < BLOCK_BYTES && take_row(reader, arena, rows, &bytes);)
        rows++;
    PostgresColumns columns = reader->scan->columns;
    Block block = block_new(arena, columns.count, rows);
    for (size_t i = 0; i < columns.count; i++)
        block.columns[i] =
            postgres_decode(reader->context, arena, &columns.items[i], reader->values + i * reader->capacity, rows);
    return block;
}

/* Returns false if it has left rows unread. */
static bool push_rows(Reader *reader, Arena *arena, Pipe *pipe)
{
    Context *context = reader->context;
    const PostgresScan *scan = reader->scan;
    reader->capacity = MAX(1, MIN(MOST_BLOCK_VALUES / scan->columns.count, context->settings->max_block_size));
    reader->values = ARENA_ARRAY(arena, Str, (size_t)reader->capacity * scan->columns.count);
    Evaluator *casts = evaluator_create(context, arena, scan->casts.items, scan->casts.count, NULL);
    postgres_hold_columns(context, reader->link, scan->table, scan->columns);
    postgres_start_copy(reader->link, str_format(arena, "COPY (%s) TO STDOUT (FORMAT binary)", scan->query.data));
    while (!reader->has_ended) {
        Block block = take_block(reader, pipe_arena(pipe));
        if (!block.rows)
            continue;
        block = evaluator_run(casts, pipe_arena(pipe), &block);
        if (!pipe_push(pipe, &block))
            return reader->has_ended;
    }
    return true;
}

/* Rows without columns need not travel. */
static bool push_count(const Reader *reader, Pipe *pipe)
{
    PostgresCells cells = postgres_ask(reader->link, reader->scan->query);
    if (cells.count != 1)
        fail(INCORRECT_DATA, "PostgreSQL did not count the rows of %s", reader->scan->table->target->name.data);
    for (u64 left = strtoul(cells.items[0].data, NULL, 10); left; left -= MIN(left, BLOCK_ROWS))
        if (!pipe_push(pipe, &(Block){ MIN(left, BLOCK_ROWS) }))
            return false;
    return true;
}

static bool read_all(void *state, u64 task, Pipe *pipe)
{
    Reader *reader = state;
    Arena *arena = arena_child(reader->context->arena);
    reader->link = postgres_begin(reader->context, arena, &reader->scan->table->target->server, POSTGRES_READ_ONLY);
    /* A COPY that is left unfinished is stopped by closing its connection. */
    if (reader->scan->columns.count ? push_rows(reader, arena, pipe) : push_count(reader, pipe))
        postgres_end_reading(reader->link);
    arena_destroy(arena);
    return true;
}

static void *open_reader(Context *context, Source *source)
{
    return ARENA_NEW(context->arena, Reader, context, (const PostgresScan *)source);
}

/* format() spells a value as PostgreSQL shows it, which a cast to text does not always do. */
static void add_result(Buffer *sql, const PostgresColumn *column)
{
    const char *name = column->quoted_name.data;
    if (column->kind == POSTGRES_OTHER)
        buffer_printf(sql, "CASE WHEN num_nulls(%s) = 0 THEN pg_catalog.format('%%s', %s)%s END", name, name,
                      column->depth ? "::text[]" : "");
    else
        buffer_add_text(sql, name);
}

static Str query_of(Context *context, const PostgresScan *scan, const ScanRequest *request)
{
    Buffer sql = { context->shared };
    buffer_add_text(&sql, scan->columns.count ? "SELECT " : "SELECT count(*) FROM (SELECT");
    FOR_EACH (column, scan->columns) {
        buffer_add_text(&sql, column == scan->columns.items ? "" : ", ");
        add_result(&sql, column);
    }
    buffer_printf(&sql, " FROM %s", scan->table->source.data);
    bool is_whole = !request->condition || postgres_add_where(context, &sql, scan->table, request->condition);
    if (!is_whole && context->settings->external_table_strict_query)
        fail(INCORRECT_QUERY,
             "Part of the condition cannot be sent to PostgreSQL, and external_table_strict_query = 1");
    if (is_whole && request->limit && request->limit <= INT64_MAX)
        buffer_printf(&sql, " LIMIT %lu", request->limit);
    buffer_add_text(&sql, scan->columns.count ? "" : ") AS counted");
    return buffer_finish(&sql);
}

static Source *scan_table(Context *context, const Relation *relation, const ScanRequest *request)
{
    const PostgresTable *table = ((const PostgresRelation *)relation)->table;
    PostgresScan *scan =
        ARENA_NEW(context->shared, PostgresScan, { .open = open_reader, .read = read_all, .task_count = 1 }, table);
    for (u32 i = 0; i < request->column_count; i++) {
        const PostgresColumn *column = &table->columns.items[request->columns[i].position];
        LIST_ADD(context->shared, &scan->columns, *column);
        LIST_ADD(context->shared, &scan->casts,
                 expr_cast(context, expr_column(context, i, column->wire), column->type, CAST_EXACT));
    }
    scan->query = query_of(context, scan, request);
    scan->source.description = str_format(context->shared, "PostgreSQL: %s", scan->query.data);
    return &scan->source;
}

const Relation *postgres_relation(Context *context, const PostgresTarget *target, Fields fields)
{
    PostgresRelation *self = ARENA_NEW(context->shared, PostgresRelation, { .name = target->name, .scan = scan_table },
                                       postgres_table(context, target, fields));
    Fields *given = &self->relation.fields;
    FOR_EACH (column, self->table->columns)
        LIST_ADD(context->shared, given, (Field){ given->count, column->name, column->type });
    return &self->relation;
}

TableRows postgres_function(Context *context, const Node *call, const TableSource *source)
{
    const PostgresTarget *target = postgres_target(context, call, CALLED_BY_USER);
    return read_relation(context, postgres_relation(context, target, (Fields){ 0 }), source);
}
