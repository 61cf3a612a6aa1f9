#include "sql/functions/collections/qbits.h"

#include "runtime/column/bit_planes.h"
#include "sql/functions/collections/arrays.h"

static const Vector *run_bit_plane(const Batch *batch)
{
    size_t size = batch->call->result->length;
    u8 *bytes = arena_array(batch->arena, batch->rows, size);
    bit_planes_write(batch->arena, bytes, batch->call->types[0], batch->arguments[0], *(const u32 *)batch->call->data,
                     1);
    Str *planes = ARENA_ARRAY(batch->arena, Str, batch->rows);
    for (u32 row = 0; row < batch->rows; row++)
        planes[row] = (Str){ (const char *)bytes + row * size, size };
    return batch_values(batch, planes);
}

void bind_bit_plane(Context *context, Call *call)
{
    const Type *qbit = call->types[0];
    i64 number = call_constant_integer(context, call, 1);
    if (number < 1 || number > bit_plane_count(qbit)) {
        if (call->count < 3)
            fail(ARGUMENT_OUT_OF_BOUND, "%s has the planes 1 to %u", type_name(context->arena, qbit),
                 bit_plane_count(qbit));
        call->replacement = call->arguments[2];
        return;
    }
    u32 plane = number - 1;
    call->result = type_fixed_string(context->shared, bit_plane_bytes(qbit));
    call->kernel = run_bit_plane;
    call->data = arena_copy(context->shared, &plane, sizeof plane);
    call->count = 1;
}

/* Masks of an element's bits. */
typedef struct {
    u64 kept;
    u64 middle;   /* moves the kept bits to the middle of the values that share them */
    u64 exponent; /* unless it is 0, zeros and infinities stay where they are */
} Coarseness;

static Coarseness coarseness_of(const Type *element, u32 bits)
{
    u32 width = 8 * element->width;
    u32 exponent_bits = element->id == TYPE_FLOAT64 ? 11 : 8;
    u64 middle = (u64)1 << (width - 1 - bits);
    u64 kept = -(2 * middle);
    if (element->id == TYPE_INT8 || bits == 1)
        return (Coarseness){ kept, middle };
    /* The middle of a range of exponents would be far from most of its values. */
    if (bits <= exponent_bits)
        return (Coarseness){ kept };
    return (Coarseness){ kept, middle, (((u64)1 << exponent_bits) - 1) << (width - 1 - exponent_bits) };
}

#define TEMPLATE "sql/functions/collections/qbits.inc"
#define INTEGERS_ONLY
#include "runtime/column/each_number.h"

static const Vector *run_coarse_elements(const Batch *batch)
{
    const Type *element = batch->call->result->children[0];
    Coarseness coarseness = coarseness_of(element, vector_integer(call_constant(batch->call, 1), 0));
    Packed packed = arrays_pack(batch->arena, batch->arguments[0]);
    const Vector *fine = vector_flatten(batch->arena, packed.elements);
    Vector *coarse = vector_new(batch->arena, element, fine->rows);
    static void (*const loops[])(void *, const void *, size_t, Coarseness) = PER_INTEGER(coarsen);
    loops[type_integer(false, element->width)->layout](coarse->data, fine->data, fine->rows, coarseness);
    return batch_arrays(batch, packed.spans, coarse);
}

static void bind_coarse_elements(Context *context, Call *call)
{
    call->result = type_array(context->shared, call->types[0]->children[0]);
}

const Expr *expr_coarse_elements(Context *context, const Expr *qbits, u32 bits)
{
    static const Function coarse_elements = { "coarseElements", 2, 2, bind_coarse_elements, run_coarse_elements };
    if (bits == bit_plane_count(qbits->type))
        return expr_cast_values(context, qbits, type_array(context->shared, qbits->type->children[0]));
    const Expr *arguments[] = { qbits, expr_integer(context, type_of(TYPE_UINT8), bits) };
    return expr_bind(context, &coarse_elements, arguments, 2);
}
