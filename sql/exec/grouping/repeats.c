#include "sql/exec/grouping/repeats.h"

#include "runtime/column/selection.h"
#include "sql/functions/divisor.h"

/* Modulo 2^64. Each round of Newton's method doubles the bits that are right. */
static u64 inverse_of_odd(u64 odd)
{
    u64 inverse = odd;
    for (u32 round = 0; round < 5; round++)
        inverse *= 2 - odd * inverse;
    return inverse;
}

#define TEMPLATE "sql/exec/grouping/repeats.inc"
#include "runtime/column/each_number.h"

/* How many rows are looked at to choose a way. */
#define SAMPLE_ROWS 512
/* Runs this long on average beat codes, since aggregates can take them whole. */
#define LONG_RUN 64
#define MOST_CODES ((u64)4 * BLOCK_ROWS)
#define NO_NUMBER UINT32_MAX

static bool mark_changes(u8 *starts, const Vector *key, u32 rows)
{
    static void (*const by_width[])(u8 *, const void *, size_t) = {
        mark_changes_u8,
        mark_changes_u16,
        mark_changes_u32,
        mark_changes_u64,
    };
    if (key->form == VECTOR_DICTIONARY)
        mark_changes_u32(starts, key->codes, rows);
    if (key->form != VECTOR_FLAT)
        return true;
    if (key->type->layout >= NATIVE_LAYOUTS)
        return false;
    by_width[__builtin_ctz(key->type->width)](starts, key->data, rows);
    if (key->nulls)
        mark_changes_u8(starts, key->nulls, rows);
    return true;
}

/* Which of the first `rows` rows differ from the one before. NULL if that is not cheap to tell. */
static const u8 *run_starts(Arena *arena, const Block *keys, u32 rows)
{
    u8 *starts = ARENA_ZEROED(arena, u8, rows);
    starts[0] = 1;
    for (u32 i = 0; i < keys->count; i++) {
        if (!mark_changes(starts, keys->columns[i], rows))
            return NULL;
    }
    return starts;
}

/* One key column as a small number for each row. */
typedef struct {
    Layout layout;
    const void *values;
    const u8 *nulls;
    KeyRange range;
    bool is_value; /* rather than a dictionary code, which means nothing in the next block */
} Digit;

static bool to_whole(i32 *out, const Vector *key, u32 rows)
{
    return key->type->layout == LAYOUT_F32 ? to_whole_f32(out, key->data, rows) : to_whole_f64(out, key->data, rows);
}

static u64 (*const extents[])(const void *, size_t, u64 *) = PER_INTEGER(extent);

/* The greatest common divisor of the first rows' distances from `smallest`. */
static u64 sampled_step(const Vector *key, u32 rows, u64 smallest)
{
    u64 step = 0;
    for (u32 row = 0; row < rows && step != 1; row++) {
        u64 distance = (u64)vector_integer(key, row) - smallest;
        step = step && distance ? greatest_divisor(step, distance) : step | distance;
    }
    return step;
}

/* For integers that lie far apart but evenly, such as the starts of hours. The digit has the sample's smallest. */
static bool find_stepped_digit(Arena *arena, const Vector *key, u64 most, u64 sampled_extent, Digit *digit)
{
    static u64 (*const counters[])(u32 *, const void *, size_t, u64, u64, u32) = PER_INTEGER(count_steps);
    u64 step = sampled_step(key, MIN(key->rows, SAMPLE_ROWS), digit->range.smallest);
    if (step < 2 || sampled_extent / step >= most)
        return false;
    u64 smallest;
    u64 extent = extents[digit->layout](key->data, key->rows, &smallest) / step;
    i128 origin = layout_is_signed_integer(digit->layout) ? (i128)(i64)smallest : (i128)smallest;
    u64 offset = (u64)((origin % step + step) % step);
    digit->range =
        (KeyRange){ (u64)((origin - offset) / step), extent + 1 + (key->type->nullable || key->nulls), step, offset };
    u32 *steps = ARENA_ARRAY(arena, u32, key->rows);
    if (digit->range.size > most ||
        counters[digit->layout](steps, key->data, key->rows, smallest, step, (u32)digit->range.smallest) > extent)
        return false;
    digit->layout = LAYOUT_U32;
    digit->values = steps;
    return true;
}

