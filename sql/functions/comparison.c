/* Comparisons. They are exact across types, and a constant is brought to the other side's type and to the right, where
 * indexes look for it. */
#include <float.h>
#include <math.h>

#include "runtime/column/compare.h"
#include "runtime/column/selection.h"
#include "sql/formats/value_text.h"
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/functions/number.h"
#include "sql/functions/numeric/variant.h"
#include "sql/functions/string_loops.h"
#include "sql/functions/wide_loops.h"

#define DATE_TEXT_SIZE 10

/* The orders for which a comparison is true. */
enum {
    EQUALS = ORDER_EQUAL,
    NOT_EQUALS = ORDER_LESS | ORDER_GREATER | ORDER_NONE,
    LESS = ORDER_LESS,
    LESS_OR_EQUALS = ORDER_LESS | ORDER_EQUAL,
    GREATER = ORDER_GREATER,
    GREATER_OR_EQUALS = ORDER_GREATER | ORDER_EQUAL,
};

#define TEMPLATE "sql/functions/comparison.inc"
#include "runtime/column/each_number.h"

static u8 accepted(const Call *call)
{
    return *(const u8 *)call->function->data;
}

static u8 mirrored(u8 orders)
{
    return (orders & (ORDER_EQUAL | ORDER_NONE)) | (orders & LESS ? GREATER : 0) | (orders & GREATER ? LESS : 0);
}

static const Expr *expr_compare(Context *context, u8 orders, const Expr *a, const Expr *b)
{
    const Function *function = comparison_functions;
    while (*(const u8 *)function->data != orders)
        function++;
    return expr_bind(context, function, (const Expr *[]){ a, b }, 2);
}

/* `a` is Int64 and `b` UInt64. */
LOOP(compare_across_signs)
{
    u8 orders = *(const u8 *)parameter;
    for (size_t i = 0; i < rows; i++) {
        u64 left = ((const u64 *)a)[i];
        u64 right = ((const u64 *)b)[i];
        u8 order = ((i64)left < 0) | (left < right) ? ORDER_LESS : left == right ? ORDER_EQUAL : ORDER_GREATER;
        ((u8 *)out)[i] = (order & orders) != 0;
    }
}

typedef struct {
    u8 orders;
    bool is_signed;
    i64 factor;
} Rescaling;

/* `a` has fewer digits after the point than `b`, which is signed. */
LOOP(compare_rescaled)
{
    const Rescaling how = *(const Rescaling *)parameter;
    for (size_t i = 0; i < rows; i++) {
        u64 units = ((const u64 *)a)[i];
        i128 left = (how.is_signed ? (i128)(i64)units : (i128)units) * how.factor;
        i128 right = ((const i64 *)b)[i];
        ((u8 *)out)[i] = how.orders >> ((left >= right) + (left > right)) & 1;
    }
}

/* A long double holds every 64-bit integer, on x86-64 and on AArch64. */
INLINE u8 accepts_reals(u8 orders, long double a, long double b)
{
    return ((a < b ? ORDER_LESS : a > b ? ORDER_GREATER : a == b ? ORDER_EQUAL : ORDER_NONE) & orders) != 0;
}

KERNEL bool floats_hold(const u64 *words, size_t rows, u64 shift)
{
    u64 bits = 0;
    for (size_t i = 0; i < rows; i++)
        bits |= words[i] + shift;
    return bits >> DBL_MANT_DIG == 0;
}

INLINE void compare_f64_with(u8 *restrict out, const f64 *a, const u64 *b, size_t rows, u8 orders, bool is_signed)
{
    if (!floats_hold(b, rows, (u64)is_signed << (DBL_MANT_DIG - 1))) {
        for (size_t i = 0; i < rows; i++)
            out[i] = accepts_reals(orders, a[i], is_signed ? (long double)(i64)b[i] : (long double)b[i]);
        return;
    }
    f64 reals[TILE_ROWS];
    numbers_convert(reals, LAYOUT_F64, b, LAYOUT_I64, rows);
    if (orders == GREATER || orders == GREATER_OR_EQUALS)
        compare_f64(out, reals, a, rows, &(u8){ mirrored(orders) });
    else
        compare_f64(out, a, reals, rows, &orders);
}

