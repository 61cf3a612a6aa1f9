/* Conversions to numbers, decimals, enums and addresses from anything but text. */
#include <math.h>

#include "sql/functions/conversion.h"
#include "sql/functions/loops.h"
#include "sql/functions/wide_loops.h"

#define IPV4_IN_IPV6 ((u128)0xffff << 32)

static Vector *new_result(const Conversion *conversion)
{
    return vector_new(conversion->arena, conversion->to, conversion->rows);
}

KERNEL bool all_finite(const void *values, Layout layout, size_t rows)
{
    u32 faults = 0;
    for (size_t i = 0; layout == LAYOUT_F64 && i < rows; i++)
        faults |= !(fabs(((const f64 *)values)[i]) < INFINITY);
    for (size_t i = 0; layout == LAYOUT_F32 && i < rows; i++)
        faults |= !(fabsf(((const f32 *)values)[i]) < INFINITY);
    return !faults;
}

static void reject_not_finite(Conversion *conversion)
{
    if (all_finite(conversion->in->data, conversion->from->layout, conversion->rows))
        return;
    for (u32 row = 0; row < conversion->rows; row++) {
        if (!isfinite(vector_f64(conversion->in, row)))
            conversion_reject(conversion, row, CANNOT_CONVERT_TYPE, "it is not a finite number");
    }
}

/* Of an integer layout, as far as 128 bits go. */
static i128 greatest_units(const Type *type)
{
    return type_is_wide(type) ? (i128)(~(u128)0 >> 1) : type_greatest(type);
}

static i128 least_units(const Type *type)
{
    return type_is_signed(type) ? -greatest_units(type) - 1 : 0;
}

static bool range_fits(const Conversion *conversion)
{
    if (!layout_is_native_integer(conversion->from->layout) || type_is_float(conversion->to))
        return false;
    i128 least;
    i128 greatest;
    integers_range(conversion->in->data, conversion->from->layout, conversion->rows, &least, &greatest);
    return least >= least_units(conversion->to) && greatest <= greatest_units(conversion->to);
}

/* False if two are equal, but so large that the integers that they were made from may differ. */
KERNEL bool mark_unequal(u8 *restrict marks, const f64 *before, const f64 *after, size_t rows, bool rounds)
{
    u64 doubts = 0;
    for (size_t i = 0; i < rows; i++) {
        bool differs = (before[i] != after[i]) & !isnan(after[i]);
        marks[i] = differs & (!rounds | (fabs(after[i]) == INFINITY));
        doubts |= !differs & (fabs(before[i]) >= 0x1p53);
    }
    return rounds || !doubts;
}

static bool has_changed(Number before, Number after, bool rounds)
{
    if (rounds)
        return isinf(after.real) != isinf(number_to_f64(before));
    return number_order(before, after) != ORDER_EQUAL && !(isnan(before.real) && isnan(after.real));
}

static u8 *mark_changed_units(Arena *arena, const Vector *in, const Vector *out)
{
    WideOperand before = wide_operand_of(arena, in);
    WideOperand after = wide_operand_of(arena, out);
    u8 *restrict marks = ARENA_ARRAY(arena, u8, in->rows);
    for (size_t row = 0, rows = in->rows; row < rows; row++) {
        u256 value = wide_operand_at(before, row);
        marks[row] = !wide_equal(value, wide_operand_at(after, row)) ||
                     (before.is_signed != after.is_signed && wide_is_negative(value));
    }
    return marks;
}

KERNEL void mark_unfit_floats(u8 *restrict marks, const f64 *values, size_t rows, const Type *integer)
{
    f64 past = ldexp(1, 8 * (int)integer->width - type_is_signed(integer));
    f64 least = type_is_signed(integer) ? -past : 0;
    for (size_t i = 0; i < rows; i++)
        marks[i] = (values[i] != trunc(values[i])) | (values[i] < least) | (values[i] >= past);
}

