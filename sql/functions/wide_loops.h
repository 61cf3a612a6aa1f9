/* Loops over integers of 128 and 256 bits. A function gives what it does to one row in 256 bits, and the loop is
 * inlined around it. Where everything has 128, the compiler drops the work on the upper half. */
#pragma once

#include "sql/functions/function.h"
#include "sql/functions/number.h"

/* A flat or constant vector of any integer layout. */
typedef struct {
    const u8 *data;
    size_t stride;
    u32 width;
    bool is_signed;
} WideOperand;

/* A narrow constant is widened to 128 bits. */
static inline WideOperand wide_operand_of(Arena *arena, const Vector *vector)
{
    const Type *type = vector->type;
    if (vector->form == VECTOR_FLAT)
        return (WideOperand){ vector->data, type->width, type->width, type_is_signed(type) };
    u256 value = vector_wide(vector, 0);
    return (WideOperand){ arena_copy(arena, &value, sizeof value), 0, MAX(type->width, sizeof(u128)),
                          type_is_signed(type) };
}

INLINE u256 wide_operand_at(WideOperand operand, size_t row)
{
    return wide_load(operand.data + row * operand.stride, operand.width, operand.is_signed);
}

/* A function of one argument gets it twice. */
typedef u256 WideOperation(u256 a, u256 b, bool is_signed);

INLINE void wide_each_row(WideOperation operation, const Batch *batch, WideOperand a, WideOperand b, u8 *restrict out,
                          u32 width)
{
    bool is_signed = *(const bool *)batch->call->data;
    for (size_t row = 0, rows = batch->rows; row < rows; row++)
        wide_store(out + row * width, width, operation(wide_operand_at(a, row), wide_operand_at(b, row), is_signed));
}

INLINE const Vector *map_wide(const Batch *batch, WideOperation operation)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    WideOperand a = wide_operand_of(batch->arena, batch->arguments[0]);
    WideOperand b = wide_operand_of(batch->arena, batch->arguments[batch->call->count - 1]);
    u32 width = result->type->width;
    if (a.width == sizeof(u128) && b.width == sizeof(u128) && width == sizeof(u128)) {
        a.width = sizeof(u128);
        b.width = sizeof(u128);
        wide_each_row(operation, batch, a, b, result->data, sizeof(u128));
    } else {
        wide_each_row(operation, batch, a, b, result->data, width);
    }
    return result;
}

/* Defines the kernel run_NAME, around the body of the WideOperation NAME that follows. */
#define WIDE_OPERATION(name)                            \
    INLINE u256 name(u256 a, u256 b, bool is_signed);   \
    static const Vector *run_##name(const Batch *batch) \
    {                                                   \
        return map_wide(batch, name);                   \
    }                                                   \
    INLINE u256 name(u256 a, u256 b, bool is_signed)

/* For bind(): makes one of those the kernel of a call with one or two arguments. */
static inline void call_use_wide(Context *context, Call *call, Kernel *kernel, bool is_signed)
{
    call->kernel = kernel;
    call->data = arena_copy(context->shared, &is_signed, sizeof is_signed);
    call->takes_constants = true;
    call->costly = true;
}