static void compare_f64_with_i64(void *restrict out, const void *a, const void *b, size_t rows, const void *parameter)
{
    compare_f64_with(out, a, b, rows, *(const u8 *)parameter, true);
}

static void compare_f64_with_u64(void *restrict out, const void *a, const void *b, size_t rows, const void *parameter)
{
    compare_f64_with(out, a, b, rows, *(const u8 *)parameter, false);
}

INLINE const Vector *compare_rows(const Batch *batch, Order order(const Vector *, const Vector *, u32))
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    u8 orders = accepted(batch->call);
    for (u32 row = 0; row < batch->rows; row++)
        ((u8 *)result->data)[row] = (order(batch->arguments[0], batch->arguments[1], row) & orders) != 0;
    return result;
}

INLINE Order order_numbers(const Vector *a, const Vector *b, u32 row)
{
    return number_order(number_at(a, row), number_at(b, row));
}

INLINE Order order_values(const Vector *a, const Vector *b, u32 row)
{
    return order_of_sign(value_compare(a, row, b, row, false));
}

INLINE Order order_strings(const Vector *a, const Vector *b, u32 row)
{
    return order_of_sign(strings_compare(vector_str(a, row), vector_str(b, row)));
}

/* As if the shorter went on with zero bytes. */
INLINE Order order_padded(const Vector *a, const Vector *b, u32 row)
{
    return order_of_sign(str_compare(str_without_padding(vector_str(a, row)), str_without_padding(vector_str(b, row))));
}

// clang-format off
static const Vector *run_numbers(const Batch *batch) { return compare_rows(batch, order_numbers); }
static const Vector *run_values(const Batch *batch) { return compare_rows(batch, order_values); }
static const Vector *run_strings(const Batch *batch) { return compare_rows(batch, order_strings); }
static const Vector *run_padded(const Batch *batch) { return compare_rows(batch, order_padded); }
// clang-format on

/* Of integers, or decimals of one scale. */
static const Vector *run_wide(const Batch *batch)
{
    WideOperand a = wide_operand_of(batch->arena, batch->arguments[0]);
    WideOperand b = wide_operand_of(batch->arena, batch->arguments[1]);
    u8 *restrict truths = arena_alloc(batch->arena, batch->rows);
    u8 orders = accepted(batch->call);
    for (size_t row = 0, rows = batch->rows; row < rows; row++) {
        u256 left = wide_operand_at(a, row);
        u256 right = wide_operand_at(b, row);
        int by_signs = (b.is_signed & wide_is_negative(right)) - (a.is_signed & wide_is_negative(left));
        truths[row] = (order_of_sign(2 * by_signs + wide_compare(left, right, false)) & orders) != 0;
    }
    return vector_over(batch->arena, batch->call->result, truths, NULL, batch->rows);
}

static const Vector *run_string_equality(const Batch *batch)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    Operand a = operand_of(batch->arguments[0]);
    Operand b = operand_of(batch->arguments[1]);
    u8 *restrict truths = result->data;
    size_t rows = batch->rows;
    bool negated = accepted(batch->call) == NOT_EQUALS;
    if (b.mask == 0 && OPERAND_AT(Str, b, 0).size == 0) {
        for (size_t row = 0; row < rows; row++)
            truths[row] = (OPERAND_AT(Str, a, row).size == 0) != negated;
    } else {
        for (size_t row = 0; row < rows; row++)
            truths[row] = strings_equal(OPERAND_AT(Str, a, row), OPERAND_AT(Str, b, row)) != negated;
    }
    return result;
}

/* `truth` wherever the first argument is not NULL. */
static const Expr *expr_always(Context *context, const Call *call, bool truth)
{
    const Expr *value = call->arguments[0];
    const Type *type = type_with_flags_of(context, call->result, value->type);
    if (call->arguments[1]->type->nullable)
        type = type_nullable(context->shared, type);
    const Expr *result = expr_integer(context, type, truth);
    if (!value->type->nullable)
        return result;
    return EXPR_CALL_OF(context, "if", EXPR_CALL_OF(context, "isNull", value), expr_default(context, type), result);
}

