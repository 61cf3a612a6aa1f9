/* Arithmetic on decimals. The result is as wide as the wider decimal, and it is an error if it does not fit. */
#include "sql/functions/arguments.h"
#include "sql/functions/loops.h"
#include "sql/functions/number.h"
#include "sql/functions/operators.h"
#include "sql/functions/wide_loops.h"

typedef struct {
    Operator operation;
    u32 shifts[2]; /* the digits that each operand gains first */
    u256 factors[2];
} DecimalPlan;

INLINE bool shift_operand(const DecimalPlan *plan, u32 side, WideOperand operand, u32 row, u256 *value)
{
    *value = wide_operand_at(operand, row);
    if (!operand.is_signed && wide_is_negative(*value))
        return false;
    return !plan->shifts[side] ||
           (plan->shifts[side] <= LARGEST_DECIMAL_DIGITS && wide_multiply_checked(*value, plan->factors[side], value));
}

INLINE u256 compute_wide(const Batch *batch, const WideOperand *operands, u32 row)
{
    const DecimalPlan *plan = batch->call->data;
    u256 a;
    u256 b;
    bool fits = shift_operand(plan, 0, operands[0], row, &a);
    fits &= shift_operand(plan, 1, operands[1], row, &b);
    b = plan->operation == OPERATOR_MINUS ? wide_negate(b) : b;
    u256 result = { 0 };
    if (plan->operation == OPERATOR_MULTIPLY) {
        fits = fits && wide_multiply_checked(a, b, &result);
    } else if (plan->operation < OPERATOR_MULTIPLY) {
        result = wide_add(a, b);
        fits = fits && (wide_is_negative(a) != wide_is_negative(b) || wide_is_negative(a) == wide_is_negative(result));
    } else if (fits) {
        if (wide_is_zero(b))
            fail(ILLEGAL_DIVISION, "Division by zero");
        u256 quotient = wide_divide(a, b, true, &result);
        result = plan->operation == OPERATOR_DIVIDE ? quotient : result;
    }
    if (!fits || !wide_fits(result, true, batch->call->result->width, true))
        fail(DECIMAL_OVERFLOW, "The result of %s does not fit in %s", batch->call->function->name,
             type_name(batch->arena, batch->call->result));
    return result;
}

static void compute_rows(const Batch *batch, const WideOperand *operands, u32 start, u32 rows, u8 *out, u32 width)
{
    for (size_t i = 0; i < rows; i++)
        wide_store(out + i * width, width, compute_wide(batch, operands, start + i));
}

static const WideOperand *operands_of(const Batch *batch)
{
    WideOperand *operands = ARENA_ARRAY(batch->arena, WideOperand, 2);
    for (u32 i = 0; i < 2; i++)
        operands[i] = wide_operand_of(batch->arena, batch->arguments[i]);
    return operands;
}

/* False if the row needs compute_wide(), if only to fail. */
INLINE bool compute_narrow(Operator operation, i64 a, i64 b, i64 *result)
{
    if (operation == OPERATOR_PLUS)
        return !__builtin_add_overflow(a, b, result);
    if (operation == OPERATOR_MINUS)
        return !__builtin_sub_overflow(a, b, result);
    if (operation == OPERATOR_MULTIPLY)
        return !__builtin_mul_overflow(a, b, result);
    if (b == 0 || a == INT64_MIN)
        return false;
    *result = operation == OPERATOR_DIVIDE ? a / b : a % b;
    return true;
}

/* Nonzero above the low 32 bits unless an Int32 holds the value. */
INLINE u64 excess_of(i64 value)
{
    return (u64)value + ((u64)1 << 31);
}

/* Amounts nearly always fit 32 bits. Their sums and products then cannot overflow 64, so one vector loop computes
 * them and checks just that. False if it does not hold. `factors` are unused in a product. */
KERNEL bool compute_small(i64 *restrict out, const i64 *a, const i64 *b, size_t rows, const i32 *factors, bool is_short)
{
    u64 excess = 0;
    if (factors) {
        i64 left = factors[0];
        i64 right = factors[1];
        for (size_t i = 0; i < rows; i++) {
            out[i] = (i32)a[i] * left + (i32)b[i] * right;
            excess |= excess_of(a[i]) | excess_of(b[i]);
        }
    } else {
        for (size_t i = 0; i < rows; i++) {
            out[i] = (i64)(i32)a[i] * (i32)b[i];
            excess |= excess_of(a[i]) | excess_of(b[i]);
        }
    }
    for (size_t i = 0; is_short && i < rows; i++)
        excess |= excess_of(out[i]);
    return excess >> 32 == 0;
}

