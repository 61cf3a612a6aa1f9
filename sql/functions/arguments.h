/* What a function's bind() uses to check and read its arguments. Each check fails with ClickHouse's code. */
#pragma once

#include "sql/functions/cast.h"
#include "sql/functions/function.h"

/* `wanted` ends the sentence "Argument 1 of f must be ...". */
_Noreturn void call_refuse(Context *context, const Call *call, u32 index, const char *wanted);
/* For operators: refuses the types of the first two arguments together. */
_Noreturn void call_refuse_pair(Context *context, const Call *call);

static inline void call_expect(Context *context, const Call *call, u32 index, bool suits, const char *wanted)
{
    if (!suits)
        call_refuse(context, call, index, wanted);
}

/* A String or FixedString. An Enum is converted to its names. */
void call_take_string(Context *context, Call *call, u32 index);
/* The same for every argument. */
void call_take_strings(Context *context, Call *call);
/* A number of at most 64 bits, converted to Int64; larger values become the largest Int64. */
void call_take_i64(Context *context, Call *call, u32 index);
/* Any number or Decimal. Those that are not native are converted to Float64. */
void call_take_real(Context *context, Call *call, u32 index);
/* A native number or NULL, converted to a byte that is nonzero for true. */
void call_take_condition(Context *context, Call *call, u32 index);

const Vector *call_require_constant(Context *context, const Call *call, u32 index);
/* Values above the largest Int64 become that. */
i64 call_constant_integer(Context *context, const Call *call, u32 index);
/* In the region, followed by a zero byte. */
Str call_constant_str(Context *context, const Call *call, u32 index);

/* Puts another expression in an argument's place. It must be NULL where the argument is. */
void call_set_argument(Context *context, Call *call, u32 index, const Expr *expr);
/* `type` with the Nullable and LowCardinality of `like`. */
const Type *type_with_flags_of(Context *context, const Type *type, const Type *like);

/* CAST to `type` with the flags that the expression has. */
const Expr *expr_cast_values(Context *context, const Expr *expr, const Type *type);

const Expr *expr_integer(Context *context, const Type *type, u64 value);
const Expr *expr_string(Context *context, Str value);
/* A tuple's field, counting from 0. */
const Expr *expr_field(Context *context, const Expr *tuple, u32 field);
/* `value`, but NULL in the rows where `source` is. Just `value` if either of them cannot be NULL. */
const Expr *expr_null_where(Context *context, const Expr *source, const Expr *value);
/* NULL if the type is Nullable. */
const Expr *expr_default(Context *context, const Type *type);

/* A bind() that stands for not(f(arguments)), where the function's `data` is the name of f. */
void bind_negation(Context *context, Call *call);