/* Rows whose whole part does not fit have been rejected already. */
static u8 *mark_lost_digits(Arena *arena, const Vector *in, u32 lost)
{
    const i64 *units = vector_integers(arena, in);
    u8 *marks = ARENA_ARRAY(arena, u8, in->rows);
    i64 step = (i64)powers_of_ten[lost];
    for (size_t row = 0, rows = in->rows; row < rows; row++)
        marks[row] = units[row] % step != 0;
    return marks;
}

static u8 *mark_changed(const Conversion *conversion, const Vector *out, bool rounds)
{
    const Vector *in = conversion->in;
    bool are_native = !type_is_wide(in->type) && !type_is_wide(out->type) && !in->type->scale && !out->type->scale;
    if (!type_is_float(in->type) && !type_is_float(out->type) && in->type->scale == out->type->scale &&
        (!are_native || MAX(in->type->width, out->type->width) == sizeof(u64)))
        return mark_changed_units(conversion->arena, in, out);
    if (!rounds && !type_is_wide(in->type) && !type_is_float(out->type) && in->type->scale > out->type->scale)
        return mark_lost_digits(conversion->arena, in, in->type->scale - out->type->scale);
    u8 *marks = ARENA_ARRAY(conversion->arena, u8, in->rows);
    Tiles before;
    Tiles after;
    tiles_start(&before, in, LAYOUT_F64);
    tiles_start(&after, out, LAYOUT_F64);
    for (u32 start = 0; start < in->rows; start += TILE_ROWS) {
        u32 rows = MIN(in->rows - start, TILE_ROWS);
        if (type_is_float(in->type) && type_is_wide(out->type) && out->type->id != TYPE_DECIMAL) {
            mark_unfit_floats(marks + start, tiles_read(&before, start, rows), rows, out->type);
            continue;
        }
        if (are_native && mark_unequal(marks + start, tiles_read(&before, start, rows), tiles_read(&after, start, rows),
                                       rows, rounds))
            continue;
        for (u32 row = start; row < start + rows; row++)
            marks[row] = has_changed(number_at(in, row), number_at(out, row), rounds);
    }
    return marks;
}

/* Rounding to a float or to a decimal's scale is a loss only under `lossless`; overflow always is. */
static const Vector *reject_changed(Conversion *conversion, const Vector *out)
{
    const Type *from = conversion->from;
    const Type *to = conversion->to;
    bool rounds = !conversion->rules.lossless && (type_is_float(to) || type_is_scaled(to));
    if (!conversion->rules.exact || (rounds && (to->layout != LAYOUT_F32 || layout_is_native_integer(from->layout))))
        return out;
    if (from->scale == to->scale && to->id != TYPE_BOOL && (type_holds(to, from) || range_fits(conversion)))
        return out;
    /* A value on its way into a column is refused as it would be in text. */
    ErrorCode code = conversion->rules.null_to_default ? VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE : CANNOT_CONVERT_TYPE;
    conversion_reject_marked(conversion, mark_changed(conversion, out, rounds), code, "the type cannot hold it");
    return out;
}

static const Vector *convert_native(Conversion *conversion)
{
    const Type *from = conversion->from;
    const Type *to = conversion->to;
    if (layouts_alike(from->layout, to->layout))
        return reject_changed(conversion, convert_nothing_but_type(conversion));
    if (type_is_float(from) && !type_is_float(to))
        reject_not_finite(conversion);
    Vector *out = new_result(conversion);
    numbers_convert(out->data, to->layout, conversion->in->data, from->layout, conversion->rows);
    return reject_changed(conversion, out);
}

