/* Addition, subtraction, multiplication and signs. */
#include "sql/functions/arguments.h"
#include "sql/functions/calendar/clock_times.h"
#include "sql/functions/collections/operators.h"
#include "sql/functions/families.h"
#include "sql/functions/loops.h"
#include "sql/functions/number.h"
#include "sql/functions/operators.h"
#include "sql/functions/wide_loops.h"

#define TEMPLATE "sql/functions/arithmetic.inc"
#include "runtime/column/each_number.h"

// clang-format off
WIDE_OPERATION(plus_wide) { return wide_add(a, b); }
WIDE_OPERATION(minus_wide) { return wide_subtract(a, b); }
WIDE_OPERATION(multiply_wide) { return wide_multiply(a, b); }
WIDE_OPERATION(negate_wide) { return wide_negate(a); }
WIDE_OPERATION(absolute_wide) { return wide_magnitude(a); }
// clang-format on

typedef struct {
    Operator operation;
    Loop *loops[NATIVE_LAYOUTS];
    Kernel *wide;
} Arithmetic;

static void compute_as(Context *context, Call *call, const Type *result)
{
    const Arithmetic *arithmetic = call->data;
    call->result = result;
    if (type_is_wide(result) || type_is_wide(call->types[0]) || type_is_wide(call->types[call->count - 1]))
        call_use_wide(context, call, arithmetic->wide, true);
    else
        call_use_loop(context, call, (LoopPlan){ arithmetic->loops[result->layout], result->layout, result->layout });
}

/* Integers widen up to 64 bits. */
static u32 next_width(u32 width)
{
    return width < sizeof(u64) ? 2 * width : width;
}

static i8 direction_with_constant(const Call *call, Operator operation)
{
    u32 fixed = call_constant(call, 0) ? 0 : 1;
    const Vector *constant = call_constant(call, fixed);
    const Type *varying = call->types[!fixed];
    if (!constant || !layout_is_native_integer(call->result->layout) || varying->width == sizeof(u64))
        return 0;
    i128 value =
        constant->type->layout == LAYOUT_U64 ? (u64)vector_integer(constant, 0) : (i128)vector_integer(constant, 0);
    i128 factor = operation == OPERATOR_MULTIPLY ? value : operation == OPERATOR_MINUS && fixed == 0 ? -1 : 1;
    i128 term = operation == OPERATOR_MULTIPLY ? 0 : operation == OPERATOR_MINUS && fixed == 1 ? -value : value;
    i128 ends[] = { type_least(varying) * factor + term, type_greatest(varying) * factor + term };
    if (MIN(ends[0], ends[1]) < type_least(call->result) || MAX(ends[0], ends[1]) > type_greatest(call->result))
        return 0;
    return factor < 0 ? -1 : 1;
}

static const Expr *as_decimal(Context *context, const Expr *time)
{
    const Type *type = type_decimal(context->shared, decimal_digits(sizeof(i64)), time->type->scale);
    return expr_cast_values(context, time, type);
}

static void bind_time_difference(Context *context, Call *call)
{
    const Type *a = call->types[0];
    const Type *b = call->types[1];
    if (a->id == b->id && (a->id == TYPE_DATE || a->id == TYPE_DATETIME))
        compute_as(context, call, type_of(TYPE_INT32));
    else if (type_is_datetime(a) && type_is_datetime(b))
        call->replacement = EXPR_CALL_OF(context, "minus", as_decimal(context, call->arguments[0]),
                                         as_decimal(context, call->arguments[1]));
    else
        call_refuse_pair(context, call);
}

static bool concerns_time(const Type *type)
{
    return type_is_temporal(type) || type->id == TYPE_INTERVAL;
}

static void bind_time_arithmetic(Context *context, Call *call, bool subtracts)
{
    bool first_is_amount = call->types[0]->id == TYPE_INTERVAL || type_is_number(call->types[0]);
    u32 base = first_is_amount && !subtracts;
    const Type *time = call->types[base];
    const Type *amount = call->types[!base];
    if (time->id == TYPE_INTERVAL && type_equal(time, amount)) {
        compute_as(context, call, time);
    } else if (amount->id == TYPE_INTERVAL && (type_is_temporal(time) || type_is_string(time))) {
        call->replacement =
            expr_add_interval(context, call->arguments[base], call->arguments[!base], amount->unit, subtracts);
    } else if (time->id == TYPE_DATETIME64 && type_is_native_number(amount)) {
        call->replacement =
            expr_add_interval(context, call->arguments[base], call->arguments[!base], UNIT_SECOND, subtracts);
    } else if (type_is_temporal(time) && type_is_native_number(amount)) {
        if (type_is_float(amount))
            call_cast_argument(context, call, !base, type_of(TYPE_INT64));
        compute_as(context, call, time);
    } else if (subtracts) {
        bind_time_difference(context, call);
    } else {
        call_refuse_pair(context, call);
    }
}

