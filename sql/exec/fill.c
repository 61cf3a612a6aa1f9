#include "sql/exec/fill.h"

#include <math.h>

#include "runtime/column/builder.h"
#include "sql/exec/evaluator.h"

#define MOST_ADDED_ROWS 100000000

typedef struct {
    Context *context;
    const Fill *fill;
    Arena *arena;
    Block input;
    Evaluator **steps;          /* two for each key: its step's and its staleness's, where those are intervals */
    Evaluator **interpolations; /* by column */
    bool interpolates;

    Block defaults;
    Block added;     /* one row: the prefix, and the keys so far */
    Vector **values; /* by key: the column of `added` that it sets */
    Block previous;  /* the row that was written last, or the defaults: kept only to interpolate from */
    Arena *previous_arena, *spare_arena;

    Arena *block_arena;
    Builder *columns;
    Blocks result;
    u64 rows;
    u64 added_rows;
} Filler;

FillValue fill_value(const Vector *vector, u32 row)
{
    if (vector_is_null(vector, row))
        return NAN;
    if (type_is_float(vector->type))
        return vector_f64(vector, row);
    i64 value = vector_integer(vector, row);
    return vector->type->layout == LAYOUT_U64 ? (FillValue)(u64)value : (FillValue)value;
}

static void set_value(Vector *vector, FillValue value)
{
    if (vector->type->layout == LAYOUT_F32) {
        *(f32 *)vector->data = (f32)value;
    } else if (vector->type->layout == LAYOUT_F64) {
        *(f64 *)vector->data = (f64)value;
    } else {
        u64 bits = value < 0 ? (u64)(i64)fmaxl(value, INT64_MIN) : (u64)fminl(value, UINT64_MAX);
        memcpy(vector->data, &bits, vector->type->width);
    }
}

static void start_block(Filler *filler)
{
    Fields fields = filler->fill->fields;
    for (u32 i = 0; i < fields.count; i++)
        filler->columns[i] = builder_start(filler->block_arena, fields.items[i].type, 64);
}

static void end_block(Filler *filler)
{
    Context *context = filler->context;
    Block block = block_new(filler->block_arena, filler->fill->fields.count, filler->columns[0].rows);
    for (u32 i = 0; i < block.count; i++)
        block.columns[i] = builder_finish(&filler->columns[i]);
    if (block.rows)
        LIST_ADD(filler->arena, &filler->result, block_copy(context->shared, &block));
    arena_reset(filler->block_arena);
    start_block(filler);
}

static void write_row(Filler *filler, const Block *block, u32 row)
{
    for (u32 i = 0; i < block->count; i++)
        builder_add_row(&filler->columns[i], block->columns[i], row);
    if (++filler->rows % 1024 == 0)
        context_check(filler->context);
    if (filler->rows % BLOCK_ROWS == 0)
        end_block(filler);
}

static bool has_enough(const Filler *filler)
{
    return filler->rows >= filler->fill->wanted_rows;
}

static void write_input_rows(Filler *filler, u32 start, u32 end)
{
    for (u32 row = start; row < end; row++)
        write_row(filler, &filler->input, row);
    if (filler->interpolates) {
        arena_reset(filler->previous_arena);
        filler->previous = block_slice(filler->previous_arena, &filler->input, end - 1, 1);
    }
}

static void write_added_row(Filler *filler)
{
    if (++filler->added_rows > MOST_ADDED_ROWS)
        fail(TOO_MANY_ROWS, "WITH FILL would add more than %d rows", MOST_ADDED_ROWS);
    Arena *scratch = filler->spare_arena;
    arena_reset(scratch);
    Block row = block_new(scratch, filler->added.count, 1);
    for (u32 i = 0; i < row.count; i++) {
        row.columns[i] = filler->added.columns[filler->fill->copies[i]];
        if (filler->interpolations[i]) {
            const Vector *value = evaluator_run(filler->interpolations[i], scratch, &filler->previous).columns[0];
            row.columns[i] = vector_copy(filler->block_arena, value);
        }
    }
    if (filler->interpolates) {
        arena_reset(filler->previous_arena);
        filler->previous = block_copy(filler->previous_arena, &row);
    }
    write_row(filler, &row, 0);
}

/* False if either is NAN. */
static bool comes_before(const FillKey *key, FillValue a, FillValue b)
{
    return key->descending ? a > b : a < b;
}

/* NAN if the type has no further value. */
static FillValue advance(Filler *filler, u32 level, const FillStep *step, FillValue value)
{
    const FillKey *key = &filler->fill->keys.items[level];
    const Type *type = filler->values[level]->type;
    FillValue next = value + step->amount;
    if (step->next) {
        arena_reset(filler->spare_arena);
        Vector *current = vector_new(filler->spare_arena, type, 1);
        set_value(current, value);
        Block block = { 1, 1, (const Vector *[]){ current } };
        Evaluator *evaluator = filler->steps[2 * level + (step == &key->staleness)];
        next = fill_value(evaluator_run(evaluator, filler->spare_arena, &block).columns[0], 0);
    } else if (type_is_float(type)) {
        next = (f64)value + (f64)step->amount;
    }
    return comes_before(key, value, next) ? next : NAN;
}

static void fill_level(Filler *filler, u32 level, u32 start, u32 end);

/* Adds rows from `value` to just before `bound` and the key's TO, and returns the first value left. */
static FillValue add_until(Filler *filler, u32 level, FillValue value, FillValue bound)
{
    const FillKey *key = &filler->fill->keys.items[level];
    if (isnan(bound) || comes_before(key, key->to, bound))
        bound = key->to;
    for (; comes_before(key, value, bound) && !has_enough(filler); value = advance(filler, level, &key->step, value)) {
        set_value(filler->values[level], value);
        filler->added.columns[key->column] = filler->values[level];
        fill_level(filler, level + 1, 0, 0);
    }
    return value;
}

