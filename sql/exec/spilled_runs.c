#include "sql/exec/spilled_runs.h"

#include "runtime/base/hash.h"
#include "sql/exec/spill/blocks.h"

/* More pieces mean less to read twice where two tasks meet, and more keys in memory. */
#define FEWEST_PIECES 32
#define MOST_PIECES 512
#define KEY_SHARE 128
#define SMALLEST_PIECE (2 * KIB)
#define FEWEST_TASKS 64
#define SMALLEST_TASK (256 * KIB)

struct SpilledRun {
    u32 rows;
    u32 piece_rows;
    u32 shortfall; /* of the first piece, so that runs which are alike are not all cut at the same keys */
    Block firsts;  /* the keys of each piece's first row */
    Extent *pieces;
    u64 row_bytes; /* what merging needs for each row, beside what it reads */
};

/* Rows are in order of their keys, then of their run, then of their position in it. So ties can be cut too. */
typedef struct {
    u32 run;
    u32 position;
} Place;

struct SpilledRuns {
    const Ordering *ordering;
    SortKey *keys; /* over blocks of the keys alone */
    LIST(const SpilledRun *) runs;
    Block splitters; /* row t is where task t + 1 begins */
    LIST(Place) places;
};

static Block keys_in(Arena *arena, const Ordering *ordering, const Block *block)
{
    Block keys = block_new(arena, ordering->key_count, block->rows);
    for (u32 i = 0; i < keys.count; i++)
        keys.columns[i] = block->columns[ordering->keys[i].column];
    return keys;
}

static u32 piece_start(const SpilledRun *run, u32 piece)
{
    return piece ? MIN((u64)piece * run->piece_rows - run->shortfall, run->rows) : 0;
}

static u32 choose_piece_rows(const Block *block, const Block *keys, u32 count)
{
    u64 bytes = block_bytes(block) / block->rows * count;
    u64 index_bytes = block_bytes(keys) / block->rows + flat_row_bytes(keys) + sizeof(Extent);
    u64 pieces = MIN(MAX(bytes / KEY_SHARE / index_bytes, FEWEST_PIECES), MOST_PIECES);
    return CEIL_DIV(count, MIN(pieces, 1 + bytes / SMALLEST_PIECE));
}

const SpilledRun *run_spill(Context *context, const Ordering *ordering, const Block *block, const u32 *rows, u32 count)
{
    Arena *arena = arena_child(context->arena);
    Arena *scratch = arena_child(arena);
    Block keys = keys_in(arena, ordering, block);
    SpilledRun *run = ARENA_NEW(context->shared, SpilledRun, count, choose_piece_rows(block, &keys, count));
    run->shortfall = hash_u64(context->query->spilled_bytes) % run->piece_rows;
    run->row_bytes = 2 * flat_row_bytes(block) + SORT_BYTES_PER_ROW;
    u32 piece_count = CEIL_DIV((u64)count + run->shortfall, run->piece_rows);
    run->pieces = ARENA_ARRAY(context->shared, Extent, piece_count);
    u32 *first_rows = ARENA_ARRAY(arena, u32, piece_count);
    SpillWriter writer = spill_writer(context, arena);
    for (u32 i = 0; i < piece_count; i++) {
        u32 start = piece_start(run, i);
        u32 size = piece_start(run, i + 1) - start;
        Block piece =
            rows ? block_gather(scratch, block, rows + start, size) : block_slice(scratch, block, start, size);
        first_rows[i] = rows ? rows[start] : start;
        spill_put_block(&writer.bytes, scratch, &piece);
        spill_end_extent(&writer, &run->pieces[i]);
        arena_reset(scratch);
    }
    spill_flush(&writer);
    Block firsts = block_gather(arena, &keys, first_rows, piece_count);
    run->firsts = block_copy(context->shared, &firsts);
    arena_destroy(arena);
    return run;
}

typedef struct {
    Place place;
    u64 bytes; /* that merging it needs */
} Piece;

static void choose_splitters(Context *context, SpilledRuns *self)
{
    u64 task_bytes = spill_task_bytes(context);
    Arena *arena = arena_child(context->arena);
    Block *firsts = ARENA_ARRAY(arena, Block, self->runs.count);
    for (u32 r = 0; r < self->runs.count; r++)
        firsts[r] = self->runs.items[r]->firsts;
    Block all = block_concat(arena, firsts, self->runs.count);
    const u32 *order = sort_rows(arena, &all, self->keys, all.count, all.rows);

    Piece *pieces = ARENA_ARRAY(arena, Piece, all.rows);
    u64 total = 0;
    for (u32 r = 0, at = 0; r < self->runs.count; r++) {
        const SpilledRun *run = self->runs.items[r];
        for (u32 i = 0; i < run->firsts.rows; i++, at++) {
            pieces[at] =
                (Piece){ { r, piece_start(run, i) }, 2 * run->pieces[i].size + run->piece_rows * run->row_bytes };
            total += pieces[at].bytes;
        }
    }
    task_bytes = MIN(task_bytes, MAX(total / FEWEST_TASKS, SMALLEST_TASK));
    LIST(u32) chosen = { 0 };
    u64 bytes = 0;
    for (u32 i = 0; i < all.rows; i++) {
        const Piece *piece = &pieces[order[i]];
        if (bytes >= task_bytes) {
            LIST_ADD(arena, &chosen, order[i]);
            LIST_ADD(context->shared, &self->places, piece->place);
            bytes = 0;
        }
        bytes += piece->bytes;
    }
    Block splitters = block_gather(arena, &all, chosen.items, chosen.count);
    self->splitters = block_copy(context->shared, &splitters);
    arena_destroy(arena);
}

