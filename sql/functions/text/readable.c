/* Numbers for people to read, and back. */
#include <math.h>

#include "sql/formats/value/digits.h"
#include "sql/formats/value/float_text.h"
#include "sql/formats/value/number.h"
#include "sql/formats/write/utf8.h"
#include "sql/functions/text/signature.h"

enum { BINARY = FAMILY_FLAG, IN_WORDS = FAMILY_FLAG << 1 };

/* Every whole number below this is exact as a float, and a hundred times it fits in 64 bits. */
#define EXACT_LIMIT 0x1p53
#define WIDEST_BAR 1000
#define USUAL_BAR 80
#define EIGHTHS 8

static const char *const binary_units[] = { " B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB", " ZiB", " YiB", 0 };
static const char *const decimal_units[] = { " B", " KB", " MB", " GB", " TB", " PB", " EB", " ZB", " YB", 0 };
// clang-format off
static const char *const word_units[] = {
    "", " thousand", " million", " billion", " trillion", " quadrillion", " quintillion", " sextillion", " septillion",
    " octillion", " nonillion", " decillion", " undecillion", " duodecillion", " tredecillion", " quattuordecillion",
    " quindecillion", " sexdecillion", " septendecillion", " octodecillion", " novemdecillion", " vigintillion", 0,
};
// clang-format on

static void add_whole(Buffer *out, u64 value)
{
    out->size = digits_put(buffer_reserve(out, NUMBER_TEXT_SIZE), value) - out->data;
}

/* Of a magnitude below EXACT_LIMIT. The product is exact, so only a true half rounds up. */
INLINE u64 hundredths_in(f64 magnitude)
{
    u64 bits = bits_of_f64(magnitude);
    u64 leading_one = (u64)1 << 52;
    u64 places = 1075 - (bits >> 52);
    return places < 64 ? (((bits % leading_one + leading_one) * 200 >> places) + 1) / 2 : 0;
}

static Str scaled(const Batch *batch, u32 row, Buffer *out)
{
    bool binary = call_has(batch->call, BINARY);
    const char *const *unit = binary ? binary_units : call_has(batch->call, IN_WORDS) ? word_units : decimal_units;
    f64 step = binary ? KIB : 1000;
    f64 value = argument_f64(batch, 0, row);
    for (; fabs(value) >= step && unit[1]; unit++)
        value /= step;
    if (fabs(value) < EXACT_LIMIT) {
        u64 hundredths = hundredths_in(fabs(value));
        char *at = buffer_reserve(out, NUMBER_TEXT_SIZE);
        *at = '-';
        at = digits_put(at + (signbit(value) != 0), hundredths / 100);
        *at++ = '.';
        out->size = digits_put_padded(at, hundredths % 100, 2) - out->data;
    } else {
        buffer_printf(out, "%.2f", isnan(value) ? NAN : value);
    }
    buffer_add_text(out, *unit);
    return WRITTEN;
}
STRING_KERNEL(scaled)

static void skip_spaces(Str *text)
{
    while (text->size && ascii_is_space(text->data[0]))
        *text = str_from(*text, 1);
}

/* Takes a number, and the spaces after it, off the front. */
static bool take_number(Str *text, f64 *value)
{
    bool out_of_range = false;
    const char *end = float_read_f64(text->data, text->data + text->size, value, &out_of_range);
    bool found = end > text->data && !out_of_range;
    *text = str_from(*text, end - text->data);
    skip_spaces(text);
    return found;
}

/* The bytes in a unit from B to EB or EiB, in any letter case, or else 0. */
static f64 unit_size(Str name)
{
    enum { UNITS_READ = 7 };
    if (name.size == 0 || name.size > 3 || ascii_upper(name.data[name.size - 1]) != 'B')
        return 0;
    if (name.size == 1)
        return 1;
    if (name.size == 3 && ascii_lower(name.data[1]) != 'i')
        return 0;
    f64 size = 1;
    for (u32 power = 1; power < UNITS_READ; power++) {
        size *= name.size == 3 ? KIB : 1000;
        if (ascii_upper(name.data[0]) == (u8)decimal_units[power][1])
            return size;
    }
    return 0;
}