/* Where the rows that share these keys with row `start` end. */
static u32 end_of_run(const Filler *filler, const FillKey *keys, u32 count, u32 start, u32 end)
{
    for (u32 row = start + 1; row < end; row++)
        for (u32 i = 0; i < count; i++)
            if (sort_compare(&filler->input, start, &filler->input, row, &(SortKey){ keys[i].column }, 1))
                return row;
    return end;
}

static void take_key(Filler *filler, const FillKey *key, u32 row)
{
    filler->added.columns[key->column] = vector_slice(filler->arena, filler->input.columns[key->column], row, 1);
}

/* Under an added value of the keys before it, a key takes its whole range, or else one value. */
static void fill_empty_level(Filler *filler, u32 level)
{
    const FillKey *key = &filler->fill->keys.items[level];
    if (!isnan(key->from) && !isnan(key->to)) {
        add_until(filler, level, key->from, key->to);
    } else if (!isnan(key->from)) {
        add_until(filler, level, key->from, advance(filler, level, &key->step, key->from));
    } else if (level > filler->fill->prefix_count) {
        filler->added.columns[key->column] = filler->defaults.columns[key->column];
        fill_level(filler, level + 1, 0, 0);
    }
}

static void fill_gaps(Filler *filler, u32 level, u32 start, u32 end)
{
    const FillKey *key = &filler->fill->keys.items[level];
    bool goes_stale = key->staleness.amount || key->staleness.next;
    FillValue next = key->from, stale = NAN;
    while (start < end && !has_enough(filler)) {
        u32 run_end = end_of_run(filler, key, 1, start, end);
        FillValue value = fill_value(filler->input.columns[key->column], start);
        if (isfinite(value)) {
            next = add_until(filler, level, next, comes_before(key, stale, value) ? stale : value);
            if (isnan(next) || next == value || goes_stale)
                next = advance(filler, level, &key->step, value);
            if (goes_stale)
                stale = advance(filler, level, &key->staleness, value);
        }
        if (level + 1 < filler->fill->keys.count)
            take_key(filler, key, start);
        fill_level(filler, level + 1, start, run_end);
        start = run_end;
    }
    add_until(filler, level, next, stale);
}

/* The input's rows from `start` to `end` agree on the keys before `level`. There are none under an added value. */
static void fill_level(Filler *filler, u32 level, u32 start, u32 end)
{
    bool is_past_keys = level == filler->fill->keys.count;
    if (is_past_keys && start == end)
        write_added_row(filler);
    else if (is_past_keys)
        write_input_rows(filler, start, end);
    else if (start == end)
        fill_empty_level(filler, level);
    else
        fill_gaps(filler, level, start, end);
}

static Evaluator *evaluator_of(Filler *filler, const Expr *const *expr)
{
    return *expr ? evaluator_create(filler->context, filler->arena, expr, 1, NULL) : NULL;
}

static void prepare(Filler *filler)
{
    const Fill *fill = filler->fill;
    Arena *arena = filler->arena;
    u32 count = fill->fields.count;
    filler->defaults = block_new(arena, count, 1);
    filler->added = block_new(arena, count, 1);
    filler->columns = ARENA_ARRAY(arena, Builder, count);
    filler->interpolations = ARENA_ARRAY(arena, Evaluator *, count);
    for (u32 i = 0; i < count; i++) {
        filler->defaults.columns[i] = vector_defaults(arena, fill->fields.items[i].type, 1);
        filler->added.columns[i] = filler->defaults.columns[i];
        filler->interpolations[i] = evaluator_of(filler, &fill->interpolations[i]);
        filler->interpolates |= filler->interpolations[i] != NULL;
    }
    filler->values = ARENA_ARRAY(arena, Vector *, fill->keys.count);
    filler->steps = ARENA_ARRAY(arena, Evaluator *, 2 * fill->keys.count);
    for (u32 i = fill->prefix_count; i < fill->keys.count; i++) {
        const FillKey *key = &fill->keys.items[i];
        filler->values[i] = vector_new(arena, fill->fields.items[key->column].type, 1);
        filler->steps[2 * i] = evaluator_of(filler, &key->step.next);
        filler->steps[2 * i + 1] = evaluator_of(filler, &key->staleness.next);
    }
    filler->previous = filler->defaults;
    filler->previous_arena = arena_child(arena);
    filler->spare_arena = arena_child(arena);
    filler->block_arena = arena_child(arena);
    start_block(filler);
}

Blocks fill_rows(Context *context, const Fill *fill, Blocks sorted)
{
    Filler filler = { context, fill, arena_child(context->arena) };
    prepare(&filler);
    if (sorted.count)
        filler.input = block_concat(filler.arena, sorted.items, sorted.count);
    else
        fill_level(&filler, fill->prefix_count, 0, 0);
    for (u32 start = 0, end; start < filler.input.rows && !has_enough(&filler); start = end) {
        end = end_of_run(&filler, fill->keys.items, fill->prefix_count, start, filler.input.rows);
        for (u32 i = 0; i < fill->prefix_count; i++)
            take_key(&filler, &fill->keys.items[i], start);
        fill_level(&filler, fill->prefix_count, start, end);
    }
    end_block(&filler);
    Blocks result = { 0 };
    FOR_EACH (block, filler.result)
        LIST_ADD(context->shared, &result, *block);
    arena_destroy(filler.arena);
    return result;
}
