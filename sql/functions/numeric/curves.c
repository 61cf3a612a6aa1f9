/* Curves that fill space, so that one number stands for a point: geohashes, Morton codes and Hilbert codes. */
#include <float.h>
#include <math.h>

#include "runtime/column/builder.h"
#include "sql/functions/numeric/operands.h"

#define LONGEST_GEOHASH 12
#define GEOHASH_DIGIT_BITS 5
#define GEOHASH_AXIS_BITS 30
#define MOST_CELLS 10000000
#define MOST_DIMENSIONS 8

/* Moves bit i to i * stride, in steps that halve the runs of adjacent bits. */
typedef struct {
    u32 stride;
    u64 masks[7]; /* where the bits lie in runs of 1, 2, 4, ... */
} Spreading;

static Spreading spreading_by(u32 stride)
{
    Spreading spreading = { stride };
    for (u32 level = 0; level < COUNT_OF(spreading.masks); level++) {
        for (u32 bit = 0, run = 1 << level; bit < 64 / stride; bit++)
            spreading.masks[level] |= (u64)1 << (bit / run * run * stride + bit % run);
    }
    return spreading;
}

/* Runs as long as the whole value do not move, whatever the shift. */
INLINE u32 shift_at(const Spreading *spreading, u32 level)
{
    u32 shift = (spreading->stride - 1) << level;
    return spreading->masks[level] == spreading->masks[level + 1] ? 0 : shift;
}

INLINE u64 spread(const Spreading *spreading, u64 value)
{
    value &= spreading->masks[6];
#pragma GCC unroll 5
    for (i32 level = 4; level >= 0; level--)
        value = (value | value << shift_at(spreading, level)) & spreading->masks[level];
    return value;
}

INLINE u64 squeeze(const Spreading *spreading, u64 value)
{
    value &= spreading->masks[0];
#pragma GCC unroll 5
    for (u32 level = 0; level <= 4; level++)
        value = (value | value >> shift_at(spreading, level)) & spreading->masks[level + 1];
    return value;
}

static const char geohash_digits[] = "0123456789bcdefghjkmnpqrstuvwxyz";
/* Of longitude, then latitude. */
static const f64 half_ranges[] = { 180, 90 };

INLINE u32 geohash_length(u64 precision)
{
    return precision == 0 || precision > LONGEST_GEOHASH ? LONGEST_GEOHASH : precision;
}

/* Longitude has the first bit, and so one more of an odd number. */
INLINE u32 axis_bits(u32 length, u32 axis)
{
    return (length * GEOHASH_DIGIT_BITS + !axis) / 2;
}

INLINE f64 cell_degrees(u32 bits, u32 axis)
{
    return 2 * half_ranges[axis] / (f64)((i64)1 << bits);
}

/* The finest cell that holds the coordinate. */
INLINE u64 cell_of(f64 degrees, u32 axis)
{
    const i64 half = (i64)1 << (GEOHASH_AXIS_BITS - 1);
    if (!(fabs(degrees) < half_ranges[axis]))
        return degrees > 0 ? 2 * half - 1 : 0;
    return (i64)floor(degrees / cell_degrees(GEOHASH_AXIS_BITS, axis)) + half;
}

INLINE Str write_geohash(const Spreading *pairs, char *out, u64 east, u64 north, u32 length)
{
    u64 code = spread(pairs, east) << 1 | spread(pairs, north);
    for (u32 i = 0; i < length; i++)
        out[i] = geohash_digits[code >> (LONGEST_GEOHASH - 1 - i) * GEOHASH_DIGIT_BITS & 31];
    return (Str){ out, length };
}

static const Vector *run_geohash_encode(const Batch *batch)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    char *out = arena_array(batch->arena, batch->rows, LONGEST_GEOHASH);
    for (u32 row = 0; row < batch->rows; row++) {
        u32 length = geohash_length(batch->call->count > 2 ? batch_word(batch, 2, row) : 0);
        ((Str *)result->data)[row] = write_geohash(batch->call->data, out, cell_of(batch_double(batch, 0, row), 0),
                                                   cell_of(batch_double(batch, 1, row), 1), length);
        out += length;
    }
    return result;
}

