/* Reads a part a segment at a time into a buffer, writes each full buffer as a sorted run, and merges the runs. */
#include "sql/engines/derived/projection.h"
#include "sql/engines/merge_tree/merge.h"
#include "sql/engines/merge_tree/reducer.h"
#include "sql/engines/merge_tree/row_buffer.h"
#include "sql/engines/merge_tree/sorted_rows.h"
#include "sql/exec/evaluator.h"

#define BUFFER_ROWS (1 << 20)
#define BUFFER_BYTES (128 * MIB)

typedef struct {
    Context *context;
    const Projection *projection;
    PartMaker *maker;
    Evaluator *values;
    Reducer *of_rows;   /* NULL unless it aggregates */
    Reducer *of_states; /* of the buffer's rows */
    size_t most_bytes;
    Arena *arena;
    Arena *buffer_arena;
    RowBuffer *buffer;
    CatalogParts runs;
} Projector;

static void create_reducers(Projector *projector, const Table *table)
{
    Context *context = projector->context;
    const Projection *projection = projector->projection;
    u32 key_count = projection->values.count;
    Exprs stored = fields_columns(context, projection->storage->fields);
    Reduction of_rows = { table->fields.count, .results = { projection->values.items, key_count } };
    Reduction of_states = { stored.count, .results = { stored.items, key_count } };
    for (u32 i = 0; i < projection->calls.count; i++) {
        const AggregateCall *call = projection->calls.items[i];
        const AggregateCall *absorbing = aggregate_absorbing(context, call, stored.items[key_count + i]);
        LIST_ADD(projector->arena, &of_rows.results, reduction_add(context, &of_rows, aggregate_saving(context, call)));
        LIST_ADD(projector->arena, &of_states.results,
                 reduction_add(context, &of_states, aggregate_saving(context, absorbing)));
    }
    projector->of_rows = reducer_create(context, projector->arena, &of_rows);
    projector->of_states = reducer_create(context, projector->arena, &of_states);
}

static void start_buffer(Projector *projector)
{
    projector->buffer_arena = arena_child(projector->arena);
    projector->buffer = row_buffer_create(projector->buffer_arena, projector->projection->storage->fields, 0);
}

static Block reduce(Reducer *reducer, Arena *arena, const Block *rows, Block keys)
{
    Groups groups = find_identical_rows(arena, &keys);
    return reducer_run(reducer, arena, rows, &groups);
}

static Block keys_of(const Projector *projector, Block rows)
{
    rows.count = projector->projection->storage->sorting_key.exprs.count;
    return rows;
}

/* Unless it is the last, groups that take little room stay in the buffer, to meet their later rows. */
static void empty_buffer(Projector *projector, bool is_last)
{
    Arena *arena = projector->buffer_arena;
    if (!row_buffer_rows(projector->buffer))
        return;
    Block rows = row_buffer_finish(projector->buffer);
    if (projector->of_states)
        rows = reduce(projector->of_states, arena, &rows, keys_of(projector, rows));
    start_buffer(projector);
    if (projector->of_states && !is_last && rows.rows < BUFFER_ROWS / 2 &&
        block_bytes(&rows) < projector->most_bytes / 2) {
        row_buffer_add(projector->buffer, &rows);
    } else {
        Block keys = keys_of(projector, rows);
        const u32 *order = sort_by_all_columns(arena, &keys);
        Block sorted = block_new(arena, rows.count, rows.rows);
        for (u32 i = 0; i < rows.count; i++)
            sorted.columns[i] = vector_dictionary(arena, rows.columns[i], order, rows.rows);
        part_maker_begin(projector->maker, (PartHistory){ 0 });
        part_maker_add(projector->maker, &sorted);
        LIST_ADD(projector->arena, &projector->runs, part_maker_finish(projector->maker));
    }
    arena_destroy(arena);
}

static void add_rows(Projector *projector, Arena *arena, const Block *rows)
{
    Block values = evaluator_run(projector->values, arena, rows);
    if (projector->of_rows)
        values = reduce(projector->of_rows, arena, rows, values);
    row_buffer_add(projector->buffer, &values);
    if (row_buffer_rows(projector->buffer) >= BUFFER_ROWS ||
        row_buffer_bytes(projector->buffer) > projector->most_bytes)
        empty_buffer(projector, false);
}

/* Each result joins the end of the queue, so a row is merged a logarithmic number of times. */
static CatalogPart merge_runs(Projector *projector)
{
    Context *context = projector->context;
    CatalogParts *runs = &projector->runs;
    ENSURE(runs->count > 0);
    for (u32 first = 0, width; first + 1 < runs->count; first += width) {
        width = merge_width(context, runs->items + first, runs->count - first);
        LIST_ADD(projector->arena, runs,
                 merge_parts(context, projector->projection->storage, projector->maker, runs->items + first, width,
                             (MergeRules){ 0 }));
    }
    return runs->items[runs->count - 1];
}

PartPiece projection_build(Context *context, const Table *table, const Projection *projection, PieceMaker *maker,
                           const CatalogPart *record)
{
    Arena *arena = arena_child(context->arena);
    Projector projector = { context,
                            projection,
                            part_maker_over(context, arena, projection->storage, maker),
                            evaluator_create(context, arena, projection->values.items, projection->values.count, NULL),
                            .most_bytes = working_memory(context, BUFFER_BYTES),
                            arena };
    if (projection->aggregates)
        create_reducers(&projector, table);
    start_buffer(&projector);
    bool *wanted = ARENA_ZEROED(arena, bool, table->fields.count);
    mark_columns(context, wanted, projection->derived.inputs);
    Part *part = stored_open(context, arena, record);
    Arena *scratch = arena_child(arena);
    for (u32 segment = 0; segment < part_segment_count(part); segment++) {
        context_check(context);
        StoredRows alive = stored_alive(scratch, stored_segment(part, segment));
        if (alive.count) {
            Block rows = stored_read_block(scratch, table, wanted, alive);
            add_rows(&projector, scratch, &rows);
        }
        arena_reset(scratch);
    }
    empty_buffer(&projector, true);
    PartPiece piece = merge_runs(&projector).pieces.items[0];
    arena_destroy(arena);
    return piece;
}