const SpilledRuns *spilled_runs_plan(Context *context, const Ordering *ordering, const SortedRun *runs, u32 count,
                                     Source *source)
{
    SpilledRuns *self = ARENA_NEW(context->shared, SpilledRuns, ordering);
    self->keys = arena_copy(context->shared, ordering->keys, ordering->key_count * sizeof(SortKey));
    for (u32 i = 0; i < ordering->key_count; i++)
        self->keys[i].column = i;
    u64 rows = 0;
    for (u32 i = 0; i < count; i++) {
        const Block *held = &runs[i].block;
        const SpilledRun *run =
            runs[i].spilled ? runs[i].spilled : run_spill(context, ordering, held, NULL, held->rows);
        LIST_ADD(context->shared, &self->runs, run);
        rows += run->rows;
    }
    choose_splitters(context, self);
    source->task_count = self->places.count + 1;
    source->estimated_rows = MIN(rows, ordering->limit);
    return self;
}

/* How many of the rows come before the task. They are every `step`th of the run, from `first`. */
static u32 count_before(const SpilledRuns *self, const Block *keys, u32 run, i64 first, u32 step, u64 task)
{
    if (task == 0 || task > self->places.count)
        return task ? keys->rows : 0;
    const Ordering *ordering = self->ordering;
    u32 key_count = ordering->keeps_groups ? ordering->group_key_count : ordering->key_count;
    Place place = self->places.items[task - 1];
    u32 low = 0;
    u32 high = keys->rows;
    while (low < high) {
        u32 middle = low + (high - low) / 2;
        int order = sort_compare(keys, middle, &self->splitters, task - 1, self->keys, key_count);
        bool is_earlier = run != place.run ? run < place.run : MAX(first + (i64)middle * step, 0) < place.position;
        if (order < 0 || (order == 0 && is_earlier && !ordering->keeps_groups))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The pieces of a run that may have rows of the task. */
static Span pieces_of_task(const SpilledRuns *self, u32 r, u64 task)
{
    const SpilledRun *run = self->runs.items[r];
    u32 start = count_before(self, &run->firsts, r, -(i64)run->shortfall, run->piece_rows, task);
    u32 end = count_before(self, &run->firsts, r, -(i64)run->shortfall, run->piece_rows, task + 1);
    start -= start > 0;
    return (Span){ start, end - start };
}

static void read_run(Context *context, Arena *arena, const SpilledRuns *self, u32 r, Span pieces, u64 task,
                     RunSlices *slices)
{
    const SpilledRun *run = self->runs.items[r];
    for (u32 i = pieces.start; i < pieces.start + pieces.size; i++) {
        /* The outer pieces are shared with other tasks, whose rows should not stay in memory. */
        bool is_outer = i == pieces.start || i + 1 == pieces.start + pieces.size;
        Arena *memory = is_outer ? arena_child(arena) : arena;
        Cursor cursor = spill_read(context, memory, run->pieces[i]);
        Block piece = spill_take_block(memory, &cursor);
        if (is_outer) {
            Block keys = keys_in(memory, self->ordering, &piece);
            u32 start = count_before(self, &keys, r, piece_start(run, i), 1, task);
            u32 end = count_before(self, &keys, r, piece_start(run, i), 1, task + 1);
            slices->rows_before += start;
            Block own = block_slice(memory, &piece, start, end - start);
            piece = block_copy(arena, &own);
            arena_destroy(memory);
        }
        if (piece.rows)
            LIST_ADD(arena, &slices->blocks, piece);
    }
}

RunSlices spilled_runs_read(Context *context, Arena *arena, const SpilledRuns *self, u64 task)
{
    RunSlices slices = { 0 };
    Span *pieces = ARENA_ARRAY(arena, Span, self->runs.count);
    u64 most_end = 0;
    for (u32 r = 0; r < self->runs.count; r++) {
        pieces[r] = pieces_of_task(self, r, task);
        slices.rows_before += piece_start(self->runs.items[r], pieces[r].start);
        most_end += piece_start(self->runs.items[r], pieces[r].start + pieces[r].size);
    }
    if (slices.rows_before >= ordering_end(self->ordering) || most_end <= self->ordering->offset)
        return slices;
    for (u32 r = 0; r < self->runs.count; r++) {
        for (u32 i = 0; i < pieces[r].size; i++)
            spill_read_ahead(context, self->runs.items[r]->pieces[pieces[r].start + i]);
    }
    for (u32 r = 0; r < self->runs.count; r++)
        read_run(context, arena, self, r, pieces[r], task, &slices);
    return slices;
}
