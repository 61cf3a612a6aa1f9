#include "sql/engines/postgres/values.h"
#include "sql/functions/moments.h"

typedef LIST(Span) Spans;

/* The arrays of a block, taken apart. */
typedef struct {
    Arena *arena;
    const PostgresColumn *column;
    Spans levels[POSTGRES_MOST_DIMENSIONS];
    LIST(Str) elements;
} Arrays;

static _Noreturn void fail_range(Arena *arena, const PostgresColumn *column, const char *what)
{
    fail(VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE,
         "PostgreSQL's column %s holds %s, which %s cannot. A column that is declared as String can read it",
         column->quoted_name.data, what, type_name(arena, type_plain(arena, column->wire_leaf)));
}

INLINE void copy_swapped(void *restrict out, const Str *values, u32 count, u32 width)
{
    static const char zeros[sizeof(u128)];
    for (u32 row = 0; row < count; row++) {
        const char *from = values[row].data ? values[row].data : zeros;
        if (values[row].data && values[row].size != width)
            fail(INCORRECT_DATA, "PostgreSQL sent a value of %zu bytes, where %u are due", values[row].size, width);
        if (width == sizeof(u8))
            ((u8 *)out)[row] = *from;
        else if (width == sizeof(u16))
            ((u16 *)out)[row] = be16toh(load_u16(from));
        else if (width == sizeof(u32))
            ((u32 *)out)[row] = be32toh(load_u32(from));
        else if (width == sizeof(u64))
            ((u64 *)out)[row] = be64toh(load_u64(from));
        else
            ((u128 *)out)[row] = (u128)be64toh(load_u64(from + sizeof(u64))) << 64 | be64toh(load_u64(from));
    }
}

static void read_fixed(Vector *out, const Str *values)
{
    if (out->type->width == sizeof(u8))
        copy_swapped(out->data, values, out->rows, sizeof(u8));
    else if (out->type->width == sizeof(u16))
        copy_swapped(out->data, values, out->rows, sizeof(u16));
    else if (out->type->width == sizeof(u32))
        copy_swapped(out->data, values, out->rows, sizeof(u32));
    else if (out->type->width == sizeof(u64))
        copy_swapped(out->data, values, out->rows, sizeof(u64));
    else
        copy_swapped(out->data, values, out->rows, sizeof(u128));
}

static void read_strings(Vector *out, const PostgresColumn *column, const Str *values)
{
    Str *strings = out->data;
    for (u32 row = 0; row < out->rows; row++)
        strings[row] = values[row].data ? values[row] : (Str){ (const char *)values, 0 };
    for (u32 row = 0; column->kind == POSTGRES_JSONB && row < out->rows; row++) {
        Cursor cursor = postgres_cursor(strings[row]);
        cursor_expect(&cursor, !values[row].data || cursor_u8(&cursor) == JSONB_VERSION, "jsonb has a new form");
        strings[row] = (Str){ (const char *)cursor.at, cursor_left(&cursor) };
    }
}

static void shift_dates(Arena *arena, Vector *dates, const PostgresColumn *column)
{
    i32 *days = dates->data;
    for (u32 row = 0; row < dates->rows; row++) {
        if (days[row] < FIRST_DAY - POSTGRES_EPOCH_DAYS || days[row] > LAST_DAY - POSTGRES_EPOCH_DAYS)
            fail_range(arena, column, "infinity, or a date outside the years 1900 to 2299");
        days[row] += POSTGRES_EPOCH_DAYS;
    }
}

/* A timestamp without a zone is what the clocks of the type's zone showed. */
static void shift_times(Context *context, Arena *arena, Vector *times, const PostgresColumn *column)
{
    const i64 per_second = 1000000;
    const Zone *zone = zone_of(times->type, context->settings->session_timezone);
    ZonePeriod period = { 0 };
    i64 *ticks = times->data;
    i64 ticks_per_second = (i64)powers_of_ten[times->type->scale];
    for (u32 row = 0; row < times->rows; row++) {
        i64 seconds = floor_divide(ticks[row], per_second) + (i64)POSTGRES_EPOCH_DAYS * SECONDS_PER_DAY;
        if (seconds < FIRST_SECOND || seconds > LAST_SECOND)
            fail_range(arena, column, "infinity, or a time outside the years 0 to 9999");
        if (column->kind == POSTGRES_TIMESTAMP)
            seconds = zone_to_utc_near(zone, &period, seconds);
        ticks[row] = seconds * ticks_per_second + floor_modulo(ticks[row], per_second) * ticks_per_second / per_second;
    }
}

INLINE u256 append_digits(u256 units, u64 factor, u64 digits)
{
    return wide_add(wide_multiply(units, (u256){ { factor } }), (u256){ { digits } });
}