static const Vector *convert_to_bool(Conversion *conversion)
{
    const Vector *in = conversion->in;
    Vector *out = new_result(conversion);
    u8 *truths = out->data;
    if (type_is_wide(in->type)) {
        for (u32 row = 0; row < in->rows; row++)
            truths[row] = !wide_is_zero(vector_wide(in, row));
        return reject_changed(conversion, out);
    }
    Tiles tiles;
    tiles_start(&tiles, in, LAYOUT_F64);
    for (u32 start = 0; start < in->rows; start += TILE_ROWS) {
        u32 rows = MIN(in->rows - start, TILE_ROWS);
        const f64 *values = tiles_read(&tiles, start, rows);
        for (size_t i = 0; i < rows; i++)
            truths[start + i] = values[i] != 0;
    }
    return reject_changed(conversion, out);
}

static const Vector *convert_to_float(Conversion *conversion)
{
    const Vector *in = conversion->in;
    f64 *reals = ARENA_ARRAY(conversion->arena, f64, in->rows);
    if (type_is_wide(in->type)) {
        WideOperand units = wide_operand_of(conversion->arena, in);
        for (u32 row = 0; row < in->rows; row++)
            reals[row] = wide_to_f64(wide_operand_at(units, row), units.is_signed);
    } else {
        numbers_convert(reals, LAYOUT_F64, in->data, in->type->layout, in->rows);
    }
    f64 unit = wide_to_f64(wide_power_of_ten(in->type->scale), false);
    for (size_t row = 0; row < in->rows; row++)
        reals[row] /= unit;
    Vector *out = new_result(conversion);
    numbers_convert(out->data, out->type->layout, reals, LAYOUT_F64, in->rows);
    return reject_changed(conversion, out);
}

/* Writes a tile of 64-bit integers, each times `factor`, to a vector of any integer layout. `factor` is below 2^63. */
static void store_multiples(Vector *out, u32 start, const i64 *values, u32 rows, bool is_signed, i64 factor)
{
    void *at = (void *)vector_value(out, start);
    if (!type_is_wide(out->type)) {
        u64 products[TILE_ROWS];
        for (size_t i = 0; factor > 1 && i < rows; i++)
            products[i] = (u64)values[i] * factor;
        numbers_convert(at, out->type->layout, factor > 1 ? (const void *)products : values, LAYOUT_I64, rows);
        return;
    }
    bool is_widest = out->type->width == sizeof(u256);
    for (size_t i = 0; i < rows; i++) {
        i128 product = is_signed ? (i128)values[i] * factor : (i128)((u128)(u64)values[i] * (u64)factor);
        if (is_widest)
            ((u256 *)at)[i] = wide_of_i128(product);
        else
            ((i128 *)at)[i] = product;
    }
}

/* From native integers. At most one of `factor` and `divisor` is above 1. */
static void rescale_integers(const Vector *in, Vector *out, i64 factor, i64 divisor)
{
    Tiles tiles;
    tiles_start(&tiles, in, LAYOUT_I64);
    i64 quotients[TILE_ROWS];
    for (u32 start = 0; start < in->rows; start += TILE_ROWS) {
        u32 rows = MIN(in->rows - start, TILE_ROWS);
        const i64 *values = tiles_read(&tiles, start, rows);
        for (size_t i = 0; divisor > 1 && i < rows; i++)
            quotients[i] = values[i] / divisor;
        store_multiples(out, start, divisor > 1 ? quotients : values, rows, in->type->layout != LAYOUT_U64, factor);
    }
}

static const Vector *convert_wide_integers(Conversion *conversion)
{
    const Vector *in = conversion->in;
    Vector *out = new_result(conversion);
    if (layout_is_native_integer(in->type->layout)) {
        rescale_integers(in, out, 1, 1);
        return reject_changed(conversion, out);
    }
    if (!type_is_wide(out->type)) {
        u64 *lowest = ARENA_ARRAY(conversion->arena, u64, in->rows);
        for (size_t row = 0, width = in->type->width; row < in->rows; row++)
            lowest[row] = load_u64((const u8 *)in->data + row * width);
        numbers_convert(out->data, out->type->layout, lowest, LAYOUT_U64, in->rows);
        return reject_changed(conversion, out);
    }
    if (type_is_float(in->type))
        reject_not_finite(conversion);
    for (u32 row = 0; row < in->rows; row++) {
        Number number = number_at(in, row);
        vector_set_wide(out, row, number.is_float && isfinite(number.real) ? wide_of_f64(number.real) : number.units);
    }
    return reject_changed(conversion, out);
}

