#include "sql/formats/orc/leaves.h"

#include "runtime/column/wide.h"

#define MOST_STRING_BYTES GIB

/* The result has room for one more. */
static Str *read_strings(Arena *arena, RunReader *sizes, OrcStream *bytes, u32 count)
{
    const u64 *lengths = orc_read_runs(sizes, arena, count);
    u64 total = 0;
    u64 bits = 0;
    for (u32 i = 0; i < count; i++) {
        total += lengths[i];
        bits |= lengths[i];
    }
    if (bits > UINT32_MAX || total > MOST_STRING_BYTES)
        fail(INCORRECT_DATA, "The ORC data is damaged, or has over 1 GiB of strings in one block or dictionary");
    const char *at = orc_stream_take(bytes, arena, total);
    Str *strings = ARENA_ARRAY(arena, Str, count + 1);
    for (u32 i = 0; i < count; i++) {
        strings[i] = (Str){ at, lengths[i] };
        at += lengths[i];
    }
    return strings;
}

static const Vector *read_dictionary(Arena *arena, OrcValues *values, const OrcEncoding *encoding)
{
    OrcSource *source = values->data.stream.source;
    Stretch place = encoding->streams[STREAM_DICTIONARY];
    u64 count = encoding->dictionary_size;
    /* Only one entry can be empty. */
    orc_expect(count <= ORC_MOST_VALUES && packing_can_give(source->codec.packing, place.end - place.start + 1, count),
               "a dictionary claims too many entries");
    OrcStream bytes = orc_stream_open(arena, source, place);
    Str *strings = read_strings(arena, &values->sizes, &bytes, count);
    strings[count] = str_copy(arena, STR(""));
    Vector *entries = vector_over(arena, values->node->type, strings, NULL, count + 1);
    Stretch present = encoding->streams[STREAM_PRESENT];
    if (entries->type->nullable && present.end > present.start) {
        entries->nulls = ARENA_ZEROED(arena, u8, count + 1);
        entries->nulls[count] = 1;
    }
    return entries;
}

static bool is_string(OrcKind kind)
{
    return kind == ORC_STRING || kind == ORC_BINARY || kind == ORC_VARCHAR || kind == ORC_CHAR;
}

OrcValues orc_values_open(Arena *arena, OrcSource *source, const OrcLayout *layout, const OrcNode *node)
{
    OrcKind kind = node->kind;
    const OrcEncoding *encoding = &layout->columns[node->number];
    RunStyle integers = encoding->encoding & ORC_HAS_SECOND_RUNS ? RUNS_SECOND_VERSION : RUNS_FIRST_VERSION;
    RunStyle style = kind == ORC_BOOLEAN                     ? RUNS_OF_BITS
                     : kind == ORC_BYTE || kind == ORC_UNION ? RUNS_OF_BYTES
                                                             : integers;
    bool has_lengths = is_string(kind) || kind == ORC_LIST || kind == ORC_MAP;
    OrcValues values = {
        node,
        { orc_stream_open(arena, source, encoding->streams[STREAM_DATA]), style, !is_string(kind) },
        { orc_stream_open(arena, source, encoding->streams[has_lengths ? STREAM_LENGTH : STREAM_SECONDARY]), integers,
          kind == ORC_DECIMAL },
    };
    if (encoding->encoding & ORC_HAS_DICTIONARY) {
        orc_expect(is_string(kind), "a column that is not of strings has a dictionary");
        values.dictionary = read_dictionary(arena, &values, encoding);
    }
    if (kind == ORC_TIMESTAMP && layout->zone.size && !str_is(layout->zone, "GMT") && !str_is(layout->zone, "UTC"))
        values.zone = zone_find(layout->zone);
    return values;
}

/* Some writers store an unsigned value as it is, so the high bits are not checked. */
KERNEL void narrow(void *restrict out, const u64 *numbers, size_t count, u32 width)
{
    for (size_t i = 0; i < count && width == sizeof(u32); i++)
        ((u32 *)out)[i] = numbers[i];
    for (size_t i = 0; i < count && width == sizeof(u16); i++)
        ((u16 *)out)[i] = numbers[i];
}

static const Vector *read_integers(OrcValues *values, Arena *arena, u32 count)
{
    const Type *type = values->node->type;
    const void *numbers = orc_read_runs(&values->data, arena, count);
    if (type->width == sizeof(u8) || type->width == sizeof(u64))
        return vector_over(arena, type, numbers, NULL, count);
    Vector *vector = vector_new(arena, type, count);
    narrow(vector->data, numbers, count, type->width);
    return vector;
}

KERNEL bool are_all_below(const u64 *numbers, size_t count, u64 limit)
{
    u64 signs = 0;
    for (size_t i = 0; i < count; i++)
        signs |= numbers[i] | (limit - 1 - numbers[i]);
    return !(signs >> 63);
}

static const Vector *read_codes(OrcValues *values, Arena *arena, u32 count)
{
    const u64 *numbers = orc_read_runs(&values->data, arena, count);
    orc_expect(are_all_below(numbers, count, values->dictionary->rows - 1), "a code lies outside its dictionary");
    u32 *codes = ARENA_ARRAY(arena, u32, count);
    narrow(codes, numbers, count, sizeof(u32));
    return ARENA_NEW(arena, Vector, values->node->type, VECTOR_DICTIONARY, count, .entries = values->dictionary, codes);
}