static void bind_arithmetic(Context *context, Call *call)
{
    Operator operation = ((const Arithmetic *)call->data)->operation;
    if (operation != OPERATOR_MULTIPLY && bind_mixed_intervals(context, call, operation == OPERATOR_MINUS))
        return;
    if (bind_collection_arithmetic(context, call))
        return;
    if (bind_state_arithmetic(context, call, operation))
        return;
    if (operation != OPERATOR_MULTIPLY && bind_clock_arithmetic(context, call, operation == OPERATOR_MINUS))
        return;
    if (operation != OPERATOR_MULTIPLY && (concerns_time(call->types[0]) || concerns_time(call->types[1]))) {
        bind_time_arithmetic(context, call, operation == OPERATOR_MINUS);
        return;
    }
    if (bind_numbers_or_decimals(context, call, operation))
        return;
    const Type *a = call->types[0];
    const Type *b = call->types[1];
    bool is_signed = type_is_signed(a) || type_is_signed(b) || operation == OPERATOR_MINUS;
    bool is_float = type_is_float(a) || type_is_float(b);
    bool is_brief = (a->id == TYPE_BFLOAT16 || a->width <= 2) && (b->id == TYPE_BFLOAT16 || b->width <= 2);
    compute_as(context, call,
               is_float ? type_of(is_brief ? TYPE_FLOAT32 : TYPE_FLOAT64)
                        : type_integer(is_signed, next_width(MAX(a->width, b->width))));
    call->monotonic = direction_with_constant(call, operation);
}

static void bind_negate(Context *context, Call *call)
{
    const Type *type = call->types[0];
    if (bind_collection_arithmetic(context, call))
        return;
    call_expect(context, call, 0, type_is_number(type) || type->id == TYPE_DECIMAL || type->id == TYPE_INTERVAL,
                "a number");
    compute_as(context, call, type_is_signed(type) ? type : type_integer(true, next_width(type->width)));
    call->monotonic = call->result->width > type->width ? -1 : 0;
}

static void bind_abs(Context *context, Call *call)
{
    const Type *type = call->types[0];
    call_expect(context, call, 0, type_is_number(type) || type->id == TYPE_DECIMAL, "a number");
    const Type *result = type_is_integer(type) ? type_integer(false, type->width) : type;
    if (!type_is_signed(type)) {
        call->replacement = expr_cast_values(context, call->arguments[0], result);
        return;
    }
    compute_as(context, call, type);
    call->result = result;
}

// clang-format off
const Function arithmetic_functions[] = {
    { "plus", 2, 2, bind_arithmetic, .data = &(const Arithmetic){ OPERATOR_PLUS, PER_NUMBER(plus), run_plus_wide },
      .doc = "Adds two numbers, or moves a date or time forward.", .example = { "255 + 1", "256" } },
    { "minus", 2, 2, bind_arithmetic, .data = &(const Arithmetic){ OPERATOR_MINUS, PER_NUMBER(minus), run_minus_wide },
      .doc = "Subtracts numbers, dates or times. The result is signed.", .example = { "1 - 2", "-1" } },
    { "multiply", 2, 2, bind_arithmetic,
      .data = &(const Arithmetic){ OPERATOR_MULTIPLY, PER_NUMBER(multiply), run_multiply_wide },
      .doc = "Multiplies two numbers.", .example = { "200 * 200", "40000" } },
    { "negate", 1, 1, bind_negate, .data = &(const Arithmetic){ .loops = PER_NUMBER(negate), run_negate_wide },
      .doc = "Changes a number's sign.", .example = { "negate(255)", "-255" } },
    { "abs", 1, 1, bind_abs, .data = &(const Arithmetic){ .loops = PER_NUMBER(absolute), run_absolute_wide },
      .any_case = true,
      .doc = "A number without its sign.", .example = { "abs(-128)", "128" } },
    { 0 },
};
// clang-format on