/* Returns false unless the column takes at most `most` values. A sample goes first, so that most refusals are cheap. */
static bool find_digit(Arena *arena, const Vector *key, u64 most, Digit *digit)
{
    if (key->form != VECTOR_FLAT) {
        *digit = (Digit){ LAYOUT_U32, key->codes, .range = { 0, key->entries->rows } };
        return digit->range.size <= most;
    }
    *digit = (Digit){ key->type->layout, key->data, key->nulls, .is_value = true };
    u32 sample = MIN(key->rows, SAMPLE_ROWS);
    if (layout_is_float(digit->layout)) {
        i32 *whole = ARENA_ARRAY(arena, i32, key->rows);
        if (!to_whole(whole, key, sample) || !to_whole(whole, key, key->rows))
            return false;
        digit->layout = LAYOUT_I32;
        digit->values = whole;
    }
    KeyRange *range = &digit->range;
    if (!layout_is_native_integer(digit->layout))
        return false;
    u64 sampled_extent = extents[digit->layout](digit->values, sample, &range->smallest);
    if (sampled_extent >= most)
        return digit->values == key->data && find_stepped_digit(arena, key, most, sampled_extent, digit);
    u64 extent = extents[digit->layout](digit->values, key->rows, &range->smallest);
    range->size = extent + 1 + (key->type->nullable || key->nulls);
    return extent < most && range->size <= most;
}

/* A range that holds both. Its size is past any limit if they lie far apart. */
static KeyRange range_around(KeyRange a, KeyRange b)
{
    if (a.step != b.step || a.offset != b.offset || b.smallest - a.smallest == (u64)INT64_MIN)
        return (KeyRange){ 0, MOST_CODES + 1 };
    if ((i64)(b.smallest - a.smallest) < 0)
        return range_around(b, a);
    return (KeyRange){ a.smallest, MAX(a.size, MIN(b.smallest - a.smallest, MOST_CODES) + b.size), a.step, a.offset };
}

/* Widens the digits to the remembered ranges where that stays small, and returns the number of each code. */
static u32 *recall(CodeMemory *memory, Digit *digits, u32 count, u64 code_count)
{
    u64 widened_count = 1;
    bool is_same = memory->ranges != NULL;
    for (u32 i = 0; memory->ranges && i < count; i++) {
        KeyRange both = range_around(memory->ranges[i], digits[i].range);
        widened_count = MIN(widened_count * both.size, MOST_CODES + 1);
        is_same = is_same && both.size == memory->ranges[i].size;
    }
    for (u32 i = 0; memory->ranges && widened_count <= MOST_CODES && i < count; i++) {
        digits[i].range = range_around(memory->ranges[i], digits[i].range);
        code_count = widened_count;
    }
    if (is_same)
        return memory->numbers;
    arena_reset(memory->arena);
    memory->ranges = ARENA_ARRAY(memory->arena, KeyRange, count);
    for (u32 i = 0; i < count; i++)
        memory->ranges[i] = digits[i].range;
    memory->numbers = memset(ARENA_ARRAY(memory->arena, u32, code_count), 0xff, code_count * sizeof(u32));
    return memory->numbers;
}

static const u32 *combine_digits(Arena *arena, const Digit *digits, u32 count, u32 rows)
{
    static void (*const add_digit[])(u32 *, const void *, const u8 *, size_t, u32, u32, bool) = PER_INTEGER(add_digit);
    if (count == 1 && !digits->is_value && digits->values)
        return digits->values;
    u32 *codes = ARENA_ARRAY(arena, u32, rows);
    bool starts = true;
    for (const Digit *digit = digits; digit < digits + count; digit++) {
        if (digit->range.size == 1)
            continue;
        add_digit[digit->layout](codes, digit->values, digit->nulls, rows, digit->range.smallest, digit->range.size,
                                 starts);
        starts = false;
    }
    return starts ? memset(codes, 0, rows * sizeof *codes) : codes;
}

KERNEL void mark_unnumbered(u8 *restrict mask, const u32 *numbers, size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        mask[i] = numbers[i] == NO_NUMBER;
}

/* Among the candidates, the first row with each code that has no number yet. */
static Selection first_of_each_code(Arena *arena, const Repeats *repeats, Selection candidates, u64 code_count)
{
    const u32 *codes = repeats->codes;
    u32 *restrict numbers = repeats->numbers;
    u32 *restrict leaders = ARENA_ARRAY(arena, u32, candidates.count + 1);
    u32 count = 0;
    if (code_count < candidates.count / 64 && !candidates.rows) {
        /* New codes are rare, so a branch is well predicted. */
        for (u32 row = 0; row < candidates.count; row++) {
            if (LIKELY(numbers[codes[row]] != NO_NUMBER))
                continue;
            numbers[codes[row]] = 0;
            leaders[count++] = row;
            if (count == code_count)
                break;
        }
        return (Selection){ leaders, count };
    }
    for (u32 i = 0; i < candidates.count; i++) {
        u32 row = candidates.rows ? candidates.rows[i] : i;
        leaders[count] = row;
        count += numbers[codes[row]] == NO_NUMBER;
        numbers[codes[row]] = 0;
    }
    return (Selection){ leaders, count };
}