static void use_spreading(Context *context, Call *call, u32 stride)
{
    Spreading spreading = spreading_by(stride);
    call->data = arena_copy(context->shared, &spreading, sizeof spreading);
    call->costly = true;
}

/* Some floats, and perhaps a precision after them. */
static void take_coordinates(Context *context, Call *call, u32 count)
{
    for (u32 i = 0; i < count; i++)
        call_expect(context, call, i, type_is_float(call->types[i]), "a float");
    call_take_doubles(context, call, count);
    if (call->count > count) {
        call_expect_word(context, call, count);
        call_cast_argument(context, call, count, type_of(TYPE_UINT64));
    }
    use_spreading(context, call, 2);
}

static void bind_geohash_encode(Context *context, Call *call)
{
    take_coordinates(context, call, 2);
    call->result = type_of(TYPE_STRING);
}

static Vector *new_tuples(const Batch *batch)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    for (u32 i = 0; i < result->type->child_count; i++)
        result->children[i] = vector_new(batch->arena, result->type->children[i], batch->rows);
    return result;
}

/* As in ClickHouse, a byte that is no digit counts as the last one. */
static const Vector *run_geohash_decode(const Batch *batch)
{
    u8 values[256];
    memset(values, 31, sizeof values);
    for (u32 i = 0; i < 32; i++)
        values[(u8)geohash_digits[i]] = i;
    Vector *result = new_tuples(batch);
    for (u32 row = 0; row < batch->rows; row++) {
        Str text = vector_str(batch->arguments[0], row);
        u32 length = MIN(text.size, LONGEST_GEOHASH);
        u64 code = 0;
        for (u32 i = 0; i < length; i++)
            code |= (u64)values[(u8)text.data[i]] << (LONGEST_GEOHASH - 1 - i) * GEOHASH_DIGIT_BITS;
        for (u32 axis = 0; axis < 2; axis++) {
            f64 corner = (f64)squeeze(batch->call->data, code >> !axis) * cell_degrees(GEOHASH_AXIS_BITS, axis);
            ((f64 *)result->children[axis]->data)[row] =
                corner + cell_degrees(axis_bits(length, axis), axis) / 2 - half_ranges[axis];
        }
    }
    return result;
}

static void bind_geohash_decode(Context *context, Call *call)
{
    call_expect(context, call, 0, type_is_string(call->types[0]), "a string");
    const Type *fields[] = { type_of(TYPE_FLOAT64), type_of(TYPE_FLOAT64) };
    call->result = type_tuple(context->shared, fields, (Str[]){ STR("longitude"), STR("latitude") }, 2);
    use_spreading(context, call, 2);
}

/* The cells of a geohash's size that cover the box along one axis. */
static Span cells_across(const Batch *batch, u32 row, u32 length, u32 axis)
{
    f64 low = batch_double(batch, axis, row);
    f64 high = batch_double(batch, axis + 2, row);
    if (!(low <= high))
        return (Span){ 0 };
    u32 coarser = GEOHASH_AXIS_BITS - axis_bits(length, axis);
    u32 first = cell_of(low, axis) >> coarser;
    /* A box that ends on a cell's edge does not enter it. */
    u32 last = cell_of(high == 0 ? -DBL_MIN : nextafter(high, -INFINITY), axis) >> coarser;
    return (Span){ first, MAX(first, last) - first + 1 };
}

static const Vector *run_geohashes_in_box(const Batch *batch)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    Builder hashes = builder_start(batch->arena, type_of(TYPE_STRING), batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        context_check(batch->context);
        u32 length = geohash_length(batch_word(batch, 4, row));
        Span east = cells_across(batch, row, length, 0);
        Span north = cells_across(batch, row, length, 1);
        u64 count = (u64)east.size * north.size;
        if (count > MOST_CELLS || hashes.rows + count > INT32_MAX)
            fail(TOO_LARGE_ARRAY_SIZE, "The box holds %lu geohashes, and at most %d are allowed", count, MOST_CELLS);
        ((Span *)result->data)[row] = (Span){ hashes.rows, count };
        char *out = arena_array(batch->arena, count, length);
        for (u64 i = 0; i < count; i++) {
            u64 x = (east.start + i / north.size) << (GEOHASH_AXIS_BITS - axis_bits(length, 0));
            u64 y = (north.start + i % north.size) << (GEOHASH_AXIS_BITS - axis_bits(length, 1));
            builder_add_view(&hashes, write_geohash(batch->call->data, out + i * length, x, y, length));
        }
    }
    result->children[0] = builder_finish(&hashes);
    return result;
}

