/* Rounding to a number of decimal places. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "runtime/column/compare.h"
#include "sql/functions/numeric/operands.h"

#define WORD_DIGITS 19

/* ROUND_NEAREST takes halves to the even neighbour for floats, and away from zero otherwise. */
typedef enum { ROUND_NEAREST, ROUND_EVEN, ROUND_FLOOR, ROUND_CEILING, ROUND_TRUNCATE } Rounding;

typedef struct {
    Rounding rounding;
    i32 places;
    f64 factor; /* 10^|places|, which ClickHouse stops at 2^64 */
} RoundingPlan;

#define REAL f32
#define MATH(name) __builtin_##name##f
#include "sql/functions/numeric/rounding.inc"

#define REAL f64
#define MATH(name) __builtin_##name
#include "sql/functions/numeric/rounding.inc" // NOLINT(readability-duplicate-include)

/* Whether a magnitude goes up to the next multiple. `half` is the sign of its remainder less half a step. */
static bool rounds_away(Rounding rounding, bool negative, int half, bool odd)
{
    switch (rounding) {
    case ROUND_NEAREST:
        return half >= 0;
    case ROUND_EVEN:
        return half > 0 || (half == 0 && odd);
    default:
        return rounding == (negative ? ROUND_FLOOR : ROUND_CEILING);
    }
}

INLINE u256 round_wide(u256 value, bool is_signed, u256 step, Rounding rounding)
{
    bool negative = is_signed && wide_is_negative(value);
    u256 rest;
    u256 steps = wide_divide(negative ? wide_negate(value) : value, step, false, &rest);
    int half = wide_compare(rest, wide_subtract(step, rest), false);
    bool away = !wide_is_zero(rest) && rounds_away(rounding, negative, half, steps.words[0] & 1);
    u256 magnitude = wide_multiply(wide_add(steps, wide_of_i128(away)), step);
    return negative ? wide_negate(magnitude) : magnitude;
}

INLINE u64 round_word(u64 value, bool is_signed, u64 step, Rounding rounding)
{
    bool negative = is_signed && (i64)value < 0;
    u64 magnitude = negative ? -value : value;
    u64 steps = magnitude / step;
    u64 rest = magnitude % step;
    steps += rest && rounds_away(rounding, negative, (rest > step - rest) - (rest < step - rest), steps & 1);
    return negative ? -(steps * step) : steps * step;
}

static void round_words(void *restrict out, const void *a, const void *b, size_t rows, const void *parameter,
                        bool is_signed)
{
    const RoundingPlan *plan = parameter;
    for (size_t i = 0; i < rows; i++)
        ((u64 *)out)[i] = round_word(((const u64 *)a)[i], is_signed, powers_of_ten[-plan->places], plan->rounding);
}

static void round_signed(void *restrict out, const void *a, const void *b, size_t rows, const void *parameter)
{
    round_words(out, a, b, rows, parameter, true);
}

static void round_unsigned(void *restrict out, const void *a, const void *b, size_t rows, const void *parameter)
{
    round_words(out, a, b, rows, parameter, false);
}

static RoundingPlan plan_for(const Call *call, i64 places)
{
    i32 bounded = (i32)MAX(MIN(places, INT16_MAX), INT16_MIN) - call->types[0]->scale;
    f64 factor = abs(bounded) <= WORD_DIGITS ? (f64)powers_of_ten[abs(bounded)] : 0x1p64;
    return (RoundingPlan){ *(const Rounding *)call->function->data, bounded, factor };
}

/* Rounding to a step that the type cannot hold gives zero. */
static bool step_fits(const Type *type, u32 digits)
{
    return digits <= LARGEST_DECIMAL_DIGITS &&
           wide_fits(wide_power_of_ten(digits), false, type->width, type_is_signed(type));
}

