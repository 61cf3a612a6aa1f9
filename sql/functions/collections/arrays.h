/* What the functions of arrays and maps share. Most of them choose positions among the elements and gather once, so
 * they work for every element type and keep dictionaries. */
#pragma once

#include "sql/functions/arguments.h"
#include "sql/functions/loops.h"

/* As a position: the type's default instead of an element. */
#define NO_ELEMENT UINT32_MAX

/* For bind(): expects an array, and returns its element type, from which LowCardinality is dropped. */
const Type *call_take_array(Context *context, Call *call, u32 index);
/* The same for a map, whose element is a pair. */
const Type *call_take_map(Context *context, Call *call, u32 index);
/* Converts every argument, each an array, to one type, and returns that. */
const Type *call_unify_arrays(Context *context, Call *call);
/* An integer, converted as by call_take_i64(). */
void call_take_integer(Context *context, Call *call, u32 index);
const Type *type_without_low_cardinality(Context *context, const Type *type);

/* The type in which such values are added up. NULL if they cannot be. */
const Type *type_of_sum(Context *context, const Type *type);

/* For Function.lambda_parameters: an element of each argument, or the last argument's key and value. */
Types element_parameters(Context *context, const Expr *const *arguments, u32 count);
Types pair_parameters(Context *context, const Expr *const *arguments, u32 count);

/* For the bind() of a function whose lambda is optional: takes its arrays, or its map if it has pair_parameters, from
 * argument `first` on. Returns the type of the lambda's results, or else of the one array's elements. */
const Type *call_take_mapped(Context *context, Call *call, u32 first);
/* Has those values converted. */
void call_cast_mapped(Context *context, Call *call, const Type *type);
/* Gives a call a lambda of its own making. The first `arrays` arguments supply the parameters. The body reads them,
 * and any other argument, through call_operand(). */
void call_use_lambda(Context *context, Call *call, u32 arrays, const Expr *body);
const Expr *call_operand(Context *context, const Call *call, u32 arrays, u32 index);

/* Arrays whose spans lie end to end from 0, and cover all of `elements`. */
typedef struct {
    const Span *spans;
    u32 rows;
    const Vector *elements;
    const Vector *values; /* the lambda's result for each element, or else the elements */
} Packed;

/* Copies nothing if the arrays lie that way already. */
Packed arrays_pack(Arena *arena, const Vector *arrays);
/* Fails unless both have the same size in each row. */
void arrays_require_same_sizes(const Batch *batch, const Span *a, const Span *b);
/* Packs argument `first` and runs the call's lambda, if it has one, over that and the arrays after it. */
Packed arrays_map(const Batch *batch, u32 first);
/* `inner` is the packed elements of `outer`. Gives each outer row all the elements beneath it. */
Packed packed_merge(Arena *arena, Packed outer, Packed inner);
/* The row of each element. */
const u32 *packed_rows(Arena *arena, Packed packed);
/* The positions of each row's values in sorted order, with NaN and NULL last. */
const u32 *packed_order(Arena *arena, Packed packed, bool descending);
/* The call's result: the elements whose byte in `mask` is 1. */
const Vector *packed_filter(const Batch *batch, Packed packed, const u8 *mask);
/* Runs a kernel that returns flat numbers on few enough rows at a time to bound the elements of argument 0. */
const Vector *run_in_pieces(const Batch *batch, Kernel *kernel);

/* Fails with TOO_LARGE_ARRAY_SIZE if one block may not hold so many. */
u32 checked_element_count(u64 count);
/* Gives spans that have only sizes their starts, end to end. Returns the total. */
u32 spans_lay_out(Span *spans, u32 rows);
/* vector_gather(), where a position may be NO_ELEMENT. Overwrites `positions`. */
const Vector *elements_pick(Arena *arena, const Type *type, const Vector *elements, u32 *positions, u32 count);
const Vector *arrays_over(Arena *arena, const Type *type, const Span *spans, u32 rows, const Vector *elements);
const Vector *tuples_over(Arena *arena, const Type *type, const Vector *const *fields, u32 rows);

static inline const Vector *batch_arrays(const Batch *batch, const Span *spans, const Vector *elements)
{
    return arrays_over(batch->arena, batch->call->result, spans, batch->rows, elements);
}

static inline const Vector *batch_values(const Batch *batch, const void *values)
{
    return vector_over(batch->arena, batch->call->result, values, NULL, batch->rows);
}

static inline const Vector *elements_under(const Vector *arrays)
{
    return (arrays->entries ? arrays->entries : arrays)->children[0];
}

/* Field 0 is the keys, and 1 the values. */
static inline const Vector *pairs_field(Arena *arena, const Vector *pairs, u32 field)
{
    return vector_flatten(arena, pairs)->children[field];
}

static inline u32 span_end(Span span)
{
    return span.start + span.size;
}

/* Kernels that several families use. These return the lambda's results, and the elements for which it holds. */
const Vector *run_array_map(const Batch *batch);
const Vector *run_array_filter(const Batch *batch);
/* Whether it holds for any, for how many, and the first such position from 1. */
const Vector *run_array_exists(const Batch *batch);
const Vector *run_array_count(const Batch *batch);
const Vector *run_array_first_index(const Batch *batch);
/* The first element for which it holds; of a map, the value. */
const Vector *run_array_first(const Batch *batch);
/* Joins flat arrays of one type, row by row. */
const Vector *arrays_join(Arena *arena, const Vector *const *arrays, u32 count);