static void bind_geohashes_in_box(Context *context, Call *call)
{
    take_coordinates(context, call, 4);
    call->result = type_array(context->shared, type_of(TYPE_STRING));
    call->can_fail = true;
}

static void take_unsigned(Context *context, Call *call, u32 index)
{
    if (call->types[0]->id == TYPE_TUPLE)
        fail(NOT_IMPLEMENTED, "%s does not support a mask of ranges", call->function->name);
    const Type *type = call->types[index];
    call_expect(context, call, index, type_is_integer(type) && type->layout <= LAYOUT_U64, "an unsigned integer");
    call_cast_argument(context, call, index, type_of(TYPE_UINT64));
    call->takes_constants = true;
}

static void bind_encode(Context *context, Call *call)
{
    for (u32 i = 0; i < call->count; i++)
        take_unsigned(context, call, i);
    call->result = type_of(TYPE_UINT64);
    use_spreading(context, call, call->count);
    if (call->count == 1)
        call->replacement = call->arguments[0];
}

static void bind_decode(Context *context, Call *call)
{
    take_unsigned(context, call, 1);
    i64 count = call_constant_integer(context, call, 0);
    u32 most = *(const u32 *)call->data;
    if (count < 1 || count > most)
        fail(ARGUMENT_OUT_OF_BOUND, "%s takes 1 to %u dimensions, not %ld", call->function->name, most, count);
    const Type *fields[MOST_DIMENSIONS];
    for (u32 i = 0; i < count; i++)
        fields[i] = type_of(TYPE_UINT64);
    call->result = type_tuple(context->shared, fields, NULL, count);
    use_spreading(context, call, count);
    if (count == 1)
        call->replacement = EXPR_CALL_OF(context, "tuple", call->arguments[1]);
}

static const Vector *run_morton_encode(const Batch *batch)
{
    Spreading spreading = *(const Spreading *)batch->call->data;
    u64 *codes = ARENA_ZEROED(batch->arena, u64, batch->rows);
    for (u32 i = 0; i < batch->call->count; i++) {
        for (u32 row = 0; row < batch->rows; row++)
            codes[row] |= spread(&spreading, batch_word(batch, i, row)) << i;
    }
    return batch_result_of(batch, codes, LAYOUT_U64);
}

static const Vector *run_morton_decode(const Batch *batch)
{
    Spreading spreading = *(const Spreading *)batch->call->data;
    Vector *result = new_tuples(batch);
    for (u32 i = 0; i < spreading.stride; i++) {
        for (u32 row = 0; row < batch->rows; row++)
            ((u64 *)result->children[i]->data)[row] = squeeze(&spreading, batch_word(batch, 1, row) >> i);
    }
    return result;
}

/* Mirrors a point within a quadrant, as the curve is mirrored there. */
INLINE void orient(u32 *x, u32 *y, u32 right, u32 upper, u32 side_mask)
{
    u32 flip = -(right & ~upper) & side_mask;
    u32 swap = (upper - 1) & (*x ^ *y);
    *x ^= flip ^ swap;
    *y ^= flip ^ swap;
}

/* Two levels of zeros leave the curve as it was, so a tile's rows all go through the same even number of levels.
 * There ClickHouse's curve has y first. */
LOOP(encode_hilbert)
{
    u32 xs[TILE_ROWS];
    u32 ys[TILE_ROWS];
    u32 any = 0;
    u64 *codes = memset(out, 0, rows * sizeof(u64));
    for (size_t i = 0; i < rows; i++) {
        u32 fits = (((const u64 *)a)[i] | ((const u64 *)b)[i]) >> 32 ? 0 : UINT32_MAX;
        ys[i] = ((const u64 *)a)[i] & fits;
        xs[i] = ((const u64 *)b)[i] & fits;
        any |= xs[i] | ys[i];
    }
    for (u32 level = ROUND_UP(bit_width(any), 2); level-- > 0;) {
        for (size_t i = 0; i < rows; i++) {
            u32 right = xs[i] >> level & 1;
            u32 upper = ys[i] >> level & 1;
            codes[i] = codes[i] << 2 | (3 * right ^ upper);
            orient(&xs[i], &ys[i], right, upper, UINT32_MAX);
        }
    }
}

