/* Tuples of intervals, and windows of time. */
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/functions/moments.h"
#include "sql/functions/number.h"
#include "sql/functions/operators.h"

#define DEFAULT_SLOT_SECONDS 1800
#define MOST_SLOTS_IN_BLOCK 500000000

/* A date or time can also be moved by plain numbers. */
static bool is_interval_tuple(const Type *type, bool or_numbers)
{
    for (u32 i = 0; type->id == TYPE_TUPLE && i < type->child_count; i++) {
        if (type->children[i]->id != TYPE_INTERVAL && !(or_numbers && type_is_native_number(type->children[i])))
            return false;
    }
    return type->id == TYPE_TUPLE;
}

static const char *operator_name(bool subtracts)
{
    return subtracts ? "minus" : "plus";
}

static const Expr *expr_move_by_each(Context *context, const Expr *time, const Expr *intervals, bool subtracts)
{
    for (u32 i = 0; i < intervals->type->child_count; i++)
        time = EXPR_CALL_OF(context, operator_name(subtracts), time, expr_field(context, intervals, i));
    return time;
}

/* The interval joins the last of `intervals` if it has that unit, and otherwise follows it. */
static const Expr *expr_append_interval(Context *context, const Expr *intervals, const Expr *interval, bool subtracts)
{
    bool is_tuple = intervals->type->id == TYPE_TUPLE;
    u32 count = is_tuple ? intervals->type->child_count : 1;
    const Expr **fields = ARENA_ARRAY(context->arena, const Expr *, count + 1);
    for (u32 i = 0; i < count; i++)
        fields[i] = is_tuple ? expr_field(context, intervals, i) : intervals;
    if (count && fields[count - 1]->type->unit == interval->type->unit)
        fields[count - 1] = EXPR_CALL_OF(context, operator_name(subtracts), fields[count - 1], interval);
    else
        fields[count++] = subtracts ? EXPR_CALL_OF(context, "negate", interval) : interval;
    return expr_call(context, STR("tuple"), fields, count);
}

bool bind_mixed_intervals(Context *context, Call *call, bool subtracts)
{
    const Type *a = call->types[0];
    const Type *b = call->types[1];
    if (type_is_temporal(a) && is_interval_tuple(b, true))
        call->replacement = expr_move_by_each(context, call->arguments[0], call->arguments[1], subtracts);
    else if (!subtracts && is_interval_tuple(a, true) && type_is_temporal(b))
        call->replacement = expr_move_by_each(context, call->arguments[1], call->arguments[0], false);
    else if (b->id == TYPE_INTERVAL && (is_interval_tuple(a, false) || (a->id == TYPE_INTERVAL && a->unit != b->unit)))
        call->replacement = expr_append_interval(context, call->arguments[0], call->arguments[1], subtracts);
    return call->replacement;
}

static void bind_append(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_INTERVAL || is_interval_tuple(call->types[0], false),
                "an interval or a tuple of them");
    call_expect(context, call, 1, call->types[1]->id == TYPE_INTERVAL, "an interval");
    call->replacement =
        expr_append_interval(context, call->arguments[0], call->arguments[1], *(const bool *)call->data);
}

static void bind_move_by(Context *context, Call *call)
{
    call_expect(context, call, 0, type_is_temporal(call->types[0]) || type_is_string(call->types[0]),
                "a date or a time");
    call_expect(context, call, 1, call->types[1]->id == TYPE_INTERVAL || is_interval_tuple(call->types[1], true),
                "an interval or a tuple of them");
    call->replacement = expr_call(context, str_of(operator_name(*(const bool *)call->data)), call->arguments, 2);
}

typedef enum { WINDOW_START, WINDOW_END, WINDOW_BOTH } WindowPart;

typedef struct {
    WindowPart part;
    u32 intervals; /* the step, and then the length if that differs */
} TimeWindow;

/* A lone number is a window's id, which is the time at which it ends. */
static const Expr *expr_window_part(Context *context, const Call *call, WindowPart part)
{
    const Type *type = call->types[0];
    if (type->id == TYPE_UINT32)
        return EXPR_CALL_OF(context, "toDateTime", call->arguments[0]);
    bool is_pair = type->id == TYPE_TUPLE && type->child_count == 2;
    call_expect(context, call, 0, is_pair && type_is_temporal(type->children[part]), "a window");
    return expr_field(context, call->arguments[0], part);
}

static void bind_window(Context *context, Call *call)
{
    const TimeWindow *window = call->data;
    if (call->count == 1 && window->part != WINDOW_BOTH) {
        call->replacement = expr_window_part(context, call, window->part);
        return;
    }
    if (call->count <= window->intervals)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s takes a time and %u intervals", call->function->name,
             window->intervals);
    call_expect(context, call, 0, call->types[0]->id == TYPE_DATETIME, "a DateTime");
    call_take_moment(context, call, 0, window->intervals + 1);
    const Expr *step = call->arguments[1];
    const Expr *length = call->arguments[window->intervals];
    call_expect(context, call, window->intervals,
                length->type->id == TYPE_INTERVAL && type_equal(step->type, length->type),
                "an interval of the step's unit");
    const Expr *start = EXPR_CALL_OF(context, "toStartOfInterval", call->arguments[0], step);
    if (vector_integer(call_require_constant(context, call, window->intervals), 0) < vector_integer(step->value, 0))
        fail(ARGUMENT_OUT_OF_BOUND, "The windows of %s must be at least as long as their step", call->function->name);
    const Expr *end = EXPR_CALL_OF(context, "plus", start, step);
    if (length != step)
        start = EXPR_CALL_OF(context, "minus", end, length);
    call->replacement = window->part == WINDOW_BOTH  ? EXPR_CALL_OF(context, "tuple", start, end)
                        : window->part == WINDOW_END ? end
                                                     : start;
}

