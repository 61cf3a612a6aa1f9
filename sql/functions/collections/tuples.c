/* Tuples. Most functions become an expression for each field, so they cost nothing of their own. */
#include "sql/functions/collections/tuples.h"
#include "sql/functions/collections/arrays.h"
#include "sql/functions/collections/qbits.h"
#include "sql/functions/families.h"

static const Vector *run_tuple(const Batch *batch)
{
    return tuples_over(batch->arena, batch->call->result, batch->arguments, batch->rows);
}

static void bind_tuple(Context *context, Call *call)
{
    const Type **types = exprs_types(context->arena, (Exprs){ call->arguments, call->count });
    call->result = type_tuple(context->shared, types, NULL, call->count);
    call->takes_constants = true;
}

static const Vector *field_of(Arena *arena, const Vector *vector, const Type *type, u32 field)
{
    if (vector->type->id == TYPE_TUPLE)
        return vector_field(arena, vector, field);
    vector = vector_flatten(arena, vector);
    return arrays_over(arena, type, vector->data, vector->rows,
                       field_of(arena, vector->children[0], type->children[0], field));
}

static const Vector *run_element(const Batch *batch)
{
    return field_of(batch->arena, batch->arguments[0], batch->call->result, *(const u32 *)batch->call->data);
}

/* The count of fields if there is no such field. */
static u32 find_field(Context *context, const Call *call, const Type *tuple)
{
    if (!type_is_string(call->types[1])) {
        i64 position = call_constant_integer(context, call, 1);
        position += position < 0 ? tuple->child_count + 1 : 0;
        return position >= 1 && position <= tuple->child_count ? position - 1 : tuple->child_count;
    }
    Str name = call_constant_str(context, call, 1);
    u32 field = 0;
    while (field < tuple->child_count && !(tuple->child_names && str_equal(tuple->child_names[field], name)))
        field++;
    return field;
}

static void bind_element(Context *context, Call *call)
{
    const Type *tuple = call->types[0];
    if (tuple->id == TYPE_QBIT) {
        bind_bit_plane(context, call);
        return;
    }
    u32 depth = 0;
    for (; tuple->id == TYPE_ARRAY; depth++)
        tuple = tuple->children[0];
    call_expect(context, call, 0, tuple->id == TYPE_TUPLE, "a tuple or an array of tuples");
    u32 field = find_field(context, call, tuple);
    if (field == tuple->child_count && call->count < 3)
        fail(type_is_string(call->types[1]) ? BAD_ARGUMENTS : ARGUMENT_OUT_OF_BOUND, "%s has no such field",
             type_name(context->arena, tuple));
    if (field == tuple->child_count) {
        call->replacement = call->arguments[2];
    } else if (expr_is_call(call->arguments[0], "tuple")) {
        call->replacement = call->arguments[0]->call->arguments[field];
    } else {
        call->result = type_of_field(context->shared, tuple, field);
        for (u32 i = 0; i < depth; i++)
            call->result = type_array(context->shared, call->result);
        call->data = arena_copy(context->shared, &field, sizeof field);
        call->count = 1;
    }
}

static const Type *take_tuple(Context *context, const Call *call, u32 index)
{
    call_expect(context, call, index, call->types[index]->id == TYPE_TUPLE, "a tuple");
    return call->types[index];
}

static const Expr *tuple_of(Context *context, Exprs fields)
{
    return expr_call(context, STR("tuple"), fields.items, fields.count);
}

static void bind_concat(Context *context, Call *call)
{
    Exprs fields = { 0 };
    for (u32 i = 0; i < call->count; i++) {
        for (u32 field = 0; field < take_tuple(context, call, i)->child_count; field++)
            LIST_ADD(context->arena, &fields, expr_field(context, call->arguments[i], field));
    }
    call->replacement = tuple_of(context, fields);
}

static const Expr *name_of(Context *context, const Type *tuple, u32 field)
{
    return expr_string(context,
                       tuple->child_names ? tuple->child_names[field] : str_format(context->arena, "%u", field + 1));
}