/* The first argument's type, for a constant that takes the place of the second. */
static const Type *constant_type(Context *context, const Call *call)
{
    return type_with_flags(context->shared, call->types[0], call->arguments[1]->type->nullable, false);
}

static const Expr *compare_with_text(Context *context, const Call *call)
{
    const Type *type = call->types[0];
    Str text = call_constant_str(context, call, 1);
    u32 flags = type_is_datetime(type) ? TEXT_AS_CAST | TEXT_BEST_EFFORT : type->id == TYPE_DECIMAL ? TEXT_AS_CAST : 0;
    const TextReader *reader = text_reader(context->arena, context->settings, type, TEXT_PLAIN, flags);
    Builder value = builder_start(context->arena, type, 1);
    TextStatus status = text_read(reader, text, &value);
    if (status != TEXT_OK && type_is_date(type)) {
        reader = text_reader(context->arena, context->settings, type, TEXT_PLAIN, TEXT_AS_CAST);
        status = text_read(reader, text, &value);
    }
    if (status == TEXT_OK && !(type_is_date(type) && text.size > DATE_TEXT_SIZE)) {
        const Vector *typed = vector_retype(context->arena, builder_finish(&value), constant_type(context, call));
        return expr_compare(context, accepted(call), call->arguments[0], expr_constant(context, typed));
    }
    if (type->id == TYPE_ENUM || (status == TEXT_OUT_OF_RANGE && type_is_integer(type) && text.data[0] != '-'))
        return expr_always(context, call, accepted(call) == NOT_EQUALS);
    Error error;
    text_describe_failure(reader, text, status == TEXT_OK ? TEXT_MALFORMED : status, &error);
    error.code = type_is_temporal(type) && status != TEXT_OK ? error.code : TYPE_MISMATCH;
    fail_with(&error);
}

/* Rewrites `integer ? constant` with the nearest value of the integer's own type. NULL if that takes over 256 bits. */
static const Expr *compare_with_constant(Context *context, const Call *call, Number constant)
{
    const Type *type = call->types[0];
    u8 orders = accepted(call);
    u256 units;
    if (constant.is_float && isnan(constant.real))
        return expr_always(context, call, orders & ORDER_NONE);
    if (constant.is_float && fabs(constant.real) < 0x1p255)
        units = wide_of_f64(constant.real);
    else if (constant.is_float || !number_rescale(constant, type->scale, &units))
        return NULL;
    if (!wide_fits(units, true, type->width, type_is_signed(type)))
        return expr_always(context, call, orders & (wide_is_negative(units) ? ORDER_GREATER : ORDER_LESS));
    Order nearest = number_order((Number){ .units = units, .is_signed = true, .scale = type->scale }, constant);
    if (nearest != ORDER_EQUAL && (orders == EQUALS || orders == NOT_EQUALS))
        return expr_always(context, call, orders == NOT_EQUALS);
    if (nearest != ORDER_EQUAL)
        orders = (orders & ~ORDER_EQUAL) | (orders & nearest ? ORDER_EQUAL : 0);
    Vector *value = vector_new(context->arena, constant_type(context, call), 1);
    vector_set_wide(value, 0, units);
    return expr_compare(context, orders, call->arguments[0], expr_constant(context, value));
}

static LoopPlan plan_native(Context *context, const Type *a, const Type *b, u8 orders)
{
    static Loop *const loops[] = PER_NUMBER(compare);
    LoopPlan plan = { .writes = LAYOUT_U8, .swapped = orders == GREATER || orders == GREATER_OR_EQUALS };
    const Type *both[] = { type_of_layout(a->layout), type_of_layout(b->layout) };
    const Type *common = common_type_or_null(context, both, 2);
    if (common) {
        plan.loop = loops[common->layout];
        plan.reads = common->layout;
    } else {
        bool any_float = type_is_float(a) || type_is_float(b);
        plan.swapped = any_float ? type_is_float(b) : type_is_signed(b);
        plan.mixed = true;
        plan.reads = any_float ? LAYOUT_F64 : LAYOUT_I64;
        plan.second_reads = both[!plan.swapped]->layout;
        plan.loop = !any_float                        ? compare_across_signs
                    : plan.second_reads == LAYOUT_I64 ? compare_f64_with_i64
                                                      : compare_f64_with_u64;
    }
    plan.parameter = arena_copy(context->shared, &(u8){ plan.swapped ? mirrored(orders) : orders }, 1);
    return plan;
}

