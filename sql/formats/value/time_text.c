#include "sql/formats/value/time_text.h"

#include "sql/formats/value/bytes.h"
#include "sql/formats/value/digits.h"
#include "sql/formats/value/number.h"

#define PLAIN_DATE_SIZE 10
#define PLAIN_TIME_SIZE 19
#define LONGEST_NUMBER 19
#define LONGEST_SHORT_TIMESTAMP 12
#define YEAR_DIGITS 4

typedef struct {
    const char *at;
    const char *end;
    u32 flags;
    TimeText *time;
    u64 year;
    u64 month;
    u64 day;
    u64 hour;
    u64 minute;
    u64 second;
} Scan;

typedef char Name[sizeof "september"];

static const Name month_names[] = { "january", "february", "march",     "april",   "may",      "june",
                                    "july",    "august",   "september", "october", "november", "december" };
static const Name day_names[] = { "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday" };

INLINE bool take_one_of(Scan *scan, const char *bytes)
{
    bool found = false;
    for (size_t i = 0, count = strlen(bytes); scan->at < scan->end && i < count; i++)
        found |= *scan->at == bytes[i];
    scan->at += found;
    return found;
}

INLINE void skip_all_of(Scan *scan, const char *bytes)
{
    while (take_one_of(scan, bytes))
        ;
}

/* Returns how many digits it took, at most `most`. */
static u32 take_number(Scan *scan, u32 most, u64 *value)
{
    u32 count = 0;
    for (*value = 0; count < most && scan->at < scan->end && byte_is_digit(*scan->at); count++)
        *value = 10 * *value + (*scan->at++ - '0');
    return count;
}

static Str peek_word(const Scan *scan)
{
    const char *end = scan->at;
    while (end < scan->end && byte_is_letter(*end))
        end++;
    return str_between(scan->at, end);
}

static bool take_word(Scan *scan, const char *words)
{
    Str word = peek_word(scan);
    bool found = word.size && str_is_one_of(word, words);
    scan->at += found ? word.size : 0;
    return found;
}

/* The number, from 1, of the name that the next word is or abbreviates; else 0. */
static u32 take_name(Scan *scan, const Name *names, u32 count)
{
    Str word = peek_word(scan);
    for (u32 i = 0; i < count && word.size >= 3; i++) {
        if (word.size <= strlen(names[i]) && str_equal_ignoring_case(word, (Str){ names[i], word.size })) {
            scan->at += word.size;
            return i + 1;
        }
    }
    return 0;
}

static bool take_month_name(Scan *scan)
{
    scan->month = take_name(scan, month_names, COUNT_OF(month_names));
    return scan->month;
}

static void take_fraction(Scan *scan)
{
    if (!take_one_of(scan, "."))
        return;
    u64 digits;
    u32 count = take_number(scan, 9, &digits);
    scan->at = bytes_skip_digits(scan->at, scan->end);
    scan->time->nanoseconds = digits * powers_of_ten[9 - count];
    scan->time->has_fraction = true;
}

/* Seconds since 1970, or thousandths, millionths or billionths of them. */
static bool take_timestamp(Scan *scan, u64 number, u32 digits)
{
    if (digits != 9 && digits != 10 && digits != 13 && digits != 16 && digits != 19)
        return false;
    u32 places = digits > 10 ? digits - 10 : 0;
    *scan->time =
        (TimeText){ SPELLING_DIGITS, (i64)(number / powers_of_ten[places]),
                    number % powers_of_ten[places] * powers_of_ten[9 - places], .has_offset = true, .has_time = true };
    if (!places)
        take_fraction(scan);
    return scan->at == scan->end;
}

static bool take_day_and_month(Scan *scan, u64 first)
{
    u64 second;
    if (!take_number(scan, 2, &second) || !take_one_of(scan, "-/.") || take_number(scan, 4, &scan->year) != 4)
        return false;
    TimeSpelling spelling = first > 12 ? SPELLING_DAY_FIRST : second > 12 ? SPELLING_MONTH_FIRST : SPELLING_EITHER;
    bool is_settled = (scan->flags & (TEXT_BEST_EFFORT | TEXT_MONTH_FIRST)) && !(scan->flags & TEXT_AS_CAST);
    bool month_first =
        spelling == SPELLING_EITHER || is_settled ? scan->flags & TEXT_MONTH_FIRST : spelling == SPELLING_MONTH_FIRST;
    scan->time->spelling = spelling;
    scan->day = month_first ? second : first;
    scan->month = month_first ? first : second;
    return true;
}