/* Returns what is wrong with the text, if anything, and then sets `*code`. */
static const char *read_size(Str text, u64 *bytes, ErrorCode *code)
{
    f64 value;
    bool is_indented = text.size && ascii_is_space(text.data[0]);
    *code = is_indented ? CANNOT_PARSE_INPUT_ASSERTION_FAILED : CANNOT_PARSE_NUMBER;
    text = str_from(text, str_starts_with(text, STR("+")));
    if (!take_number(&text, &value))
        return "it does not start with a number";
    f64 scale = unit_size(text);
    *code = BAD_ARGUMENTS;
    if (!(value >= 0 && value * scale < 0x1p64))
        return "it is out of range";
    *code = CANNOT_PARSE_TEXT;
    *bytes = (u64)ceil(value * scale);
    return scale == 0 ? "it does not end with a unit such as B, KB or MiB" : NULL;
}

static const Vector *run_parse_size(const Batch *batch)
{
    u64 *sizes = ARENA_ZEROED(batch->arena, u64, batch->rows);
    u8 *nulls = ARENA_ARRAY(batch->arena, u8, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        Str text = argument_str(batch, 0, row);
        ErrorCode code;
        const char *fault = read_size(text, &sizes[row], &code);
        if (fault && call_has(batch->call, CAN_FAIL))
            fail(code, "'%.*s' is not a size: %s", STR_ARG(text), fault);
        nulls[row] = fault != NULL;
    }
    return vector_over(batch->arena, batch->call->result, sizes, call_has(batch->call, OR_NULL) ? nulls : NULL,
                       batch->rows);
}

#define DAY 86400.0

/* From the longest. One lasts `seconds / parts` seconds. */
static const struct {
    const char *plural;
    Str other_names[9]; /* ends with an empty one */
    f64 seconds;
    u32 parts;
} periods[] = {
    { "years", { STR("y"), STR("yr"), STR("year") }, 365 * DAY, 1 },
    { "months", { STR("mo"), STR("month") }, 30.5 * DAY, 1 },
    { "weeks", { STR("w"), STR("week") }, 7 * DAY, 1 },
    { "days", { STR("d"), STR("day") }, DAY, 1 },
    { "hours", { STR("h"), STR("hr"), STR("hour") }, 3600, 1 },
    { "minutes", { STR("m"), STR("min"), STR("minute") }, 60, 1 },
    { "seconds", { STR("s"), STR("sec"), STR("second") }, 1, 1 },
    { "milliseconds", { STR("ms"), STR("msec"), STR("millisec"), STR("millisecond") }, 1, 1000 },
    { "microseconds",
      { STR("us"), STR("usec"), STR("microsec"), STR("μs"), STR("µs"), STR("μsec"), STR("µsec"), STR("microsecond") },
      1,
      1000000 },
    { "nanoseconds", { STR("ns"), STR("nsec"), STR("nanosec"), STR("nanosecond") }, 1, 1000000000 },
};
enum { YEARS, WEEKS = 2, SECONDS = 6, MICROSECONDS = 8, NANOSECONDS, PERIODS };

static u32 period_argument(const Batch *batch, u32 index, u32 row, u32 if_absent)
{
    Str name = index < batch->call->count ? argument_str(batch, index, row) : STR("");
    for (u32 period = 0; name.size && period < PERIODS; period++) {
        if (period != WEEKS && str_is(name, periods[period].plural))
            return period;
    }
    if (name.size)
        fail(BAD_ARGUMENTS, "'%.*s' is not a unit: they run from 'nanoseconds' to 'years'", STR_ARG(name));
    return if_absent;
}

static void add_period(Buffer *out, f64 count, u32 period)
{
    if (count < EXACT_LIMIT)
        add_whole(out, (u64)count);
    else
        buffer_printf(out, "%.0f", count);
    buffer_add_byte(out, ' ');
    buffer_add(out, periods[period].plural, strlen(periods[period].plural) - (count == 1));
}