/* The arguments are the start and the duration, in the ticks that `data` has the slot's size in. */
static const Vector *run_slots(const Batch *batch)
{
    i64 size = *(const i64 *)batch->call->data;
    const Type *type = batch->call->result->children[0];
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    Span *spans = result->data;
    i64 *firsts = ARENA_ARRAY(batch->arena, i64, batch->rows);
    u32 total = 0;
    for (u32 row = 0; row < batch->rows; row++) {
        i64 start = vector_integer(batch->arguments[0], row);
        i64 duration = vector_integer(batch->arguments[1], row);
        u64 into_slot = floor_modulo(start, size);
        u64 count = duration < 0 ? 0 : (into_slot + duration) / size + 1;
        if (count > MOST_SLOTS_IN_BLOCK - total)
            fail(TOO_LARGE_ARRAY_SIZE, "timeSlots would make more than %d slots in one block", MOST_SLOTS_IN_BLOCK);
        firsts[row] = (i64)(start - into_slot);
        spans[row] = (Span){ total, count };
        total += count;
    }
    u64 *ticks = ARENA_ARRAY(batch->arena, u64, total);
    for (u32 row = 0; row < batch->rows; row++) {
        for (u64 i = 0; i < spans[row].size; i++)
            ticks[spans[row].start + i] = firsts[row] + i * size;
    }
    Vector *slots = vector_new(batch->arena, type, total);
    numbers_convert(slots->data, type->layout, ticks, LAYOUT_I64, total);
    result->children[0] = slots;
    return result;
}

static void bind_slots(Context *context, Call *call)
{
    const Type *time = call->types[0];
    call_expect(context, call, 0, type_is_datetime(time), "a time");
    bool is_long = time->id == TYPE_DATETIME64;
    u32 scale = time->scale;
    for (u32 i = 1; i < call->count; i++) {
        call_expect(context, call, i, is_long ? call->types[i]->id == TYPE_DECIMAL : type_is_integer(call->types[i]),
                    is_long ? "a Decimal" : "an integer");
        scale = MAX(scale, call->types[i]->scale);
    }
    if (is_long)
        call_cast_argument(context, call, 0, type_datetime64(context->shared, scale, time->zone));
    for (u32 i = 1; i < call->count; i++)
        call_cast_argument(context, call, i, type_decimal(context->shared, decimal_digits(sizeof(i64)), scale));
    i64 size = call->count > 2 ? vector_integer(call_require_constant(context, call, 2), 0)
                               : DEFAULT_SLOT_SECONDS * (i64)powers_of_ten[scale];
    if (size <= 0)
        fail(ILLEGAL_COLUMN, "The slots of timeSlots must be longer than zero");
    call->data = arena_copy(context->shared, &size, sizeof size);
    call->count = 2;
    call->result = type_array(context->shared, call->types[0]);
    call->can_fail = true;
}

// clang-format off
#define BOTH_WAYS(forward, back, bind, sentence, arguments, sum, difference)                              \
    { forward, 2, 2, bind, .data = &(const bool){ false }, .any_case = true,                              \
      .doc = "Adds " sentence ".", .example = { forward "(" arguments ")", sum } },                       \
    { back, 2, 2, bind, .data = &(const bool){ true }, .any_case = true,                                  \
      .doc = "Subtracts " sentence ".", .example = { back "(" arguments ")", difference } }
#define WINDOW(name, part, intervals, sentence, arguments, result)                                        \
    { name, 1, (intervals) + 2, bind_window, .data = &(const TimeWindow){ part, intervals },              \
      .doc = sentence, .example = { name "(toDateTime(5000, 'UTC'), " arguments ")", result } }
#define WINDOWS(name, intervals, sentence, arguments, start, end)                                         \
    WINDOW(name, WINDOW_BOTH, intervals, "The ends of " sentence, arguments, "('" start "','" end "')"),  \
    WINDOW(name "Start", WINDOW_START, intervals, "The start of " sentence, arguments, start),            \
    WINDOW(name "End", WINDOW_END, intervals, "The end of " sentence, arguments, end)

const Function interval_functions[] = {
    BOTH_WAYS("addDate", "subDate", bind_move_by, "an interval, for a date or time",
              "toDate('2024-02-29'), INTERVAL 1 DAY", "2024-03-01", "2024-02-28"),
    BOTH_WAYS("addTupleOfIntervals", "subtractTupleOfIntervals", bind_move_by, "each interval in turn, for a date or time",
              "toDate('2024-02-29'), (INTERVAL 1 DAY, INTERVAL 1 MONTH)", "2024-04-01", "2024-01-28"),
    BOTH_WAYS("addInterval", "subtractInterval", bind_append, "an interval, for another or a tuple of them",
              "INTERVAL 1 MONTH, INTERVAL 2 DAY", "(1,2)", "(1,-2)"),
    WINDOWS("tumble", 1, "the window of that length that holds a time.", "INTERVAL 1 HOUR",
            "1970-01-01 01:00:00", "1970-01-01 02:00:00"),
    WINDOWS("hop", 2, "the first window that holds a time, given the windows' step and length.",
            "INTERVAL 1 HOUR, INTERVAL 2 HOUR", "1970-01-01 00:00:00", "1970-01-01 02:00:00"),
    { "timeSlots", 2, 3, bind_slots, run_slots,
      .doc = "The starts of the slots, by default half hours, that a duration from a time touches.",
      .example = { "timeSlots(toDateTime(1700, 'UTC'), toUInt32(200))",
                   "['1970-01-01 00:00:00','1970-01-01 00:30:00']" } },
    { 0 },
};
// clang-format on