static bool take_date(Scan *scan)
{
    scan->time->spelling = SPELLING_WORDS;
    if (take_name(scan, day_names, COUNT_OF(day_names)))
        skip_all_of(scan, ", ");
    if (take_month_name(scan)) {
        skip_all_of(scan, ". ");
        take_number(scan, 2, &scan->day);
        take_word(scan, "st nd rd th");
        skip_all_of(scan, ", ");
        return take_number(scan, 4, &scan->year) == 4;
    }
    u64 first;
    u32 digits = take_number(scan, 4, &first);
    if (digits == 4) {
        bool has_separators = take_one_of(scan, "-/.");
        scan->time->spelling = has_separators ? SPELLING_ISO : SPELLING_DIGITS;
        scan->year = first;
        if (!has_separators)
            return take_number(scan, 2, &scan->month) == 2 && take_number(scan, 2, &scan->day) == 2;
        return (take_month_name(scan) || take_number(scan, 2, &scan->month)) && take_one_of(scan, "-/.") &&
               take_number(scan, 2, &scan->day);
    }
    take_word(scan, "st nd rd th");
    if (!digits || digits > 2 || !take_one_of(scan, "-/. "))
        return false;
    skip_all_of(scan, " ");
    if (!take_month_name(scan))
        return take_day_and_month(scan, first);
    scan->day = first;
    skip_all_of(scan, "-/., ");
    return take_number(scan, 4, &scan->year) == 4;
}

static bool take_clock(Scan *scan)
{
    if (!take_number(scan, 2, &scan->hour))
        return true;
    scan->time->has_time = true;
    bool has_colons = take_one_of(scan, ":");
    if (take_number(scan, 2, &scan->minute) != 2 && has_colons)
        return false;
    if (!has_colons || take_one_of(scan, ":")) {
        if (take_number(scan, 2, &scan->second) != 2 && has_colons)
            return false;
        take_fraction(scan);
    }
    skip_all_of(scan, " ");
    bool is_afternoon = take_word(scan, "pm");
    if (is_afternoon || take_word(scan, "am")) {
        if (scan->hour > 12)
            return false;
        scan->hour = scan->hour % 12 + (is_afternoon ? 12 : 0);
    }
    return true;
}

static bool take_offset(Scan *scan)
{
    skip_all_of(scan, " ");
    scan->time->has_offset = take_word(scan, "z utc gmt");
    if (!scan->time->has_time || !take_one_of(scan, "+-"))
        return true;
    i32 sign = scan->at[-1] == '-' ? -1 : 1;
    u64 hours;
    u64 minutes;
    u32 digits = take_number(scan, 2, &hours);
    take_one_of(scan, ":");
    digits *= take_number(scan, 2, &minutes) != 1;
    scan->time->has_offset = true;
    scan->time->offset = sign * (i32)(hours * SECONDS_PER_HOUR + minutes * SECONDS_PER_MINUTE);
    return digits && hours < 24 && minutes < 60;
}

static bool exists(const Scan *scan)
{
    if (scan->month < 1 || scan->month > 12 || scan->day < 1 || scan->day > 31)
        return false;
    return (scan->flags & TEXT_AS_CAST) || (scan->day <= calendar_month_days((i32)scan->year, scan->month) &&
                                            scan->hour < 24 && scan->minute < 60 && scan->second < 60);
}

INLINE bool starts_a_name(u32 letters, const Name *names, u32 count)
{
    bool found = false;
#pragma GCC unroll 12
    for (u32 i = 0; i < count; i++)
        found |= (load_u32(names[i]) & 0xffffff) == letters;
    return found;
}

bool time_text_starts_well(Str text)
{
    if (text.size && byte_is_digit(text.data[0]))
        return true;
    if (text.size <= 3)
        return false;
    u32 letters = (load_u32(text.data) | 0x202020) & 0xffffff;
    return starts_a_name(letters, month_names, COUNT_OF(month_names)) ||
           starts_a_name(letters, day_names, COUNT_OF(day_names));
}