static LoopPlan plan_rescaled(Context *context, const Type *a, const Type *b, u8 orders)
{
    bool swapped = a->scale > b->scale;
    const Type *coarse = swapped ? b : a;
    const Rescaling *how =
        ARENA_NEW(context->shared, Rescaling, swapped ? mirrored(orders) : orders, type_is_signed(coarse),
                  (i64)powers_of_ten[MAX(a->scale, b->scale) - coarse->scale]);
    return (LoopPlan){ compare_rescaled, LAYOUT_I64, LAYOUT_U8, .swapped = swapped, .parameter = how };
}

static void bind_numbers(Context *context, Call *call)
{
    call_set_argument(context, call, 0, expr_before_widening(call->arguments[0]));
    const Type *a = call->types[0];
    const Type *b = call->types[1];
    const Vector *constant = call_constant(call, 1);
    if ((type_is_float(a) && b->scale) || (type_is_float(b) && a->scale)) {
        call_cast_argument(context, call, type_is_float(a), type_of(TYPE_FLOAT64));
        bind_numbers(context, call);
        return;
    }
    if (constant && !vector_is_null(constant, 0) && !type_equal(a, b) && a->id != TYPE_ENUM) {
        if (!type_is_float(a))
            call->replacement = compare_with_constant(context, call, number_at(constant, 0));
        else if (vector_cast_fitting(context, context->arena, constant, a)->rows)
            call_cast_argument(context, call, 1, a);
        b = call->types[1];
    }
    if (type_is_wide(a) || type_is_wide(b))
        call->kernel = a->scale != b->scale || type_is_float(a) || type_is_float(b) ? run_numbers : run_wide;
    else if (!call->replacement)
        call_use_loop(context, call,
                      (a->scale == b->scale ? plan_native : plan_rescaled)(context, a, b, accepted(call)));
}

static bool counts_as_number(const Type *type)
{
    return type_is_number(type) || type->id == TYPE_DECIMAL || type_is_datetime(type) || type_is_time(type);
}

static bool compare_as_numbers(const Type *a, const Type *b)
{
    if (type_is_number(a) && !type_is_number(b))
        return compare_as_numbers(b, a);
    if (a->id == TYPE_ENUM || a->id == TYPE_IPV4)
        return b->id == a->id || type_is_number(b);
    if (a->id == TYPE_INTERVAL)
        return type_equal(a, b) || type_is_number(b);
    return (counts_as_number(a) && counts_as_number(b)) || (type_is_date(a) && type_is_date(b));
}

static const Expr *compare_tuples(Context *context, const Call *call, u32 field)
{
    u8 orders = accepted(call);
    u32 count = call->types[0]->child_count;
    const Expr *a = expr_field(context, call->arguments[0], field);
    const Expr *b = expr_field(context, call->arguments[1], field);
    if (field + 1 == count)
        return expr_compare(context, orders, a, b);
    const Expr *rest = compare_tuples(context, call, field + 1);
    if (orders == NOT_EQUALS)
        return EXPR_CALL_OF(context, "or", expr_compare(context, orders, a, b), rest);
    const Expr *tied = EXPR_CALL_OF(context, "and", expr_compare(context, EQUALS, a, b), rest);
    if (orders == EQUALS)
        return tied;
    return EXPR_CALL_OF(context, "or", expr_compare(context, orders & ~ORDER_EQUAL, a, b), tied);
}

static void bind_strings(Context *context, Call *call)
{
    call_take_strings(context, call);
    const Type *a = call->types[0];
    const Vector *constant = call_constant(call, 1);
    if (a->id == TYPE_FIXED_STRING && constant && vector_str(constant, 0).size <= a->length)
        call_cast_argument(context, call, 1, a);
    bool equality = accepted(call) == EQUALS || accepted(call) == NOT_EQUALS;
    call->kernel = !type_equal(a, call->types[1]) ? run_padded : equality ? run_string_equality : run_strings;
}

