#include "sql/statements/result.h"

#include "sql/exec/run.h"
#include "sql/exec/tap.h"
#include "sql/formats/read/guesswork.h"

typedef struct {
    Tap tap;
    Output *output;
    Links blocks;
} Extremes;

typedef struct {
    Link link;
    Block extremes;
} BlockExtremes;

typedef struct {
    Tap tap;
    _Atomic u64 count;
} Counter;

/* Two rows. NULL and NaN count only if there is nothing else, and a tuple's fields are taken one by one. */
static const Vector *extremes_of_column(Arena *arena, const Vector *column)
{
    if (column->type->id == TYPE_TUPLE) {
        const Vector *flat = vector_cover_nulls(arena, vector_flatten(arena, column));
        if (!flat)
            return vector_repeat(arena, column, 0, 2);
        Vector *tuple = vector_new(arena, column->type, 2);
        for (u32 i = 0; i < column->type->child_count; i++)
            tuple->children[i] = extremes_of_column(arena, flat->children[i]);
        return tuple;
    }
    Block block = { column->rows, 1, &column };
    u32 *rows = ARENA_ARRAY(arena, u32, 2);
    for (u32 i = 0; i < 2; i++)
        rows[i] = sort_rows(arena, &block, &(SortKey){ .descending = i }, 1, 1)[0];
    return vector_gather(arena, column, rows, 2);
}

static Block extremes_of(Context *context, Arena *scratch, const Block *block)
{
    Block extremes = block_new(scratch, block->count, 2);
    for (u32 i = 0; i < block->count; i++)
        extremes.columns[i] = vector_flatten(scratch, extremes_of_column(scratch, block->columns[i]));
    return block_copy(context->shared, &extremes);
}

static void note_extremes(Context *context, Tap *tap, Arena *arena, const Block *block)
{
    BlockExtremes *item = ARENA_NEW(context->shared, BlockExtremes, .extremes = extremes_of(context, arena, block));
    links_add(&((Extremes *)tap)->blocks, &item->link);
}

static void combine_extremes(Context *context, Tap *tap)
{
    Extremes *self = (Extremes *)tap;
    Blocks blocks = { 0 };
    for (Link *link = self->blocks; link; link = link->next)
        LIST_ADD(context->arena, &blocks, ((BlockExtremes *)link)->extremes);
    if (!blocks.count)
        return;
    Block all = block_concat(context->arena, blocks.items, blocks.count);
    output_extras(self->output)->extremes = extremes_of(context, context->arena, &all);
}

static void count_rows(Context *context, Tap *tap, Arena *arena, const Block *block)
{
    u64 most = context->settings->max_result_rows;
    if (atomic_fetch_add(&((Counter *)tap)->count, block->rows) + block->rows > most)
        fail(TOO_MANY_ROWS_OR_BYTES, "The result has more rows than max_result_rows, which is %lu", most);
}

static void count_bytes(Context *context, Tap *tap, Arena *arena, const Block *block)
{
    u64 most = context->settings->max_result_bytes;
    u64 bytes = block_bytes(block);
    if (atomic_fetch_add(&((Counter *)tap)->count, bytes) + bytes > most)
        fail(TOO_MANY_ROWS_OR_BYTES, "The result is larger than max_result_bytes, which is %lu", most);
}

/* As in ClickHouse, the result ends with the block that reaches the limit. */
static Rel *break_off(Context *context, Rel *plan)
{
    u64 most = context->settings->max_result_rows, block_rows = context->settings->max_block_size;
    Rel *limit = rel_new(context, REL_LIMIT, plan);
    limit->limit = most + MIN((block_rows - most % block_rows) % block_rows, NO_LIMIT - most);
    return limit;
}

void result_write(Context *context, Rel *plan, const Format *format, Output *output)
{
    const Settings *settings = context->settings;
    bool breaks = strcmp(settings->result_overflow_mode, "break") == 0;
    Sink *sink = format->write(context, format, plan->fields, output);
    if (settings->extremes)
        sink = tap_sink(context,
                        &ARENA_NEW(context->shared, Extremes, { note_extremes, combine_extremes }, output)->tap, sink);
    if (settings->max_result_rows && breaks)
        plan = break_off(context, plan);
    else if (settings->max_result_rows)
        sink = tap_sink(context, &ARENA_NEW(context->shared, Counter, { count_rows })->tap, sink);
    if (settings->max_result_bytes && breaks)
        fail(NOT_IMPLEMENTED, "max_result_bytes needs result_overflow_mode = 'throw'");
    if (settings->max_result_bytes)
        sink = tap_sink(context, &ARENA_NEW(context->shared, Counter, { count_bytes })->tap, sink);
    plan_run(context, plan, guesswork_gate(context, sink));
}