static Str time_delta(const Batch *batch, u32 row, Buffer *out)
{
    u32 first = period_argument(batch, 1, row, YEARS);
    u32 last = period_argument(batch, 2, row, first > SECONDS ? NANOSECONDS : SECONDS);
    if (last < first)
        fail(BAD_ARGUMENTS, "The smallest unit, %s, is longer than the largest", periods[last].plural);
    f64 value = argument_f64(batch, 0, row);
    if (!isfinite(value)) {
        buffer_add_text(out, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
        return WRITTEN;
    }
    buffer_add(out, "-", value < 0);
    f64 seconds = floor(fabs(value));
    u32 nanoseconds = (u32)MIN(round((fabs(value) - seconds) * 1e9), 1e9 - 1);
    bool has_whole_part = seconds > 0;
    f64 counts[PERIODS] = { 0 };
    u32 left = 0;
    for (u32 period = first; period <= last; period++) {
        if (period == WEEKS || (period < SECONDS && seconds < periods[period].seconds))
            continue;
        u32 nanoseconds_each = periods[NANOSECONDS].parts / periods[period].parts;
        u32 from_fraction = nanoseconds / nanoseconds_each;
        counts[period] = floor(seconds * periods[period].parts / periods[period].seconds) + from_fraction;
        seconds = period >= SECONDS || seconds >= EXACT_LIMIT ? 0 : seconds - counts[period] * periods[period].seconds;
        nanoseconds %= nanoseconds_each;
        left += counts[period] > 0;
    }
    /* Something is always written before the parts of a second. */
    u32 unit_of_zero = first > SECONDS ? (left ? PERIODS : last) : has_whole_part ? PERIODS : SECONDS;
    left += unit_of_zero <= last;
    for (u32 period = first; left; period++) {
        if (counts[period] > 0 || period == unit_of_zero) {
            add_period(out, counts[period], period);
            left--;
            buffer_add_text(out, left > 1 ? ", " : left ? " and " : "");
        }
    }
    return WRITTEN;
}
STRING_KERNEL(time_delta)

static u32 period_named(Str name)
{
    for (u32 period = 0; name.size && period < PERIODS; period++) {
        if (periods[period].plural[0] != name.data[0] && period != MICROSECONDS)
            continue;
        for (const Str *other = periods[period].other_names; other->size; other++) {
            if (other->data[0] == name.data[0] && str_equal(*other, name))
                return period;
        }
        if (str_is(name, periods[period].plural))
            return period;
    }
    fail(BAD_ARGUMENTS, "'%.*s' is not a unit of time", STR_ARG(name));
}

INLINE u64 parse_time_delta(const Batch *batch, u32 row, Str text)
{
    f64 total = 0;
    Str rest = text;
    skip_spaces(&rest);
    do {
        f64 count;
        if (rest.size == 0 || !ascii_is_digit(rest.data[0]) || !take_number(&rest, &count))
            fail(BAD_ARGUMENTS, "'%.*s' is not a length of time: a number is missing", STR_ARG(text));
        size_t size = 0;
        while (size < rest.size && byte_is_in_token(rest.data[size]) && !ascii_is_digit(rest.data[size]))
            size++;
        u32 period = period_named(str_slice(rest, 0, size));
        total += count * (periods[period].seconds / periods[period].parts);
        while (size < rest.size && byte_is_one_of(rest.data[size], " ;-+,:"))
            size++;
        rest = str_from(rest, size);
    } while (rest.size);
    return bits_of_f64(total);
}
NUMBER_KERNEL(parse_time_delta, f64)

/* Each is a view of the widest bar that ends in the same part of a cell. */
static const Vector *run_bar(const Batch *batch)
{
    static const f64 usual = USUAL_BAR;
    const char *const *ends = batch->call->data;
    Operand values = operand_of(batch->arguments[0]);
    Operand lows = operand_of(batch->arguments[1]);
    Operand highs = operand_of(batch->arguments[2]);
    Operand widths = batch->call->count > 3 ? operand_of(batch->arguments[3]) : (Operand){ &usual };
    Str *restrict bars = ARENA_ARRAY(batch->arena, Str, batch->rows);
    for (u32 row = 0, rows = batch->rows; row < rows; row++) {
        f64 value = OPERAND_AT(f64, values, row);
        f64 low = OPERAND_AT(f64, lows, row);
        f64 high = OPERAND_AT(f64, highs, row);
        f64 widest = OPERAND_AT(f64, widths, row);
        if (!(widest >= 1 && widest <= WIDEST_BAR))
            fail(isnan(widest) ? BAD_ARGUMENTS : ARGUMENT_OUT_OF_BOUND, "A bar's width must be from 1 to %d",
                 WIDEST_BAR);
        f64 width = value <= low || isnan(low) ? 0 : value >= high ? widest : (value - low) / (high - low) * widest;
        u32 eighths = width > 0 ? (u32)(MIN(width, widest) * EIGHTHS) : 0;
        size_t size = CEIL_DIV(eighths, EIGHTHS) * strlen("█");
        bars[row] = (Str){ ends[eighths % EIGHTHS] - size, size };
    }
    return vector_over(batch->arena, batch->call->result, bars, NULL, batch->rows);
}

static void bind_bar(Context *context, Call *call)
{
    enum { PAST_THINNEST_BLOCK = 0x2590 };
    bind_text(context, call);
    const char **ends = ARENA_ARRAY(context->shared, const char *, EIGHTHS);
    Buffer text = { context->arena };
    for (u32 last = 0; last < EIGHTHS; last++) {
        text.size = 0;
        for (u32 cell = 1; cell < WIDEST_BAR; cell++)
            buffer_add_text(&text, "█");
        character_add(&text, PAST_THINNEST_BLOCK - (last ? last : EIGHTHS));
        ends[last] = (const char *)arena_copy(context->shared, text.data, text.size) + text.size;
    }
    call->data = ends;
}

INLINE u64 visible_width(const Batch *batch, u32 row, Str text)
{
    return vector_is_null(batch->arguments[0], row) ? strlen("NULL") : utf8_width(text, 0);
}
NUMBER_KERNEL(visible_width, u64)

// clang-format off
const Function readable_functions[] = {
    { "formatReadableSize", 1, 1, bind_text, run_scaled, SIGNATURE("f", TYPE_STRING, BINARY), "format_bytes",
      .doc = "A number of bytes in the largest unit that suits it.",
      .example = { "formatReadableSize(123456789)", "117.74 MiB" } },
    { "formatReadableDecimalSize", 1, 1, bind_text, run_scaled, SIGNATURE("f", TYPE_STRING),
      .doc = "As formatReadableSize, in powers of 1000.", .example = { "formatReadableDecimalSize(1500)", "1.50 KB" } },
    { "formatReadableQuantity", 1, 1, bind_text, run_scaled, SIGNATURE("f", TYPE_STRING, IN_WORDS),
      .doc = "A number in thousands, millions and so on.", .example = { "formatReadableQuantity(2e6)", "2.00 million" } },
    { "formatReadableTimeDelta", 1, 3, bind_text, run_time_delta, SIGNATURE("fc", TYPE_STRING, CAN_FAIL),
      .doc = "Seconds in words, from a largest unit to a smallest.",
      .example = { "formatReadableTimeDelta(61)", "1 minute and 1 second" } },
    { "parseReadableSize", 1, 1, bind_text, run_parse_size, SIGNATURE("s", TYPE_UINT64, CAN_FAIL),
      .doc = "The bytes in a size with a unit, rounded up.", .example = { "parseReadableSize('1.5 KiB')", "1536" } },
    { "parseReadableSizeOrNull", 1, 1, bind_text, run_parse_size, SIGNATURE("s", TYPE_UINT64, OR_NULL),
      .doc = "As parseReadableSize, or NULL.", .example = { "parseReadableSizeOrNull('big')", "\\N" } },
    { "parseReadableSizeOrZero", 1, 1, bind_text, run_parse_size, SIGNATURE("s", TYPE_UINT64),
      .doc = "As parseReadableSize, or 0.", .example = { "parseReadableSizeOrZero('big')", "0" } },
    { "parseTimeDelta", 1, 1, bind_text, run_parse_time_delta, SIGNATURE("s", TYPE_FLOAT64, CAN_FAIL),
      .doc = "The seconds in numbers with units of time.", .example = { "parseTimeDelta('1h 30m')", "5400" } },
    { "bar", 3, 4, bind_bar, run_bar, SIGNATURE("f", TYPE_STRING, CAN_FAIL),
      .doc = "Draws where a value lies between two others, in 80 cells or as many as given.",
      .example = { "bar(5, 0, 10, 3)", "█▌" } },
    { "visibleWidth", 1, 1, bind_text, run_visible_width, SIGNATURE("t", TYPE_UINT64), .takes_nulls = true,
      .doc = "The cells that a value takes in a terminal.", .example = { "visibleWidth('é中')", "3" } },
    { 0 },
};
// clang-format on