INLINE void run_narrow_as(Operator operation, const Batch *batch, Vector *result)
{
    const DecimalPlan *plan = batch->call->data;
    i64 factors[] = { powers_of_ten[plan->shifts[0]], powers_of_ten[plan->shifts[1]] };
    bool is_short = result->type->width == sizeof(i32);
    Tiles tiles[2];
    tiles_start(&tiles[0], batch->arguments[0], LAYOUT_I64);
    tiles_start(&tiles[1], batch->arguments[1], LAYOUT_I64);
    i32 small_factors[] = { (i32)factors[0], (i32)(operation == OPERATOR_MINUS ? -factors[1] : factors[1]) };
    bool small = operation <= OPERATOR_MULTIPLY && MAX(factors[0], factors[1]) <= INT32_MAX;
    bool direct = result->type->layout == LAYOUT_I64;
    const WideOperand *operands = operands_of(batch);
    i64 scratch[TILE_ROWS];
    for (u32 start = 0; start < batch->rows; start += TILE_ROWS) {
        u32 rows = MIN(batch->rows - start, TILE_ROWS);
        const i64 *left = tiles_read(&tiles[0], start, rows);
        const i64 *right = tiles_read(&tiles[1], start, rows);
        i64 *values = direct ? (i64 *)result->data + start : scratch;
        small = small && compute_small(values, left, right, rows, operation == OPERATOR_MULTIPLY ? NULL : small_factors,
                                       is_short);
        for (u32 i = 0; !small && i < rows; i++) {
            i64 a = left[i];
            i64 b = right[i];
            bool overflows = operation != OPERATOR_MULTIPLY && (__builtin_mul_overflow(left[i], factors[0], &a) ||
                                                                __builtin_mul_overflow(right[i], factors[1], &b));
            if (UNLIKELY(overflows || !compute_narrow(operation, a, b, &values[i]) ||
                         (is_short && values[i] != (i32)values[i])))
                compute_rows(batch, operands, start + i, 1, (u8 *)&values[i], sizeof(i64));
        }
        if (!direct)
            numbers_convert((void *)vector_value(result, start), result->type->layout, values, LAYOUT_I64, rows);
    }
}

static const Vector *run_narrow(const Batch *batch)
{
    Operator operation = ((const DecimalPlan *)batch->call->data)->operation;
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    if (operation == OPERATOR_PLUS)
        run_narrow_as(OPERATOR_PLUS, batch, result);
    else if (operation == OPERATOR_MULTIPLY)
        run_narrow_as(OPERATOR_MULTIPLY, batch, result);
    else
        run_narrow_as(operation, batch, result);
    return result;
}

static const Vector *run_wide(const Batch *batch)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    compute_rows(batch, operands_of(batch), 0, batch->rows, result->data, result->type->width);
    return result;
}

static void bind_decimals(Context *context, Call *call, Operator operation)
{
    const Type *a = call->types[0];
    const Type *b = call->types[1];
    u32 scale = MAX(a->scale, b->scale);
    DecimalPlan *plan = ARENA_NEW(context->shared, DecimalPlan, operation, { scale - a->scale, scale - b->scale });
    if (operation == OPERATOR_MULTIPLY) {
        scale = a->scale + b->scale;
        *plan = (DecimalPlan){ operation };
    } else if (operation == OPERATOR_DIVIDE) {
        if (a->id == TYPE_DECIMAL && a->scale < b->scale)
            fail(ARGUMENT_OUT_OF_BOUND, "A decimal cannot be divided by one with more digits after the point");
        *plan = (DecimalPlan){ operation, { scale - a->scale + b->scale, 0 } };
    }
    for (u32 i = 0; i < 2; i++)
        plan->factors[i] = wide_power_of_ten(plan->shifts[i]);
    u32 width = MAX(a->id == TYPE_DECIMAL ? a->width : 0, b->id == TYPE_DECIMAL ? b->width : 0);
    const Type *int64 = type_of(TYPE_INT64);
    bool narrow = type_holds(int64, a) && type_holds(int64, b) && plan->shifts[0] <= decimal_digits(int64->width);
    call->result = type_decimal(context->shared, decimal_digits(width), scale);
    call->kernel = narrow ? run_narrow : run_wide;
    call->data = plan;
    call->takes_constants = true;
    call->can_fail = true;
}

void call_take_address_as_number(Context *context, Call *call, u32 index)
{
    const Type *type = call->types[index];
    if (type->id == TYPE_IPV4 || type->id == TYPE_IPV6)
        call_cast_argument(context, call, index, type_integer(false, type->width));
}

bool bind_numbers_or_decimals(Context *context, Call *call, Operator operation)
{
    bool any_decimal = false;
    bool any_float = false;
    for (u32 i = 0; i < 2; i++) {
        call_take_address_as_number(context, call, i);
        if (!type_is_number(call->types[i]) && call->types[i]->id != TYPE_DECIMAL)
            call_refuse_pair(context, call);
        any_decimal = any_decimal || call->types[i]->id == TYPE_DECIMAL;
        any_float = any_float || type_is_float(call->types[i]);
    }
    for (u32 i = 0; any_float && i < 2; i++)
        call_take_real(context, call, i);
    if (any_decimal && !any_float)
        bind_decimals(context, call, operation);
    return any_decimal && !any_float;
}