/* For wide values, and for places that differ from row to row. */
static const Vector *run_each_row(const Batch *batch)
{
    const Vector *in = batch->arguments[0];
    Vector *out = vector_new(batch->arena, batch->call->result, batch->rows);
    Operand places = batch->call->count > 1 ? operand_of(batch->arguments[1]) : (Operand){ &(i64){ 0 }, 0 };
    RoundingPlan plan = { 0 };
    bool fits = false;
    u256 step = { 0 };
    for (u32 row = 0; row < batch->rows; row++) {
        if (row == 0 || OPERAND_AT(i64, places, row) != OPERAND_AT(i64, places, row - 1)) {
            plan = plan_for(batch->call, OPERAND_AT(i64, places, row));
            fits = plan.places < 0 && !type_is_float(in->type) && step_fits(in->type, -plan.places);
            step = wide_power_of_ten(fits ? -plan.places : 0);
        }
        if (type_is_float(in->type)) {
            Loop *loop = in->type->layout == LAYOUT_F32 ? round_f32 : round_f64;
            loop((void *)vector_value(out, row), vector_value(in, row), NULL, 1, &plan);
            continue;
        }
        u256 value = vector_wide(in, row);
        bool is_signed = type_is_signed(in->type);
        if (fits && type_is_wide(in->type))
            value = round_wide(value, is_signed, step, plan.rounding);
        else if (fits)
            value.words[0] = round_word(value.words[0], is_signed, powers_of_ten[-plan.places], plan.rounding);
        else if (plan.places < 0)
            value = (u256){ 0 };
        vector_set_wide(out, row, value);
    }
    return out;
}

static void bind_rounding(Context *context, Call *call)
{
    const Type *type = call->types[0];
    call_expect(context, call, 0, type_is_number(type) || type->id == TYPE_DECIMAL, "a number");
    call->result = type;
    call->takes_constants = true;
    if (call->count > 1) {
        call_expect(context, call, 1, type_is_integer(call->types[1]), "an integer");
        call_take_i64(context, call, 1);
        if (!call_constant(call, 1))
            return;
    }
    RoundingPlan plan = plan_for(call, call->count > 1 ? call_constant_integer(context, call, 1) : 0);
    LoopPlan loop = { .parameter = arena_copy(context->shared, &plan, sizeof plan) };
    if (type_is_float(type)) {
        loop.loop = type->layout == LAYOUT_F32 ? round_f32 : round_f64;
        loop.reads = type->layout;
        call->monotonic = plan.places == 0;
    } else if (!type_is_wide(type) && plan.places < 0 && step_fits(type, -plan.places)) {
        loop.loop = type_is_signed(type) ? round_signed : round_unsigned;
        loop.reads = LAYOUT_U64;
    } else {
        if (plan.places >= 0 && !call->written[call->count - 1]->type->nullable)
            call->replacement = call->arguments[0];
        return;
    }
    loop.writes = loop.reads;
    call->count = 1;
    call_use_loop(context, call, loop);
}

MAP_LOOP(top_bit_unsigned, u64, u64, x ? (u64)1 << (bit_width(x) - 1) : 0)
MAP_LOOP(top_bit_signed, i64, u64, x > 0 ? (u64)1 << (bit_width(x) - 1) : 0)

LOOP(without_mantissa)
{
    for (size_t i = 0; i < rows; i++)
        ((u64 *)out)[i] = ((const u64 *)a)[i] & UINT64_MAX << (DBL_MANT_DIG - 1);
}

static void bind_to_power_of_two(Context *context, Call *call)
{
    const Type *type = call->types[0];
    call_expect(context, call, 0, type_is_native_number(type), "a number of at most 64 bits");
    call->result = type_of_layout(type->layout);
    Layout layout = type_is_float(type) ? LAYOUT_F64 : LAYOUT_U64;
    Loop *loop = type_is_float(type) ? without_mantissa : type_is_signed(type) ? top_bit_signed : top_bit_unsigned;
    call_use_loop(context, call, (LoopPlan){ loop, layout, layout });
}

/* A number becomes the value of the last step that it reaches, or else 0. */
typedef struct {
    TypeId result;
    struct {
        u16 from;
        u16 value;
    } steps[16]; /* ends with zeros */
} Ladder;