INLINE i128 take_decimal(OrcStream *stream)
{
    orc_stream_fill(stream, ORC_LONGEST_DECIMAL);
    const u8 *at = stream->cursor.at;
    u64 low = 0;
    u32 size = 0;
    bool goes_on = true;
    for (; goes_on && size < 9; size++) {
        low |= (u64)(at[size] & 0x7f) << 7 * size;
        goes_on = at[size] >> 7;
    }
    u128 bits = low;
    for (; goes_on && size < ORC_LONGEST_DECIMAL; size++) {
        bits |= (u128)(at[size] & 0x7f) << 7 * size;
        goes_on = at[size] >> 7;
    }
    cursor_take(&stream->cursor, size);
    orc_expect(!goes_on, "a decimal is too long");
    return (i128)(bits >> 1 ^ -(bits & 1));
}

static i128 rescale(i128 value, i64 from, u32 to)
{
    orc_expect(from >= (i64)to - ORC_LARGEST_PRECISION && from <= to + ORC_LARGEST_PRECISION,
               "a decimal's scale is absurd");
    i128 factor = (i128)wide_low(wide_power_of_ten(from > to ? from - to : to - from));
    if (from > to)
        return value / factor;
    orc_expect(!__builtin_mul_overflow(value, factor, &value), "a decimal does not fit its type");
    return value;
}

/* Each value has a scale of its own. */
static const Vector *read_decimals(OrcValues *values, Arena *arena, u32 count)
{
    const Type *type = values->node->type;
    const i64 *scales = orc_read_runs(&values->sizes, arena, count);
    Vector *vector = vector_new(arena, type, count);
    for (size_t i = 0; i < count; i++) {
        i128 value = take_decimal(&values->data.stream);
        if (UNLIKELY(scales[i] != type->scale))
            value = rescale(value, scales[i], type->scale);
        orc_expect(wide_fits(wide_of_i128(value), true, type->width, true), "a decimal does not fit its type");
        wide_store((u8 *)vector->data + i * type->width, type->width, wide_of_i128(value));
    }
    return vector;
}

/* The low three bits count the zeros that were dropped. ClickHouse writes negative fractions before 1970. */
static void restore_zeros(i64 *nanoseconds, u32 count)
{
    static const i64 factors[] = { 1, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000 };
    for (u32 i = 0; i < count; i++) {
        i64 digits = nanoseconds[i] >> 3;
        orc_expect(digits > -ORC_NANOSECONDS && digits < ORC_NANOSECONDS, "a time has too many nanoseconds");
        nanoseconds[i] = digits * factors[nanoseconds[i] & 7];
    }
}

/* A time without a zone is what the writer's clocks showed, and is read as if that had been UTC. */
static void count_from_1970(i64 *seconds, const i64 *nanoseconds, u32 count, const Zone *zone)
{
    const i64 farthest = (i64)1 << 39;
    i64 epoch = zone ? zone_to_utc(zone, ORC_EPOCH) : ORC_EPOCH;
    ZonePeriod period = { 0 };
    for (u32 i = 0; i < count; i++) {
        if (UNLIKELY(seconds[i] < -farthest || seconds[i] > farthest))
            fail(VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE, "The ORC data has a time that is over 17,000 years away");
        i64 utc = seconds[i] + epoch;
        /* Writers round milliseconds towards zero to get the seconds. */
        utc -= utc < 0 && nanoseconds[i] >= ORC_NANOSECONDS / 1000;
        seconds[i] = zone ? utc + zone_offset(zone, &period, utc) : utc;
    }
}

INLINE bool make_ticks(i64 *ticks, const i64 *seconds, const i64 *nanoseconds, u32 count, i64 tick_nanoseconds)
{
    bool fits = true;
    for (u32 i = 0; i < count; i++) {
        i128 exact = (i128)seconds[i] * (ORC_NANOSECONDS / tick_nanoseconds) + nanoseconds[i] / tick_nanoseconds;
        ticks[i] = (i64)exact;
        fits &= exact == ticks[i];
    }
    return fits;
}

static const Vector *read_times(OrcValues *values, Arena *arena, u32 count)
{
    i64 *seconds = orc_read_runs(&values->data, arena, count);
    i64 *nanoseconds = orc_read_runs(&values->sizes, arena, count);
    restore_zeros(nanoseconds, count);
    count_from_1970(seconds, nanoseconds, count, values->zone);
    const Type *type = values->node->type;
    Vector *times = vector_new(arena, type, count);
    if (make_ticks(times->data, seconds, nanoseconds, count, 1))
        return times;
    u32 scale = 8;
    while (!make_ticks(times->data, seconds, nanoseconds, count, (i64)powers_of_ten[9 - scale]))
        scale--;
    times->type = type_with_flags(arena, type_datetime64(arena, scale, type->zone), type->nullable, false);
    return times;
}

const Vector *orc_values_read(OrcValues *values, Arena *arena, u32 count)
{
    const Type *type = values->node->type;
    if (values->dictionary)
        return read_codes(values, arena, count);
    if (type->id == TYPE_STRING)
        return vector_over(arena, type, read_strings(arena, &values->sizes, &values->data.stream, count), NULL, count);
    if (type_is_float(type))
        return vector_over(arena, type, orc_stream_take(&values->data.stream, arena, (size_t)count * type->width), NULL,
                           count);
    if (type->id == TYPE_DECIMAL)
        return read_decimals(values, arena, count);
    return (type->id == TYPE_DATETIME64 ? read_times : read_integers)(values, arena, count);
}
