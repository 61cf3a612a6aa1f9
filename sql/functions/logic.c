/* Three-valued logic, and tests for NULL. */
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/functions/loops.h"
#include "sql/functions/numeric/variant.h"
#include "sql/functions/open/open.h"

/* Notes the rows that an argument decides, which are its false ones for `and` and its true ones for `or`. */
KERNEL void note_deciding(u8 *restrict decided, u8 *restrict unknown, const u8 *values, const u8 *nulls, size_t rows,
                          u8 deciding)
{
    for (size_t i = 0; !nulls && i < rows; i++)
        decided[i] |= (values[i] != 0) == deciding;
    for (size_t i = 0; nulls && i < rows; i++) {
        decided[i] |= ((values[i] != 0) == deciding) & (nulls[i] ^ 1);
        unknown[i] |= nulls[i];
    }
}

KERNEL void finish_deciding(u8 *restrict decided, u8 *restrict unknown, size_t rows, u8 deciding)
{
    for (size_t i = 0; unknown && i < rows; i++)
        unknown[i] &= decided[i] ^ 1;
    for (size_t i = 0; !deciding && i < rows; i++)
        decided[i] ^= 1;
}

static const Vector *run_junction(const Batch *batch)
{
    u8 deciding = batch->call->function->laziness == LAZY_OR;
    u8 *decided = ARENA_ZEROED(batch->arena, u8, batch->rows);
    u8 *unknown = NULL;
    for (u32 i = 0; i < batch->call->count; i++) {
        const Vector *argument = batch->arguments[i];
        if (argument->nulls && !unknown)
            unknown = ARENA_ZEROED(batch->arena, u8, batch->rows);
        note_deciding(decided, unknown, argument->data, argument->nulls, batch->rows, deciding);
    }
    finish_deciding(decided, unknown, batch->rows, deciding);
    return vector_over(batch->arena, batch->call->result, decided, unknown, batch->rows);
}

static const Vector *run_xor(const Batch *batch)
{
    size_t rows = batch->rows;
    u8 *restrict odd = ARENA_ZEROED(batch->arena, u8, rows);
    for (u32 i = 0; i < batch->call->count; i++) {
        const u8 *values = batch->arguments[i]->data;
        for (size_t row = 0; row < rows; row++)
            odd[row] ^= values[row] != 0;
    }
    return vector_over(batch->arena, batch->call->result, odd, NULL, rows);
}

LOOP(is_zero)
{
    for (size_t i = 0; i < rows; i++)
        ((u8 *)out)[i] = ((const u8 *)a)[i] == 0;
}

static const Vector *zeros_of(const Batch *batch, const u8 *bytes)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    is_zero(result->data, bytes, NULL, batch->rows, NULL);
    return result;
}

static const Vector *run_not(const Batch *batch)
{
    return zeros_of(batch, batch->arguments[0]->data);
}

static void bind_logic(Context *context, Call *call)
{
    bool any_bool = false;
    bool nullable = false;
    for (u32 i = 0; i < call->count; i++) {
        any_bool = any_bool || call->types[i]->id == TYPE_BOOL;
        nullable = nullable || call->types[i]->nullable;
        call_take_condition(context, call, i);
    }
    call->result = type_with_flags(context->shared, type_of(any_bool ? TYPE_BOOL : TYPE_UINT8), nullable, false);
}

static const Vector *run_null_test(const Batch *batch)
{
    bool wants_null = *(const bool *)batch->call->data;
    const u8 *nulls = batch->arguments[0]->nulls;
    if (!nulls)
        return vector_repeat(batch->arena, vector_of_integer(batch->arena, batch->call->result, !wants_null), 0,
                             batch->rows);
    return wants_null ? vector_over(batch->arena, batch->call->result, nulls, NULL, batch->rows)
                      : zeros_of(batch, nulls);
}

static void bind_null_test(Context *context, Call *call)
{
    call->result = type_of(TYPE_UINT8);
    if (call->types[0]->id == TYPE_VARIANT)
        call->replacement =
            EXPR_CALL_OF(context, *(const bool *)call->data ? "equals" : "notEquals",
                         expr_variant_tag(context, call->arguments[0]), expr_integer(context, call->result, 0));
    else if (call->types[0]->id == TYPE_DYNAMIC)
        call->replacement = EXPR_CALL_OF(context, "equals", expr_dynamic_is_null(context, call->arguments[0]),
                                         expr_integer(context, call->result, *(const bool *)call->data));
    else if (!call->types[0]->nullable)
        call->replacement = expr_integer(context, call->result, !*(const bool *)call->data);
}

static void bind_not_distinct(Context *context, Call *call)
{
    const Expr *a = call->arguments[0];
    const Expr *b = call->arguments[1];
    const Expr *both_null =
        EXPR_CALL_OF(context, "and", EXPR_CALL_OF(context, "isNull", a), EXPR_CALL_OF(context, "isNull", b));
    call->replacement = EXPR_CALL_OF(context, "ifNull", EXPR_CALL_OF(context, "equals", a, b), both_null);
}

// clang-format off
const Function logic_functions[] = {
    { "and", 2, ANY_COUNT, bind_logic, run_junction, .takes_nulls = true, .drops_low_cardinality = true,
      .laziness = LAZY_AND,
      .doc = "False if any argument is, else NULL if any is, else true.", .example = { "NULL AND 0", "0" } },
    { "or", 2, ANY_COUNT, bind_logic, run_junction, .takes_nulls = true, .drops_low_cardinality = true,
      .laziness = LAZY_OR,
      .doc = "True if any argument is, else NULL if any is, else false.", .example = { "NULL OR 2", "1" } },
    { "xor", 2, ANY_COUNT, bind_logic, run_xor,
      .doc = "Whether an odd number of the arguments are true.", .example = { "xor(1, 2, 3)", "1" } },
    { "not", 1, 1, bind_logic, run_not, .any_case = true,
      .doc = "Whether the argument is zero.", .example = { "NOT 5", "0" } },
    { "isNull", 1, 1, bind_null_test, run_null_test, &(const bool){ true }, .any_case = true, .takes_nulls = true,
      .drops_low_cardinality = true,
      .doc = "Whether the argument is NULL.", .example = { "NULL IS NULL", "1" } },
    { "isNotNull", 1, 1, bind_null_test, run_null_test, &(const bool){ false }, .takes_nulls = true,
      .drops_low_cardinality = true,
      .doc = "Whether the argument has a value.", .example = { "0 IS NOT NULL", "1" } },
    { "isNotDistinctFrom", 2, 2, bind_not_distinct, .takes_nulls = true,
      .doc = "Whether two values are equal or both NULL.", .example = { "isNotDistinctFrom(NULL, NULL)", "1" } },
    { "isDistinctFrom", 2, 2, bind_negation, .data = "isNotDistinctFrom", .takes_nulls = true,
      .doc = "Whether two values differ, counting NULL as a value.", .example = { "isDistinctFrom(1, NULL)", "1" } },
    { 0 },
};
// clang-format on