static void bind_names(Context *context, Call *call)
{
    const Type *tuple = take_tuple(context, call, 0);
    Exprs names = { 0 };
    for (u32 field = 0; field < tuple->child_count; field++)
        LIST_ADD(context->arena, &names, name_of(context, tuple, field));
    call->replacement = expr_cast(context, expr_call(context, STR("array"), names.items, names.count),
                                  type_array(context->shared, type_of(TYPE_STRING)), CAST_SQL);
}

static void bind_name_value_pairs(Context *context, Call *call)
{
    const Type *tuple = take_tuple(context, call, 0);
    call_expect(context, call, 0, tuple->child_count > 0, "a tuple with fields");
    Exprs pairs = { 0 };
    for (u32 field = 0; field < tuple->child_count; field++) {
        call_expect(context, call, 0, type_equal(tuple->children[field], tuple->children[0]),
                    "a tuple whose fields have one type");
        const Expr *value = expr_field(context, call->arguments[0], field);
        LIST_ADD(context->arena, &pairs, EXPR_CALL_OF(context, "tuple", name_of(context, tuple, field), value));
    }
    call->replacement = expr_call(context, STR("array"), pairs.items, pairs.count);
}

typedef LIST(Str) Paths;

/* Adds the fields beneath `value`, looking through named tuples and arrays of them. */
static void add_leaves(Context *context, const Expr *value, Str path, Paths *names, Exprs *leaves)
{
    const Type *type = value->type;
    while (type->id == TYPE_ARRAY)
        type = type->children[0];
    if (type->id != TYPE_TUPLE || !type->child_names) {
        LIST_ADD(context->arena, names, path);
        LIST_ADD(context->arena, leaves, value);
        return;
    }
    for (u32 i = 0; i < type->child_count; i++) {
        Str name = type->child_names[i];
        if (path.size)
            name = str_format(context->arena, "%.*s.%.*s", STR_ARG(path), STR_ARG(name));
        add_leaves(context, expr_field(context, value, i), name, names, leaves);
    }
}

static void bind_flatten(Context *context, Call *call)
{
    call_expect(context, call, 0, take_tuple(context, call, 0)->child_names != NULL, "a named tuple");
    Paths names = { 0 };
    Exprs leaves = { 0 };
    add_leaves(context, call->arguments[0], STR(""), &names, &leaves);
    const Type *type = type_tuple(context->shared, exprs_types(context->arena, leaves), names.items, names.count);
    call->replacement = expr_cast(context, tuple_of(context, leaves), type, CAST_SQL);
}

Exprs call_each_field(Context *context, const Call *call, const char *function)
{
    u32 count = call->types[call->types[0]->id != TYPE_TUPLE]->child_count;
    Exprs fields = { 0 };
    for (u32 field = 0; field < count; field++) {
        const Expr *operands[2];
        for (u32 i = 0; i < call->count; i++) {
            bool is_tuple = call->types[i]->id == TYPE_TUPLE;
            if (is_tuple && call->types[i]->child_count != count)
                call_refuse_pair(context, call);
            operands[i] = is_tuple ? expr_field(context, call->arguments[i], field) : call->arguments[i];
        }
        LIST_ADD(context->arena, &fields, expr_call(context, str_of(function), operands, call->count));
    }
    return fields;
}

const Expr *exprs_combine(Context *context, const char *function, Exprs exprs)
{
    if (exprs.count == 0)
        return expr_integer(context, type_of(TYPE_UINT8), 0);
    const Expr *result = exprs.items[0];
    for (u32 i = 1; i < exprs.count; i++)
        result = EXPR_CALL_OF(context, function, result, exprs.items[i]);
    return result;
}

static void bind_fieldwise(Context *context, Call *call)
{
    for (u32 i = 0; i < call->count; i++)
        take_tuple(context, call, i);
    call->replacement = tuple_of(context, call_each_field(context, call, call->data));
}

static void bind_by_number(Context *context, Call *call)
{
    Exprs fields = { 0 };
    for (u32 field = 0; field < take_tuple(context, call, 0)->child_count; field++) {
        const Expr *value = expr_field(context, call->arguments[0], field);
        LIST_ADD(context->arena, &fields, EXPR_CALL_OF(context, call->data, value, call->arguments[1]));
    }
    call->replacement = tuple_of(context, fields);
}