typedef struct {
    f64 unit;
    bool as_written;
    bool is_single;
} FloatScaling;

/* For a value from outside, or one that is looked for. accurateCast makes Decimals as CAST does. */
static bool keeps_digits(const Conversion *conversion)
{
    return conversion->rules.exact && (conversion->rules.null_to_default || conversion->rules.lossless);
}

static FloatScaling float_scaling(const Conversion *conversion, f64 unit)
{
    return (FloatScaling){ unit, keeps_digits(conversion), conversion->from->layout == LAYOUT_F32 };
}

/* CAST multiplies in the float's own precision, and cuts 0.29 to 0.28, as ClickHouse does. A value from outside takes
 * the decimal that it was written as. */
INLINE f64 float_in_units(f64 value, FloatScaling scaling)
{
    f64 scaled = value * scaling.unit;
    if (scaling.as_written) {
        f64 written = rint(scaled) / scaling.unit;
        return (scaling.is_single ? (f32)written : written) == value ? rint(scaled) : scaled;
    }
    f32 single = (f32)value * (f32)scaling.unit;
    return scaling.is_single && fabsf(single) < 0x1p63F ? single : scaled;
}

INLINE bool float_to_units(f64 value, FloatScaling scaling, u256 *units)
{
    f64 scaled = float_in_units(value, scaling);
    if (!(fabs(scaled) < 0x1p255))
        return false;
    *units = wide_of_f64(scaled);
    return true;
}

/* False unless every result's magnitude is below `limit`. */
KERNEL bool floats_to_units(i64 *restrict units, const f64 *values, size_t rows, FloatScaling scaling, f64 limit)
{
    for (size_t i = 0; i < rows; i++) {
        f64 scaled = float_in_units(values[i], scaling);
        if (!(fabs(scaled) < limit))
            return false;
        units[i] = (i64)scaled;
    }
    return true;
}

/* The most units that a result may have. CAST checks only the width, where a value from outside must fit the
 * precision. */
static i128 most_units(const Conversion *conversion)
{
    const Type *to = conversion->to;
    if (!keeps_digits(conversion) || !to->precision || to->precision > decimal_digits(sizeof(i128)))
        return greatest_units(to);
    return (i128)powers_of_ten[to->precision / 2] * powers_of_ten[(to->precision + 1) / 2] - 1;
}

/* The common cases of convert_scaled(), from 64 bits. They return false if a row needs more, or does not fit. */
static bool scale_floats(const Conversion *conversion, Vector *out, f64 unit)
{
    f64 limit = (f64)MIN(most_units(conversion), (i128)1 << 62);
    Tiles tiles;
    tiles_start(&tiles, conversion->in, LAYOUT_F64);
    i64 units[TILE_ROWS];
    for (u32 start = 0; start < out->rows; start += TILE_ROWS) {
        u32 rows = MIN(out->rows - start, TILE_ROWS);
        if (!floats_to_units(units, tiles_read(&tiles, start, rows), rows, float_scaling(conversion, unit), limit))
            return false;
        store_multiples(out, start, units, rows, true, 1);
    }
    return true;
}

static bool scale_integers(const Conversion *conversion, Vector *out)
{
    const Type *from = conversion->from;
    const Type *to = conversion->to;
    if (!layout_is_native_integer(from->layout) || to->scale > from->scale + decimal_digits(sizeof(i64)))
        return false;
    i64 factor = powers_of_ten[to->scale - MIN(from->scale, to->scale)];
    i64 divisor = powers_of_ten[from->scale - MIN(from->scale, to->scale)];
    i128 least;
    i128 greatest;
    integers_range(conversion->in->data, from->layout, out->rows, &least, &greatest);
    i128 most = most_units(conversion);
    if (least * factor / divisor < (type_is_signed(to) ? -most : 0) || greatest * factor / divisor > most)
        return false;
    rescale_integers(conversion->in, out, factor, divisor);
    return true;
}

