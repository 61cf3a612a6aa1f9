#include "storage/encoding/bounds.h"

#include "runtime/column/compare.h"
#include "runtime/column/selection.h"

#define TEMPLATE "storage/encoding/bounds.inc"
#include "runtime/column/each_number.h"

#define LONGEST_BOUND 64

static const Vector *number_bounds(Arena *arena, const Vector *flat)
{
    static void (*const kernels[])(void *, const void *, size_t) = PER_NUMBER(extremes);
    Vector *bounds = vector_new(arena, flat->type, 2);
    kernels[flat->type->layout](bounds->data, flat->data, flat->rows);
    bool has_nan = type_is_float(flat->type) && isunordered(vector_f64(bounds, 0), vector_f64(bounds, 1));
    return has_nan ? NULL : bounds;
}

INLINE bool comes_before(const Vector *flat, u32 a, u32 b)
{
    const Str *strings = flat->data;
    return (flat->type->layout == LAYOUT_STRING ? strings_compare(strings[a], strings[b])
                                                : value_compare(flat, a, flat, b, false)) < 0;
}

/* A prefix is below its string, and a prefix with its last byte raised is above it. False if no byte can be raised. */
static bool cut_strings(Arena *arena, Str *bounds)
{
    bounds[0].size = MIN(bounds[0].size, LONGEST_BOUND);
    if (bounds[1].size <= LONGEST_BOUND)
        return true;
    size_t size = LONGEST_BOUND;
    u8 *upper = arena_copy(arena, bounds[1].data, size);
    while (size && upper[size - 1] == UINT8_MAX)
        size--;
    if (size)
        upper[size - 1]++;
    bounds[1] = (Str){ (char *)upper, size };
    return size > 0;
}

const Vector *bounds_of(Arena *arena, const Vector *flat)
{
    const Type *type = flat->type;
    u32 first = 0;
    while (first < flat->rows && vector_is_null(flat, first))
        first++;
    if (first == flat->rows || type->layout > LAYOUT_STRING || type_is_open(type))
        return NULL;
    if (type->layout < NATIVE_LAYOUTS)
        return number_bounds(arena, flat);
    if (type->id == TYPE_FIXED_STRING && type->length > LONGEST_BOUND)
        return NULL;
    u32 extremes[2] = { first, first };
    for (u32 row = first + 1; row < flat->rows; row++) {
        if (type->layout == LAYOUT_STRING)
            strings_prefetch(flat->data, row, flat->rows);
        if (flat->nulls && flat->nulls[row])
            continue;
        if (comes_before(flat, row, extremes[0]))
            extremes[0] = row;
        else if (comes_before(flat, extremes[1], row))
            extremes[1] = row;
    }
    Vector *bounds = vector_new(arena, type, 2);
    gather_values(bounds->data, flat->data, type->width, extremes, 2);
    return type->layout != LAYOUT_STRING || cut_strings(arena, bounds->data) ? bounds : NULL;
}