INLINE void climb(u16 *restrict values, const u16 *heights, size_t rows, const Ladder *ladder)
{
    memset(values, 0, rows * sizeof(u16));
    for (u32 step = 0; ladder->steps[step].from; step++) {
        u16 from = ladder->steps[step].from;
        u16 value = ladder->steps[step].value;
        for (size_t i = 0; i < rows; i++)
            values[i] = heights[i] < from ? values[i] : value;
    }
}

/* The numbers are first brought into 16 bits, where a vector holds many. */
#define CLIMB(Item)                                                 \
    LOOP(climb_##Item)                                              \
    {                                                               \
        u16 heights[TILE_ROWS];                                     \
        for (size_t i = 0; i < rows; i++) {                         \
            Item capped = MIN(((const Item *)a)[i], UINT16_MAX);    \
            heights[i] = (u16)(i32)(capped > 0 ? capped : (Item)0); \
        }                                                           \
        climb(out, heights, rows, parameter);                       \
    }
CLIMB(u64)
CLIMB(i64)
CLIMB(f64)

static void bind_ladder(Context *context, Call *call)
{
    call_take_real(context, call, 0);
    call->result = type_of(((const Ladder *)call->data)->result);
    const Type *type = call->types[0];
    LoopPlan plan = type_is_float(type)    ? (LoopPlan){ climb_f64, LAYOUT_F64 }
                    : type_is_signed(type) ? (LoopPlan){ climb_i64, LAYOUT_I64 }
                                           : (LoopPlan){ climb_u64, LAYOUT_U64 };
    plan.writes = LAYOUT_U16;
    plan.parameter = call->data;
    call_use_loop(context, call, plan);
}

static const Ladder ages = { TYPE_UINT8, { { 1, 17 }, { 18, 18 }, { 25, 25 }, { 35, 35 }, { 45, 45 }, { 55, 55 } } };
// clang-format off
static const Ladder durations = { TYPE_UINT16, {
    { 1, 1 }, { 10, 10 }, { 30, 30 }, { 60, 60 }, { 120, 120 }, { 180, 180 }, { 240, 240 }, { 300, 300 }, { 600, 600 },
    { 1200, 1200 }, { 1800, 1800 }, { 3600, 3600 }, { 7200, 7200 }, { 18000, 18000 }, { 36000, 36000 } } };
// clang-format on

/* Finds the last bound that is not above each value, or else the first. */
#define SEARCH(is_reached)                                          \
    for (u32 row = 0; row < in->rows; row++) {                      \
        u32 low = 0;                                                \
        for (u32 size = bounds->rows; size > 1; size -= size / 2) { \
            u32 middle = low + size / 2;                            \
            low = (is_reached) ? middle : low;                      \
        }                                                           \
        codes[row] = low;                                           \
    }
#define SEARCH_AS(Item) SEARCH(((const Item *)bounds->data)[middle] <= ((const Item *)in->data)[row])

static const Vector *run_round_down(const Batch *batch)
{
    const Vector *bounds = batch->call->data;
    const Vector *in = batch->arguments[0];
    u32 *codes = ARENA_ARRAY(batch->arena, u32, batch->rows);
    if (in->type->layout == LAYOUT_F64)
        SEARCH_AS(f64)
    else if (in->type->layout == LAYOUT_I64)
        SEARCH_AS(i64)
    else if (in->type->layout == LAYOUT_U64)
        SEARCH_AS(u64)
    else
        SEARCH(value_compare(bounds, middle, in, row, false) <= 0)
    for (u32 row = 0; in->type->layout == LAYOUT_F64 && row < batch->rows; row++)
        codes[row] = isnan(((const f64 *)in->data)[row]) ? bounds->rows - 1 : codes[row];
    const Vector *entries = vector_cast(batch->context, batch->arena, bounds, batch->call->result, CAST_SQL);
    return vector_dictionary(batch->arena, entries, codes, batch->rows);
}

static int compare_rows(const void *a, const void *b, void *vector)
{
    return value_compare(vector, *(const u32 *)a, vector, *(const u32 *)b, false);
}

static void bind_round_down(Context *context, Call *call)
{
    const Type *pair[] = { call->types[0], call->types[1]->id == TYPE_ARRAY ? call->types[1]->children[0] : NULL };
    for (u32 i = 0; i < 2; i++)
        call_expect(context, call, i,
                    pair[i] && !pair[i]->nullable && (type_is_number(pair[i]) || pair[i]->id == TYPE_DECIMAL),
                    i ? "an array of numbers" : "a number");
    const Type *type = call->result = common_type(context, pair, 2);
    if (type_is_native_number(type))
        type = type_is_float(type) ? type_of(TYPE_FLOAT64) : type_integer(type_is_signed(type), sizeof(u64));
    const Vector *array = call_require_constant(context, call, 1);
    Span span = vector_span(array, 0);
    if (!span.size)
        fail(ILLEGAL_COLUMN, "roundDown needs at least one bound");
    const Vector *elements = array->entries->children[0];
    u32 *order = ARENA_ARRAY(context->arena, u32, span.size);
    for (u32 i = 0; i < span.size; i++)
        order[i] = span.start + i;
    qsort_r(order, span.size, sizeof *order, compare_rows, (void *)elements);
    const Vector *sorted = vector_gather(context->arena, elements, order, span.size);
    sorted = vector_cast(context, context->arena, sorted, type, CAST_SQL);
    if (type_is_float(type)) /* a last bound for NaN, which no search reaches */
        sorted =
            vector_concat(context->arena, type, (const Vector *[]){ sorted, vector_of_f64(context->arena, NAN) }, 2);
    call->data = vector_copy(context->shared, vector_flatten(context->arena, sorted));
    call_cast_argument(context, call, 0, type);
    call->count = 1;
}

// clang-format off
const Function rounding_functions[] = {
    { "round", 1, 2, bind_rounding, run_each_row, &(const Rounding){ ROUND_NEAREST }, .any_case = true,
      .doc = "Rounds to some decimal places. Halves go to the even neighbour for floats, else away from zero.",
      .example = { "round(3.14159, 2)", "3.14" } },
    { "roundBankers", 1, 2, bind_rounding, run_each_row, &(const Rounding){ ROUND_EVEN },
      .doc = "Rounds to some decimal places, with halves going to the even neighbour.",
      .example = { "roundBankers(25, -1)", "20" } },
    { "floor", 1, 2, bind_rounding, run_each_row, &(const Rounding){ ROUND_FLOOR }, .any_case = true,
      .doc = "Rounds down to some decimal places.", .example = { "floor(-1.5)", "-2" } },
    { "ceil", 1, 2, bind_rounding, run_each_row, &(const Rounding){ ROUND_CEILING }, "ceiling", .any_case = true,
      .doc = "Rounds up to some decimal places.", .example = { "ceil(121, -1)", "130" } },
    { "trunc", 1, 2, bind_rounding, run_each_row, &(const Rounding){ ROUND_TRUNCATE }, "truncate", .any_case = true,
      .doc = "Rounds towards zero to some decimal places.", .example = { "trunc(-1.99, 1)", "-1.9" } },
    { "roundToExp2", 1, 1, bind_to_power_of_two,
      .doc = "Rounds down to a power of two.", .example = { "roundToExp2(100)", "64" } },
    { "roundAge", 1, 1, bind_ladder, .data = &ages,
      .doc = "Rounds an age to 0, 17, 18, 25, 35, 45 or 55.", .example = { "roundAge(30)", "25" } },
    { "roundDuration", 1, 1, bind_ladder, .data = &durations,
      .doc = "Rounds seconds down to a familiar duration.", .example = { "roundDuration(100)", "60" } },
    { "roundDown", 2, 2, bind_round_down, run_round_down,
      .doc = "The largest element of a constant array that is not above a number, or else the smallest.",
      .example = { "roundDown(7, [10, 1, 5])", "5" } },
    { 0 },
};
// clang-format on