KERNEL void keep_within(i64 *restrict kept, u8 *restrict marks, const i64 *values, size_t rows, i64 least, i64 greatest)
{
    for (size_t i = 0; i < rows; i++) {
        bool is_outside = (values[i] < least) | (values[i] > greatest);
        marks[i] = is_outside;
        kept[i] = is_outside ? 0 : values[i];
    }
}

/* scale_each() where a native integer gains digits in a decimal of at most 64 bits. */
static u8 *scale_each_native(const Conversion *conversion, Vector *out)
{
    i64 factor = powers_of_ten[conversion->to->scale - conversion->from->scale];
    i64 most = (i64)most_units(conversion);
    i64 least = !type_is_signed(conversion->from) ? 0 : -most - (most == greatest_units(conversion->to));
    u8 *marks = ARENA_ARRAY(conversion->arena, u8, out->rows);
    Tiles tiles;
    tiles_start(&tiles, conversion->in, LAYOUT_I64);
    i64 kept[TILE_ROWS];
    for (u32 start = 0; start < out->rows; start += TILE_ROWS) {
        u32 rows = MIN(out->rows - start, TILE_ROWS);
        keep_within(kept, marks + start, tiles_read(&tiles, start, rows), rows, least / factor, most / factor);
        store_multiples(out, start, kept, rows, true, factor);
    }
    return marks;
}

/* Marks the rows that do not fit, and gives them zero. */
static u8 *scale_each(const Conversion *conversion, Vector *out, f64 unit)
{
    const Type from = *conversion->from;
    const Type to = *conversion->to;
    bool has_limit = keeps_digits(conversion) && to.precision;
    bool is_signed = type_is_signed(&to);
    u256 limit = wide_power_of_ten(to.precision);
    u256 step = wide_power_of_ten(MAX(from.scale, to.scale) - MIN(from.scale, to.scale));
    WideOperand in = wide_operand_of(conversion->arena, conversion->in);
    u8 *restrict marks = ARENA_ARRAY(conversion->arena, u8, out->rows);
    u8 *restrict values = out->data;
    for (size_t row = 0, rows = out->rows; row < rows; row++) {
        u256 units = wide_operand_at(in, row);
        bool fits = in.is_signed || !wide_is_negative(units);
        if (type_is_float(&from))
            fits = float_to_units(vector_f64(conversion->in, row), float_scaling(conversion, unit), &units);
        else if (to.scale >= from.scale)
            fits &= wide_multiply_checked(units, step, &units);
        else
            units = wide_divide(units, step, true, NULL);
        fits &= wide_fits(units, true, to.width, is_signed);
        if (has_limit)
            fits &= wide_compare(wide_magnitude(units), limit, false) < 0;
        u128 kept = (u128)(i128) - (i64)fits;
        wide_store(values + row * to.width, to.width, wide_of_halves(wide_low(units) & kept, wide_high(units) & kept));
        marks[row] = !fits;
    }
    return marks;
}

/* To or from a decimal. */
static const Vector *convert_scaled(Conversion *conversion)
{
    const Type *from = conversion->from;
    const Type *to = conversion->to;
    Vector *out = new_result(conversion);
    f64 unit = wide_to_f64(wide_power_of_ten(to->scale), false);
    if (type_is_float(from) ? scale_floats(conversion, out, unit) : scale_integers(conversion, out))
        return type_is_float(from) || from->scale > to->scale ? reject_changed(conversion, out) : out;
    bool is_native = layout_is_native_integer(from->layout) && to->id == TYPE_DECIMAL && !type_is_wide(to) &&
                     to->scale >= from->scale;
    u8 *marks = is_native ? scale_each_native(conversion, out) : scale_each(conversion, out, unit);
    conversion_reject_marked(conversion, marks, DECIMAL_OVERFLOW, "it has too many digits");
    return reject_changed(conversion, out);
}