static const Vector *run_hilbert_encode(const Batch *batch)
{
    u64 *codes = ARENA_ARRAY(batch->arena, u64, batch->rows);
    const u64 *ys = vector_flatten(batch->arena, batch->arguments[0])->data;
    const u64 *xs = vector_flatten(batch->arena, batch->arguments[1])->data;
    for (u32 start = 0; start < batch->rows; start += TILE_ROWS)
        encode_hilbert(codes + start, ys + start, xs + start, MIN(batch->rows - start, TILE_ROWS), NULL);
    return batch_result_of(batch, codes, LAYOUT_U64);
}

KERNEL void decode_hilbert(u64 *restrict first, u64 *restrict second, const u64 *codes, size_t rows)
{
    u32 xs[TILE_ROWS] = { 0 };
    u32 ys[TILE_ROWS] = { 0 };
    u64 any = 0;
    for (size_t i = 0; i < rows; i++)
        any |= codes[i];
    for (u32 level = 0, levels = ROUND_UP(bit_width(any), 4) / 2; level < levels; level++) {
        for (size_t i = 0; i < rows; i++) {
            u32 code = codes[i] >> 2 * level;
            u32 right = code >> 1 & 1;
            u32 upper = (code ^ right) & 1;
            orient(&xs[i], &ys[i], right, upper, ((u32)1 << level) - 1);
            xs[i] |= right << level;
            ys[i] |= upper << level;
        }
    }
    numbers_convert(first, LAYOUT_U64, ys, LAYOUT_U32, rows);
    numbers_convert(second, LAYOUT_U64, xs, LAYOUT_U32, rows);
}

static const Vector *run_hilbert_decode(const Batch *batch)
{
    Vector *result = new_tuples(batch);
    const u64 *codes = vector_flatten(batch->arena, batch->arguments[1])->data;
    for (u32 start = 0; start < batch->rows; start += TILE_ROWS)
        decode_hilbert((u64 *)result->children[0]->data + start, (u64 *)result->children[1]->data + start,
                       codes + start, MIN(batch->rows - start, TILE_ROWS));
    return result;
}

// clang-format off
const Function curve_functions[] = {
    { "geohashEncode", 2, 3, bind_geohash_encode, run_geohash_encode,
      .doc = "The geohash of a longitude and a latitude, of 12 characters or as many as given.",
      .example = { "geohashEncode(23.73, 37.98, 4)", "swbb" } },
    { "geohashDecode", 1, 1, bind_geohash_decode, run_geohash_decode,
      .doc = "The longitude and latitude of a geohash's centre.", .example = { "geohashDecode('s')", "(22.5,22.5)" } },
    { "geohashesInBox", 5, 5, bind_geohashes_in_box, run_geohashes_in_box,
      .doc = "The geohashes of a given length that cover a box, from its south-west corner to its north-east.",
      .example = { "geohashesInBox(0., 0., 45., 45., 1)", "['s']" } },
    { "mortonEncode", 1, MOST_DIMENSIONS, bind_encode, run_morton_encode,
      .doc = "Interleaves the bits of up to 8 numbers.", .example = { "mortonEncode(1, 2, 3)", "53" } },
    { "mortonDecode", 2, 2, bind_decode, run_morton_decode, &(const u32){ MOST_DIMENSIONS },
      .doc = "The given count of numbers that a Morton code holds.", .example = { "mortonDecode(3, 53)", "(1,2,3)" } },
    { "hilbertEncode", 1, 2, bind_encode, run_hilbert_encode,
      .doc = "A point's place along the Hilbert curve.", .example = { "hilbertEncode(3, 4)", "31" } },
    { "hilbertDecode", 2, 2, bind_decode, run_hilbert_decode, &(const u32){ 2 },
      .doc = "The point, of 1 or 2 dimensions, at a place along the Hilbert curve.",
      .example = { "hilbertDecode(2, 31)", "(3,4)" } },
    { 0 },
};
// clang-format on