TextStatus time_text_parse(Str text, u32 flags, TimeText *time)
{
    *time = (TimeText){ 0 };
    if (!time_text_starts_well(text))
        return TEXT_MALFORMED;
    Scan scan = { text.data, str_end(text), flags, time };
    u64 number;
    u32 digits = take_number(&scan, LONGEST_NUMBER, &number);
    if (digits > 8 && digits != 14)
        return take_timestamp(&scan, number, digits) ? TEXT_OK : TEXT_MALFORMED;

    /* A date starts with a name, a day or month, a year, or all eight of its digits. */
    bool is_date = digits <= 2 || digits == YEAR_DIGITS || digits >= 8;
    scan.at = text.data;
    if (!is_date || !take_date(&scan))
        return TEXT_MALFORMED;
    bool is_separated = take_one_of(&scan, "T, ") || time->spelling == SPELLING_DIGITS;
    skip_all_of(&scan, " ");
    if ((is_separated && !take_clock(&scan)) || !take_offset(&scan) || scan.at != scan.end)
        return TEXT_MALFORMED;
    /* 0000-00-00 is how other databases write no date. */
    if (!scan.year && !scan.month && !scan.day) {
        time->has_offset = true;
        return TEXT_OK;
    }
    if (!exists(&scan))
        return TEXT_MALFORMED;
    time->seconds = (i64)calendar_days((i32)scan.year, scan.month, scan.day) * SECONDS_PER_DAY +
                    (i64)(scan.hour * SECONDS_PER_HOUR + scan.minute * SECONDS_PER_MINUTE + scan.second);
    bool is_settled = flags & (TEXT_AS_CAST | TEXT_BEST_EFFORT | TEXT_MONTH_FIRST);
    return time->spelling == SPELLING_EITHER && scan.day != scan.month && !is_settled ? TEXT_AMBIGUOUS : TEXT_OK;
}

/* Three numbers of two digits around two separators, as in 10:20:30, each in the low byte of its three. */
INLINE bool read_triple(const char *at, char separator, u64 *numbers)
{
    const u64 separators = 0x0000010000010000;
    u64 digits = load_u64(at) ^ (0x3030003030003030 | separators * separator);
    *numbers = (digits & 0x00ff0000ff0000ff) * 10 + (digits >> 8 & 0x00ff0000ff0000ff);
    return digits_are_valid(digits) && !(digits & separators * 0xff);
}

INLINE bool read_plain_date(const char *at, i32 *days)
{
    u64 numbers;
    if (!read_triple(at + 2, '-', &numbers) || !byte_is_digit(at[0]) || !byte_is_digit(at[1]))
        return false;
    i32 year = (at[0] - '0') * 1000 + (at[1] - '0') * 100 + (u8)numbers;
    u32 month = (u8)(numbers >> 24);
    u32 day = (u8)(numbers >> 48);
    if (month - 1 >= 12 || !day || (day > 28 && day > calendar_month_days(year, month)))
        return false;
    *days = calendar_days(year, month, day);
    return true;
}

/* What follows the date. */
INLINE bool read_plain_clock(Str text, TimeText *time)
{
    u64 numbers;
    char between = text.data[PLAIN_DATE_SIZE];
    if (text.size < PLAIN_TIME_SIZE || (between != ' ' && between != 'T') ||
        !read_triple(text.data + PLAIN_DATE_SIZE + 1, ':', &numbers))
        return false;
    u32 hour = (u8)numbers;
    u32 minute = (u8)(numbers >> 24);
    u32 second = (u8)(numbers >> 48);
    time->seconds += hour * SECONDS_PER_HOUR + minute * SECONDS_PER_MINUTE + second;
    time->has_time = true;
    time->has_offset = str_end(text)[-1] == 'Z';
    size_t rest = text.size - PLAIN_TIME_SIZE - time->has_offset;
    if (rest) {
        u64 digits;
        if (rest > 10 || text.data[PLAIN_TIME_SIZE] != '.' ||
            !digits_read(text.data + PLAIN_TIME_SIZE + 1, rest - 1, &digits))
            return false;
        time->nanoseconds = digits * powers_of_ten[10 - rest];
        time->has_fraction = true;
    }
    return hour < 24 && minute < 60 && second < 60;
}

bool time_text_parse_plain(Str text, TimeText *time)
{
    i32 days;
    if (text.size < PLAIN_DATE_SIZE || !read_plain_date(text.data, &days))
        return false;
    *time = (TimeText){ SPELLING_ISO, (i64)days * SECONDS_PER_DAY };
    return text.size == PLAIN_DATE_SIZE || read_plain_clock(text, time);
}

/* Stores the nearest value that the type holds. `count` is days for a date, else seconds. */
INLINE TextStatus store(const Type *type, i64 count, u32 nanoseconds, void *value)
{
    i64 kept;
    if (type->id == TYPE_DATE) {
        kept = *(u16 *)value = MIN(MAX(count, 0), UINT16_MAX);
    } else if (type->id == TYPE_DATE32) {
        kept = *(i32 *)value = (i32)MIN(MAX(count, FIRST_DATE32), LAST_DATE32);
    } else if (type->id == TYPE_DATETIME) {
        kept = *(u32 *)value = MIN(MAX(count, 0), UINT32_MAX);
    } else {
        i128 ticks = (i128)count * powers_of_ten[type->scale];
        ticks += nanoseconds / (u32)powers_of_ten[9 - type->scale];
        *(i64 *)value = (i64)MIN(MAX(ticks, INT64_MIN), INT64_MAX);
        return *(i64 *)value == ticks ? TEXT_OK : TEXT_OUT_OF_RANGE;
    }
    return kept == count ? TEXT_OK : TEXT_OUT_OF_RANGE;
}