static bool enum_has_value(const Type *type, i64 value)
{
    const EnumMember *member = type->members;
    for (u32 left = type->length; left > 1; left -= left / 2)
        member += member[left / 2].value <= value ? left / 2 : 0;
    return type->length && member->value == value;
}

static const Vector *convert_to_enum(Conversion *conversion)
{
    const Type *to = conversion->to;
    Vector *out = new_result(conversion);
    for (u32 row = 0; row < out->rows; row++) {
        f64 value = vector_f64(conversion->in, row);
        if (!(fabs(value) <= -INT16_MIN) || !enum_has_value(to, (i64)value)) {
            conversion_reject(conversion, row, UNKNOWN_ELEMENT_OF_ENUM, "no member has that number");
            value = to->members[0].value;
        }
        vector_set_wide(out, row, wide_of_f64(value));
    }
    return out;
}

static bool enums_agree(const Type *a, const Type *b)
{
    for (u32 i = 0; i < a->length; i++) {
        for (u32 j = 0; j < b->length; j++) {
            if (a->members[i].value != b->members[j].value && str_equal(a->members[i].name, b->members[j].name))
                return false;
        }
    }
    return true;
}

static const Vector *convert_uuid_to_number(Conversion *conversion)
{
    const u128 *in = conversion->in->data;
    Vector *out = new_result(conversion);
    for (u32 row = 0; row < out->rows; row++)
        ((u128 *)out->data)[row] = in[row] << 64 | in[row] >> 64;
    return out;
}

static const Vector *convert_ipv4_to_ipv6(Conversion *conversion)
{
    const u32 *in = conversion->in->data;
    Vector *out = new_result(conversion);
    for (u32 row = 0; row < out->rows; row++)
        ((u128 *)out->data)[row] = IPV4_IN_IPV6 | in[row];
    return out;
}

static const Vector *convert_ipv6_to_ipv4(Conversion *conversion)
{
    const u128 *in = conversion->in->data;
    Vector *out = new_result(conversion);
    for (u32 row = 0; row < out->rows; row++) {
        ((u32 *)out->data)[row] = (u32)in[row];
        if (in[row] >> 32 != IPV4_IN_IPV6 >> 32)
            conversion_reject(conversion, row, CANNOT_CONVERT_TYPE, "it does not map an IPv4 address");
    }
    return out;
}

/* In nanoseconds, or from UNIT_MONTH on in months. */
static i64 unit_length(TimeUnit unit)
{
    static const i64 of_previous[TIME_UNITS] = { 1, 1000, 1000, 1000, 60, 60, 24, 7, 1, 3, 4 };
    return unit == UNIT_NANOSECOND || unit == UNIT_MONTH ? 1 : of_previous[unit] * unit_length(unit - 1);
}

static const Vector *convert_intervals(Conversion *conversion)
{
    i64 from = unit_length(conversion->from->unit);
    i64 to = unit_length(conversion->to->unit);
    Vector *out = new_result(conversion);
    rescale_integers(conversion->in, out, MAX(from / to, 1), MAX(to / from, 1));
    return out;
}

static Route route_of_identifiers(const Type *from, const Type *to)
{
    if (from->id == TYPE_UUID && to->id == TYPE_UINT128)
        return (Route){ convert_uuid_to_number };
    if (from->id == TYPE_IPV4 && to->id == TYPE_IPV6)
        return (Route){ convert_ipv4_to_ipv6, .monotonic = true };
    if (from->id == TYPE_IPV6 && to->id == TYPE_IPV4)
        return (Route){ convert_ipv6_to_ipv4, .can_fail = true };
    if ((from->id == TYPE_IPV6 && to->id == TYPE_UINT128) || (from->id == TYPE_UINT128 && to->id == TYPE_IPV6))
        return (Route){ convert_nothing_but_type, .monotonic = true };
    return (Route){ 0 };
}