static u256 read_numeric(Arena *arena, const PostgresColumn *column, Str value)
{
    const Type *type = column->wire_leaf;
    Cursor cursor = postgres_cursor(value);
    u16 count = postgres_take_i16(&cursor);
    i32 weight = postgres_take_i16(&cursor);
    u16 sign = postgres_take_i16(&cursor);
    postgres_take_i16(&cursor); /* how many digits PostgreSQL would show */
    if (sign & ~NUMERIC_NEGATIVE)
        fail_range(arena, column, "NaN or infinity");

    u256 units = { 0 };
    i32 unit_exponent = 0; /* of the last digit that `units` holds */
    for (i32 i = 0; i < count; i++) {
        u16 digit = postgres_take_i16(&cursor);
        cursor_expect(&cursor, digit < NUMERIC_BASE, "a numeric has a digit that is too large");
        i32 exponent = NUMERIC_BASE_DIGITS * (weight - i) + type->scale;
        i32 room = type->precision - exponent;
        if (room < NUMERIC_BASE_DIGITS && digit >= powers_of_ten[MAX(room, 0)])
            fail_range(arena, column, "a number with too many digits before the point");
        if (exponent >= 0) {
            units = append_digits(units, NUMERIC_BASE, digit);
            unit_exponent = exponent;
            continue;
        }
        u32 dropped = MIN(-exponent, NUMERIC_BASE_DIGITS);
        u32 divisor = powers_of_ten[dropped];
        if (!column->may_lose_digits && digit % divisor)
            fail_range(arena, column, "a fraction");
        units = append_digits(units, powers_of_ten[NUMERIC_BASE_DIGITS - dropped], digit / divisor);
        unit_exponent = 0;
    }
    if (unit_exponent && !wide_is_zero(units))
        units = wide_multiply(units, wide_power_of_ten(unit_exponent));
    return wide_negate_if(units, sign == NUMERIC_NEGATIVE);
}

static void read_numerics(Arena *arena, Vector *out, const PostgresColumn *column, const Str *values)
{
    u32 width = out->type->width;
    for (u32 row = 0; row < out->rows; row++)
        wide_store((u8 *)out->data + (size_t)row * width, width,
                   values[row].data ? read_numeric(arena, column, values[row]) : (u256){ 0 });
}

static const Vector *read_scalars(Context *context, Arena *arena, const PostgresColumn *column, const Str *values,
                                  u32 count)
{
    Vector *out = vector_new(arena, column->wire_leaf, count);
    u8 *nulls = ARENA_ARRAY(arena, u8, count);
    u8 has_nulls = 0;
    for (u32 row = 0; row < count; row++) {
        nulls[row] = !values[row].data;
        has_nulls |= nulls[row];
    }
    out->nulls = has_nulls ? nulls : NULL;
    if (out->type->id == TYPE_STRING)
        read_strings(out, column, values);
    else if (out->type->id == TYPE_DECIMAL)
        read_numerics(arena, out, column, values);
    else
        read_fixed(out, values);
    if (out->type->id == TYPE_DATE32)
        shift_dates(arena, out, column);
    if (out->type->id == TYPE_DATETIME64)
        shift_times(context, arena, out, column);
    return out;
}

static void take_level(Arrays *arrays, Cursor *cursor, const u32 *sizes, u32 level)
{
    bool is_innermost = level + 1 == arrays->column->depth;
    u32 start = is_innermost ? arrays->elements.count : arrays->levels[level + 1].count;
    LIST_ADD(arrays->arena, &arrays->levels[level], (Span){ start, sizes[level] });
    for (u32 i = 0; i < sizes[level]; i++) {
        if (is_innermost)
            LIST_ADD(arrays->arena, &arrays->elements, postgres_take_value(cursor));
        else
            take_level(arrays, cursor, sizes, level + 1);
    }
}

static void take_array(Arrays *arrays, Str value)
{
    const PostgresColumn *column = arrays->column;
    Cursor cursor = postgres_cursor(value.data ? value : STR("\0\0\0\0"));
    u32 dimensions = postgres_take_i32(&cursor);
    if (dimensions && dimensions != column->depth)
        fail(TYPE_MISMATCH, "PostgreSQL's column %s holds an array of %u dimensions, and is read as %s",
             column->quoted_name.data, dimensions, type_name(arrays->arena, column->type));
    if (dimensions)
        cursor_take(&cursor, 2 * sizeof(i32)); /* whether it has NULLs, and the elements' type */
    u32 sizes[POSTGRES_MOST_DIMENSIONS] = { 0 };
    for (u32 i = 0; i < dimensions; i++) {
        sizes[i] = postgres_take_i32(&cursor);
        cursor_expect(&cursor, sizes[i] > 0, "an array has an empty dimension");
        postgres_take_i32(&cursor); /* the first subscript */
    }
    take_level(arrays, &cursor, sizes, 0);
}

static const Vector *assemble(const Arrays *arrays, const Type *type, u32 level, const Vector *elements)
{
    if (level == arrays->column->depth)
        return elements;
    Spans spans = arrays->levels[level];
    Vector *vector = vector_new(arrays->arena, type, spans.count);
    if (spans.count)
        memcpy(vector->data, spans.items, spans.count * sizeof(Span));
    vector->children[0] = assemble(arrays, type->children[0], level + 1, elements);
    return vector;
}

const Vector *postgres_decode(Context *context, Arena *arena, const PostgresColumn *column, const Str *values,
                              u32 count)
{
    if (!column->depth)
        return read_scalars(context, arena, column, values, count);
    Arrays arrays = { arena, column };
    for (u32 row = 0; row < count; row++)
        take_array(&arrays, values[row]);
    return assemble(&arrays, column->wire, 0,
                    read_scalars(context, arena, column, arrays.elements.items, arrays.elements.count));
}