static bool find_codes(Arena *arena, const Block *keys, u64 most, CodeMemory *memory, Repeats *repeats)
{
    u32 rows = keys->rows;
    Digit *digits = ARENA_ARRAY(arena, Digit, keys->count);
    u64 code_count = 1;
    for (u32 i = 0; i < keys->count; i++) {
        if (!find_digit(arena, keys->columns[i], most / code_count, &digits[i]))
            return false;
        code_count *= digits[i].range.size;
        memory = digits[i].is_value ? memory : NULL;
    }
    if (!memory && code_count > (u64)4 * rows)
        return false;
    repeats->kind = REPEATS_BY_CODE;
    repeats->numbers = memory ? recall(memory, digits, keys->count, code_count)
                              : memset(ARENA_ARRAY(arena, u32, code_count), 0xff, code_count * sizeof(u32));
    repeats->codes = combine_digits(arena, digits, keys->count, rows);
    repeats->new_rows = (Selection){ NULL, rows };
    if (memory) {
        u8 *mask = arena_alloc(arena, rows);
        repeats->of_rows = ARENA_ARRAY(arena, u32, rows);
        gather_values(repeats->of_rows, repeats->numbers, sizeof(u32), repeats->codes, rows);
        mark_unnumbered(mask, repeats->of_rows, rows);
        repeats->new_rows = mask_select(arena, mask, rows);
    }
    Selection leaders = first_of_each_code(arena, repeats, repeats->new_rows, code_count);
    repeats->leaders = block_gather(arena, keys, leaders.rows, leaders.count);
    repeats->leader_codes = ARENA_ARRAY(arena, u32, leaders.count);
    gather_values(repeats->leader_codes, repeats->codes, sizeof(u32), leaders.rows, leaders.count);
    return true;
}

Repeats repeats_find(Arena *arena, const Block *keys, CodeMemory *memory)
{
    u32 rows = keys->rows;
    u32 sample = MIN(rows, SAMPLE_ROWS);
    const u8 *starts = run_starts(arena, keys, sample);
    u32 sampled_runs = starts ? count_nonzero(starts, sample) : sample;
    if (starts && sampled_runs <= CEIL_DIV(sample, LONG_RUN)) {
        starts = run_starts(arena, keys, rows);
        sample = rows;
        sampled_runs = count_nonzero(starts, rows);
    }
    bool has_long_runs = starts && sampled_runs <= CEIL_DIV(sample, LONG_RUN);
    const Vector *lone = keys->count == 1 ? keys->columns[0] : NULL;
    if (!has_long_runs && lone && lone->uses_every_entry) {
        Block entries = block_new(arena, 1, lone->entries->rows);
        entries.columns[0] = lone->entries;
        return (Repeats){ REPEATS_BY_CODE, entries, .codes = lone->codes };
    }
    /* Runs over a wide range are likely to be a sorted key, whose codes never come again. */
    u64 most_codes = MIN((u64)16 * rows, sampled_runs <= sample / 2 ? BLOCK_ROWS / 4 : MOST_CODES);
    Repeats repeats = { REPEATS_UNKNOWN, *keys };
    if ((!has_long_runs && find_codes(arena, keys, most_codes, memory, &repeats)) || !starts ||
        (!has_long_runs && sampled_runs >= sample - sample / 8))
        return repeats;
    repeats.kind = REPEATS_IN_RUNS;
    repeats.starts = sample == rows ? starts : run_starts(arena, keys, rows);
    Selection leaders = mask_select(arena, repeats.starts, rows);
    repeats.rows = leaders.rows;
    repeats.leaders = block_gather(arena, keys, leaders.rows, leaders.count);
    return repeats;
}

static const u32 *spread_runs(Arena *arena, const u8 *starts, const u32 *of_leaders, u32 rows)
{
    u32 *restrict of_rows = ARENA_ARRAY(arena, u32, rows);
    size_t runs = 0;
#pragma GCC unroll 4
    for (u32 row = 0; row < rows; row++) {
        runs += starts[row];
        of_rows[row] = of_leaders[runs - 1];
    }
    return of_rows;
}

const u32 *repeats_spread(Arena *arena, const Repeats *repeats, const u32 *of_leaders, u32 rows)
{
    if (repeats->kind != REPEATS_BY_CODE)
        return repeats->rows ? spread_runs(arena, repeats->starts, of_leaders, rows) : of_leaders;
    const u32 *numbers = repeats->leader_codes ? repeats->numbers : of_leaders;
    if (repeats->leader_codes)
        scatter_values(repeats->numbers, of_leaders, sizeof(u32), repeats->leader_codes, repeats->leaders.rows);
    u32 *of_rows = repeats->of_rows ? repeats->of_rows : ARENA_ARRAY(arena, u32, rows);
    Selection new_rows = repeats->new_rows;
    if (!new_rows.rows)
        gather_values(of_rows, numbers, sizeof(u32), repeats->codes, rows);
    for (u32 i = 0; new_rows.rows && i < new_rows.count; i++)
        of_rows[new_rows.rows[i]] = numbers[repeats->codes[new_rows.rows[i]]];
    return of_rows;
}
