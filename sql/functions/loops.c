#include "sql/functions/loops.h"

#include "sql/functions/arguments.h"
#include "sql/functions/number.h"

INLINE i32 float_to_i32(f64 value)
{
    return (i32)(value > -0x1p31 && value < 0x1p31 ? value : -0x1p31);
}

INLINE i64 float_to_i64(f64 value)
{
    return (i64)(value > -0x1p63 && value < 0x1p63 ? value : -0x1p63);
}

INLINE u64 float_to_u64(f64 value)
{
    return value >= 0x1p63 && value < 0x1p64 ? (u64)value : (u64)float_to_i64(value);
}

/* As a cast, but in steps that AVX2 has: each half goes into the mantissa of a float, and the sum rounds once. */
INLINE f64 word_to_f64(u64 word, bool is_signed)
{
    u64 high_bits = (word >> 32 ^ (u64)is_signed << 31) | load_u64(&(f64){ 0x1p84 });
    u64 low_bits = (word & UINT32_MAX) | load_u64(&(f64){ 0x1p52 });
    f64 high;
    f64 low;
    memcpy(&high, &high_bits, sizeof high);
    memcpy(&low, &low_bits, sizeof low);
    return high - (0x1p84 + 0x1p52 + (is_signed ? 0x1p63 : 0)) + low;
}

#define TEMPLATE "sql/functions/loops.inc"
#include "runtime/column/each_number.h"

bool layouts_alike(Layout a, Layout b)
{
    return a == b || (layout_is_native_integer(a) && layout_is_native_integer(b) &&
                      type_of_layout(a)->width == type_of_layout(b)->width);
}

void numbers_convert(void *out, Layout to, const void *in, Layout from, size_t rows)
{
    static void (*const loops[])(void *, Layout, const void *, size_t) = PER_NUMBER(convert);
    ENSURE(from < NATIVE_LAYOUTS && to < NATIVE_LAYOUTS);
    loops[from](out, to, in, rows);
}

void integers_range(const void *values, Layout layout, size_t rows, i128 *least, i128 *greatest)
{
    static void (*const loops[])(const void *, size_t, i128 *, i128 *) = PER_INTEGER(range);
    ENSURE(layout_is_native_integer(layout));
    loops[layout](values, rows, least, greatest);
}

void tiles_start(Tiles *tiles, const Vector *vector, Layout layout)
{
    tiles->data = operand_of(vector).data;
    tiles->from = vector->type->layout;
    tiles->to = layout;
    tiles->width = vector->type->width;
    tiles->constant = vector->form == VECTOR_CONSTANT;
    if (!tiles->constant)
        return;
    size_t width = type_of_layout(layout)->width;
    size_t total = width * MIN(vector->rows, TILE_ROWS);
    numbers_convert(tiles->tile, layout, tiles->data, tiles->from, 1);
    for (size_t filled = width; filled < total; filled *= 2)
        memcpy(tiles->tile + filled, tiles->tile, MIN(filled, total - filled));
}

const void *tiles_read(Tiles *tiles, u32 start, u32 rows)
{
    if (tiles->constant)
        return tiles->tile;
    const u8 *values = tiles->data + (size_t)start * tiles->width;
    if (layouts_alike(tiles->from, tiles->to))
        return values;
    numbers_convert(tiles->tile, tiles->to, values, tiles->from, rows);
    return tiles->tile;
}

static const Vector *run_loop(const Batch *batch)
{
    const LoopPlan *plan = batch->call->data;
    bool binary = batch->call->count > 1;
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    bool direct = layouts_alike(plan->writes, result->type->layout);
    Tiles a;
    Tiles b;
    _Alignas(32) u64 written[TILE_ROWS];
    tiles_start(&a, batch->arguments[plan->swapped], plan->reads);
    if (binary)
        tiles_start(&b, batch->arguments[!plan->swapped], plan->mixed ? plan->second_reads : plan->reads);
    for (u32 start = 0; start < batch->rows; start += TILE_ROWS) {
        u32 rows = MIN(batch->rows - start, TILE_ROWS);
        void *out = (u8 *)result->data + (size_t)start * result->type->width;
        plan->loop(direct ? out : written, tiles_read(&a, start, rows), binary ? tiles_read(&b, start, rows) : NULL,
                   rows, plan->parameter);
        if (!direct)
            numbers_convert(out, result->type->layout, written, plan->writes, rows);
    }
    return result;
}

void call_use_loop(Context *context, Call *call, LoopPlan plan)
{
    /* The tiles widen an operand anyway, and more cheaply than a cast of the whole block. */
    for (u32 i = 0; i < call->count; i++)
        call_set_argument(context, call, i, expr_before_widening(call->arguments[i]));
    call->kernel = run_loop;
    call->data = arena_copy(context->shared, &plan, sizeof plan);
    call->takes_constants = true;
}