static void bind_hamming_distance(Context *context, Call *call)
{
    take_tuple(context, call, 0);
    take_tuple(context, call, 1);
    call->replacement = exprs_combine(context, "plus", call_each_field(context, call, "notEquals"));
}

#define FIELDWISE(name, operator, verb, result)                                                 \
    name, 2, 2, bind_fieldwise, .data = (operator), .doc = verb " two tuples, field by field.", \
                                .example = { name "((7, 8), (2, 4))", result }
#define BY_NUMBER(name, operator, verb, result)                                                        \
    name, 2, 2, bind_by_number, .data = (operator), .doc = verb " each field of a tuple by a number.", \
                                .example = { name "((7, 8), 2)", result }

// clang-format off
const Function tuple_functions[] = {
    { "tuple", 0, ANY_COUNT, bind_tuple, run_tuple, .takes_nulls = true,
      .doc = "A tuple of its arguments.", .example = { "tuple(1, 'a')", "(1,'a')" } },
    { "tupleElement", 2, 3, bind_element, run_element, .takes_nulls = true, .drops_low_cardinality = true,
      .doc = "A tuple's field, by its name or its position from 1; or the third argument if there is none.",
      .example = { "tupleElement((1, 'a'), 2)", "a" } },
    { "tupleConcat", 1, ANY_COUNT, bind_concat,
      .doc = "Joins tuples.", .example = { "tupleConcat((1, 2), tuple(3))", "(1,2,3)" } },
    { "tupleNames", 1, 1, bind_names,
      .doc = "The names of a tuple's fields, or their positions.", .example = { "tupleNames((7, 8))", "['1','2']" } },
    { "tupleToNameValuePairs", 1, 1, bind_name_value_pairs, .takes_nulls = true,
      .doc = "Each field's name and value.", .example = { "tupleToNameValuePairs(tuple(7))", "[('1',7)]" } },
    { "flattenTuple", 1, 1, bind_flatten,
      .doc = "A named tuple with the fields of those inside it, named by their paths.",
      .example = { "flattenTuple(CAST((1, (2, 3)) AS Tuple(a UInt8, b Tuple(c UInt8, d UInt8))))", "(1,2,3)" } },
    { "tupleHammingDistance", 2, 2, bind_hamming_distance,
      .doc = "In how many fields two tuples differ.", .example = { "tupleHammingDistance((1, 2), (1, 3))", "1" } },
    { "tupleNegate", 1, 1, bind_fieldwise, .data = "negate",
      .doc = "Changes the sign of each field.", .example = { "tupleNegate((1, -2))", "(-1,2)" } },
    { FIELDWISE("tuplePlus", "plus", "Adds", "(9,12)"), .aliases = "vectorSum" },
    { FIELDWISE("tupleMinus", "minus", "Subtracts", "(5,4)"), .aliases = "vectorDifference" },
    { FIELDWISE("tupleMultiply", "multiply", "Multiplies", "(14,32)") },
    { FIELDWISE("tupleDivide", "divide", "Divides", "(3.5,2)") },
    { FIELDWISE("tupleModulo", "modulo", "Takes remainders of", "(1,0)") },
    { FIELDWISE("tupleIntDiv", "intDiv", "Applies intDiv to", "(3,2)") },
    { FIELDWISE("tupleIntDivOrZero", "intDivOrZero", "Applies intDivOrZero to", "(3,2)") },
    { BY_NUMBER("tupleMultiplyByNumber", "multiply", "Multiplies", "(14,16)") },
    { BY_NUMBER("tupleDivideByNumber", "divide", "Divides", "(3.5,4)") },
    { BY_NUMBER("tupleModuloByNumber", "modulo", "The remainder of", "(1,0)") },
    { BY_NUMBER("tuplePositiveModuloByNumber", "positiveModulo", "The positive remainder of", "(1,0)") },
    { BY_NUMBER("tupleIntDivByNumber", "intDiv", "The intDiv of", "(3,4)") },
    { BY_NUMBER("tupleIntDivOrZeroByNumber", "intDivOrZero", "The intDivOrZero of", "(3,4)") },
    { 0 },
};
// clang-format on