/* toDateTimeOrNull and its like take any short number but a year for seconds since 1970, even 20240309. */
static bool read_short_timestamp(const Type *type, Str text, void *value)
{
    TimeText time = { 0 };
    Scan scan = { text.data, str_end(text), .time = &time };
    u64 seconds;
    if (take_number(&scan, LONGEST_SHORT_TIMESTAMP, &seconds) <= YEAR_DIGITS)
        return false;
    if (type->id == TYPE_DATETIME64)
        take_fraction(&scan);
    store(type, (i64)seconds, time.nanoseconds, value);
    return scan.at == scan.end;
}

TextStatus time_read(TimeReader *reader, Str text, void *value)
{
    if (reader->iso_only && (!text.size || !byte_is_digit(text.data[0])))
        return TEXT_MALFORMED;
    bool is_basic_cast = (reader->flags & TEXT_BASIC) && (reader->flags & TEXT_AS_CAST);
    if (is_basic_cast && type_is_datetime(reader->type) && read_short_timestamp(reader->type, text, value))
        return TEXT_OK;
    /* MySQL's way to write no date. */
    if (str_is(text, "0000-00-00") || str_is(text, "0000-00-00 00:00:00"))
        return store(reader->type, reader->type->id == TYPE_DATE32 ? FIRST_DATE32 : 0, 0, value);
    TimeText time;
    TextStatus status = time_text_parse(text, reader->flags, &time);
    if (status != TEXT_OK)
        return status;
    if (reader->iso_only && (time.spelling > SPELLING_DIGITS || (time.spelling == SPELLING_ISO && time.has_offset)))
        return TEXT_MALFORMED;
    i64 count;
    if (type_is_date(reader->type)) {
        if (time.spelling == SPELLING_DIGITS && time.has_time)
            return TEXT_MALFORMED;
        count = floor_divide(time.seconds, SECONDS_PER_DAY);
    } else if (time.has_offset) {
        count = time.seconds - time.offset;
    } else {
        count = zone_to_utc_near(reader->zone, &reader->period, time.seconds);
    }
    status = store(reader->type, count, time.nanoseconds, value);
    return reader->flags & TEXT_AS_CAST ? TEXT_OK : status;
}

/* Ticks may have 19 digits, which is more than a Decimal64 holds. */
static TextStatus read_seconds(u32 scale, Str text, i64 *value)
{
    i128 ticks = 0;
    TextStatus status =
        number_parse_decimal(&(Type){ .width = sizeof ticks, .precision = 19, .scale = scale }, 0, text, &ticks);
    *value = (i64)ticks;
    return status == TEXT_OK && *value != ticks ? TEXT_OUT_OF_RANGE : status;
}

TextStatus time_read_number(TimeReader *reader, Str text, void *value)
{
    /* A DateTime64 takes a whole number as ticks, and one with a point as seconds. */
    const Type *type = reader->type;
    if (type->id == TYPE_DATETIME64 && bytes_contain(text, '.'))
        return read_seconds(type->scale, text, value);
    i64 count;
    TextStatus status = number_parse_integer(type_of(TYPE_INT64), 0, text, &count);
    if (status != TEXT_OK || type->id != TYPE_DATETIME64)
        return status == TEXT_OK ? store(type, count, 0, value) : status;
    *(i64 *)value = count;
    return TEXT_OK;
}

u32 time_read_run(TimeReader *reader, const Str *texts, u32 count, void *values)
{
    const Type type = *reader->type;
    const char *known = NULL; /* the last date that was read */
    i32 days = 0;
    for (u32 i = 0; i < count; i++) {
        Str text = texts[i];
        if (text.size < PLAIN_DATE_SIZE)
            return i;
        bool is_known = known && memcmp(text.data, known, PLAIN_DATE_SIZE) == 0;
        if (!is_known && !read_plain_date(text.data, &days))
            return i;
        known = text.data;
        TimeText time = { .seconds = (i64)days * SECONDS_PER_DAY };
        bool has_clock = text.size > PLAIN_DATE_SIZE;
        if (has_clock &&
            (type_is_date(&type) || !read_plain_clock(text, &time) || (time.has_offset && reader->iso_only)))
            return i;
        i64 number = type_is_date(&type) ? days
                     : time.has_offset   ? time.seconds
                                         : zone_to_utc_near(reader->zone, &reader->period, time.seconds);
        if (store(&type, number, time.nanoseconds, (char *)values + (size_t)i * type.width) != TEXT_OK)
            return i;
    }
    return count;
}