static void bind_other_values(Context *context, Call *call)
{
    const Type *a = call->types[0];
    const Type *b = call->types[1];
    bool addresses = (a->id == TYPE_IPV4 && b->id == TYPE_IPV6) || (a->id == TYPE_IPV6 && b->id == TYPE_IPV4);
    if (!addresses && a->id != b->id && !type_is_string(a) && !type_is_string(b))
        call_refuse_pair(context, call);
    const Type *common = addresses ? type_of(TYPE_IPV6) : common_type(context, call->types, 2);
    call_cast_argument(context, call, 0, common);
    call_cast_argument(context, call, 1, common);
    call->kernel = run_values;
}

/* The longest tuples that are compared field by field, which nests an expression for each. */
#define MOST_TUPLE_FIELDS 100

static void bind_comparison(Context *context, Call *call)
{
    const Type *a = call->types[0];
    const Type *b = call->types[1];
    call->result = type_of(TYPE_UINT8);
    call->takes_constants = true;
    if (a->id == TYPE_VARIANT || b->id == TYPE_VARIANT) {
        call->replacement = call_on_alternatives(context, call, a->id != TYPE_VARIANT);
    } else if (call_constant(call, 0) && (!call_constant(call, 1) || (type_is_string(a) && !type_is_string(b)))) {
        call->replacement = expr_compare(context, mirrored(accepted(call)), call->arguments[1], call->arguments[0]);
    } else if (type_is_string(b) && !type_is_string(a) && call_constant(call, 1)) {
        call->replacement = vector_is_null(call_constant(call, 1), 0)
                                ? expr_default(context, type_nullable(context->shared, call->result))
                                : compare_with_text(context, call);
    } else if ((type_is_string(a) || type_is_string(b)) && (type_is_string(a) || a->id == TYPE_ENUM) &&
               (type_is_string(b) || b->id == TYPE_ENUM)) {
        bind_strings(context, call);
    } else if (type_is_temporal(a) && type_is_temporal(b) && type_is_date(a) != type_is_date(b)) {
        const char *zone = common_type(context, call->types, 2)->zone;
        call_cast_argument(context, call, type_is_date(b), type_datetime64(context->shared, 0, zone));
        bind_numbers(context, call);
    } else if (compare_as_numbers(a, b)) {
        bind_numbers(context, call);
    } else if (a->id == TYPE_TUPLE && b->id == TYPE_TUPLE && a->child_count != b->child_count) {
        call_refuse_pair(context, call);
    } else if (a->id == TYPE_TUPLE && b->id == TYPE_TUPLE && a->child_count - 1 < MOST_TUPLE_FIELDS) {
        call->replacement = compare_tuples(context, call, 0);
    } else {
        bind_other_values(context, call);
    }
}

// clang-format off
const Function comparison_functions[] = {
    { "equals", 2, 2, bind_comparison, .data = &(const u8){ EQUALS },
      .doc = "Whether two values are equal.", .example = { "1 = 1.0", "1" } },
    { "notEquals", 2, 2, bind_comparison, .data = &(const u8){ NOT_EQUALS },
      .doc = "Whether two values differ.", .example = { "'a' != 'b'", "1" } },
    { "less", 2, 2, bind_comparison, .data = &(const u8){ LESS },
      .doc = "Whether the first value is less than the second.", .example = { "-1 < 18446744073709551615", "1" } },
    { "lessOrEquals", 2, 2, bind_comparison, .data = &(const u8){ LESS_OR_EQUALS },
      .doc = "Whether the first value is at most the second.", .example = { "(1, 2) <= (1, 1)", "0" } },
    { "greater", 2, 2, bind_comparison, .data = &(const u8){ GREATER },
      .doc = "Whether the first value is greater than the second.", .example = { "[1, 2] > [1]", "1" } },
    { "greaterOrEquals", 2, 2, bind_comparison, .data = &(const u8){ GREATER_OR_EQUALS },
      .doc = "Whether the first value is at least the second.",
      .example = { "toDate('2024-02-29') >= '2024-03-01'", "0" } },
    { 0 },
};
// clang-format on
