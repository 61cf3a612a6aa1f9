/* Executors encode the rows into the query's spill file. Only when all are there does the planner send them, so
 * PostgreSQL's transaction never waits on a slow query or client, and a query that fails has not touched it. */
#include <stdlib.h>

#include "sql/engines/postgres/values.h"
#include "sql/exec/run.h"
#include "sql/exec/spill/file.h"
#include "sql/functions/cast.h"
#include "sql/host.h"

#define STAGING_TABLE "pg_temp.stoa_rows"

/* One block's rows. */
typedef struct {
    Link link;
    u64 batch;
    u64 number; /* among its executor's */
    Extent extent;
} Chunk;

typedef LIST(const Chunk *) Chunks;

typedef struct {
    Sink sink;
    const PostgresTable *table;
    Links chunks;
    _Atomic u64 rows;
} ChunkSink;

typedef struct {
    ChunkSink *sink;
    SpillWriter spill;
    u64 chunk_count;
} ChunkWriter;

static void *open_writer(Context *context, Sink *sink)
{
    return ARENA_NEW(context->arena, ChunkWriter, (ChunkSink *)sink, spill_writer(context, context->arena));
}

static void write_block(void *state, Pipe *pipe, const Block *block)
{
    ChunkWriter *writer = state;
    Context *context = writer->spill.context;
    Chunk *chunk = ARENA_NEW(context->shared, Chunk, .batch = pipe_batch(pipe), .number = writer->chunk_count++);
    postgres_encode(context, &writer->spill.bytes, writer->sink->table->columns, block);
    spill_end_extent(&writer->spill, &chunk->extent);
    links_add(&writer->sink->chunks, &chunk->link);
    writer->sink->rows += block->rows;
}

static void close_writer(void *state)
{
    spill_flush(&((ChunkWriter *)state)->spill);
}

static int by_row_order(const void *left, const void *right)
{
    const Chunk *a = *(const Chunk *const *)left;
    const Chunk *b = *(const Chunk *const *)right;
    if (a->batch != b->batch)
        return a->batch < b->batch ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static ChunkSink *encode_rows(Context *context, const PostgresTable *table, const Rel *rows)
{
    Rel *wire = rel_new(context, REL_PROJECT, (Rel *)rows);
    Exprs values = fields_columns(context, rows->fields);
    for (u32 i = 0; i < values.count; i++) {
        const PostgresColumn *column = &table->columns.items[i];
        rel_add_expr(context, wire, column->name, expr_cast(context, values.items[i], column->wire, CAST_EXACT));
    }
    ChunkSink *sink = ARENA_NEW(context->shared, ChunkSink, { open_writer, write_block, .close = close_writer }, table);
    plan_run(context, wire, &sink->sink);
    return sink;
}

/* Returns the bytes sent. */
static u64 copy_into(Context *context, PostgresLink *link, Str destination, const ChunkSink *sink)
{
    Chunks chunks = { 0 };
    for (const Link *each = sink->chunks; each; each = each->next)
        LIST_ADD(context->arena, &chunks, (const Chunk *)each);
    if (chunks.count)
        qsort(chunks.items, chunks.count, sizeof(const Chunk *), by_row_order);
    postgres_start_copy(link, str_format(context->arena, "COPY %s (%s) FROM STDIN (FORMAT binary)", destination.data,
                                         postgres_column_list(context->arena, sink->table->columns).data));
    postgres_send(link, POSTGRES_COPY_HEADER);
    Arena *arena = arena_child(context->arena);
    u64 sent = 0;
    FOR_EACH (chunk, chunks) {
        Cursor bytes = spill_read(context, arena, (*chunk)->extent);
        postgres_send(link, (Str){ (const char *)bytes.at, cursor_left(&bytes) });
        sent += cursor_left(&bytes);
        arena_reset(arena);
    }
    postgres_send(link, POSTGRES_COPY_TRAILER);
    postgres_end_sending(link);
    return sent;
}

static bool needs_staging(const PostgresTable *table)
{
    bool has_texts = false;
    FOR_EACH (column, table->columns)
        has_texts |= column->kind == POSTGRES_OTHER;
    return has_texts || !table->takes_copy || table->target->on_conflict.size;
}

/* The casts name no length, so that a value which is too long is refused, and not cut. */
static u64 insert_through_staging(Context *context, PostgresLink *link, const ChunkSink *sink)
{
    const PostgresTable *table = sink->table;
    Arena *arena = context->arena;
    Buffer definitions = { arena };
    Buffer casts = { arena };
    FOR_EACH (column, table->columns) {
        const char *comma = column == table->columns.items ? "" : ", ";
        const char *staged = column->kind != POSTGRES_OTHER ? column->type_name.data
                             : column->depth                ? "text[]"
                                                            : "text";
        buffer_printf(&definitions, "%s%s %s", comma, column->quoted_name.data, staged);
        buffer_printf(&casts, "%s%s::%s", comma, column->quoted_name.data, column->type_name.data);
    }
    postgres_ask(link, str_format(arena, "CREATE TEMPORARY TABLE " STAGING_TABLE " (%s) ON COMMIT DROP",
                                  buffer_finish(&definitions).data));
    u64 sent = copy_into(context, link, STR(STAGING_TABLE), sink);
    postgres_ask(link,
                 str_format(arena, "INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM " STAGING_TABLE " %s",
                            table->source.data, postgres_column_list(arena, table->columns).data,
                            buffer_finish(&casts).data, table->target->on_conflict.data));
    return sent;
}

void postgres_insert(Context *context, const PostgresTarget *target, const Rel *rows)
{
    const PostgresTable *table = postgres_table(context, target, rows->fields);
    const ChunkSink *sink = encode_rows(context, table, rows);
    Arena *arena = arena_child(context->arena);
    PostgresLink *link = postgres_begin(context, arena, &target->server, POSTGRES_READ_WRITE);
    postgres_hold_columns(context, link, table, table->columns);
    u64 sent = needs_staging(table) ? insert_through_staging(context, link, sink)
                                    : copy_into(context, link, table->source, sink);
    /* Until now, a death would have rolled it all back. */
    context->host->forbid_retry(context);
    context_check(context);
    postgres_commit(link);
    arena_destroy(arena);
    context->query->progress.written_rows += sink->rows;
    context->query->progress.written_bytes += sent;
}