static Route route_of_plain_numbers(const Type *from, const Type *to, CastRules rules)
{
    bool holds = type_holds(to, from) && !from->scale;
    bool can_fail = (rules.exact && !holds) || (type_is_float(from) && !type_is_float(to));
    bool monotonic = holds || type_is_float(to);
    if (type_is_float(to) && (type_is_wide(from) || from->scale))
        return (Route){ convert_to_float, can_fail, monotonic };
    if (type_is_scaled(from))
        return (Route){ convert_scaled, .can_fail = true };
    if (type_is_wide(from) || type_is_wide(to))
        return (Route){ convert_wide_integers, can_fail, monotonic };
    bool free = layouts_alike(from->layout, to->layout) && !can_fail;
    return (Route){ free ? convert_nothing_but_type : convert_native, can_fail, monotonic };
}

/* As in ClickHouse, the low bits of the Float32 are cut off, not rounded. */
static const Vector *convert_to_bfloat16(Conversion *conversion)
{
    Conversion inner = *conversion;
    inner.to = type_of(TYPE_FLOAT32);
    const u32 *singles = route_of_plain_numbers(inner.from, inner.to, inner.rules).convert(&inner)->data;
    conversion->rejected = inner.rejected;
    Vector *out = new_result(conversion);
    for (size_t row = 0; row < out->rows; row++)
        ((u32 *)out->data)[row] = singles[row] & 0xffff0000;
    if (conversion->rules.lossless)
        conversion_reject_marked(conversion, mark_changed(conversion, out, false), CANNOT_CONVERT_TYPE,
                                 "the type cannot hold it");
    return out;
}

Route route_to_number(const Type *from, const Type *to, CastRules rules)
{
    if (from->id == TYPE_UUID || from->id == TYPE_IPV6 || to->id == TYPE_UUID || to->id == TYPE_IPV6)
        return route_of_identifiers(from, to);
    if (!layout_is_fixed(from->layout))
        return (Route){ 0 };
    switch (to->id) {
    case TYPE_BOOL:
        return (Route){ convert_to_bool, .can_fail = rules.exact };
    case TYPE_BFLOAT16:
        return (Route){ convert_to_bfloat16, .can_fail = rules.exact };
    case TYPE_DECIMAL:
        if (from->id == TYPE_DECIMAL && from->layout == to->layout && from->scale == to->scale &&
            (!rules.exact || from->precision <= to->precision))
            return (Route){ convert_nothing_but_type, .monotonic = true };
        if (type_is_number(from) || from->id == TYPE_DECIMAL || type_is_datetime(from))
            return (Route){ convert_scaled, .can_fail = true };
        return (Route){ 0 };
    case TYPE_ENUM:
        if (type_is_native_number(from) || (from->id == TYPE_ENUM && enums_agree(from, to)))
            return (Route){ convert_to_enum, .can_fail = true };
        return (Route){ 0 };
    case TYPE_INTERVAL:
        if (from->id == TYPE_INTERVAL && (from->unit < UNIT_MONTH) == (to->unit < UNIT_MONTH))
            return (Route){ convert_intervals };
        if (type_is_number(from) || from->id == TYPE_ENUM || (type_is_temporal(from) && !type_is_scaled(from)))
            return route_of_plain_numbers(from, to, rules);
        return (Route){ 0 };
    case TYPE_IPV4:
        return type_is_number(from) ? route_of_plain_numbers(from, to, rules) : (Route){ 0 };
    default:
        return type_is_number(to) ? route_of_plain_numbers(from, to, rules) : (Route){ 0 };
    }
}
