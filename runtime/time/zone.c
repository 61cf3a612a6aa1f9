#include "runtime/time/zone.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/base/cursor.h"
#include "runtime/base/list.h"

#define LONGEST_NAME 63
#define LARGEST_FILE (64 * KIB)
/* A zone's yearly rule is written out to this year. Later times repeat the 400 years before it. */
#define LAST_RULE_YEAR 2600
#define CYCLE_SECONDS ((i64)DAYS_PER_400_YEARS * SECONDS_PER_DAY)
/* The times that fit 32 bits are indexed in slots of 12 days, few of which hold a change. */
#define SLOT_BITS 20
#define SLOTS (1 << (32 - SLOT_BITS))

typedef struct {
    i64 utc;
    i32 offset; /* from then on */
} Change;

struct Zone {
    Zone *next;
    Arena *arena;
    Str name;
    LIST(Change) changes; /* the first is at INT64_MIN, and one past the count is at INT64_MAX */
    const u16 *slots;     /* the change in force when each begins */
    bool repeats;
};

/* When in a year the clocks change: week 1 to 5 of a month, or, with no month, a day of the year. */
typedef struct {
    u32 month;
    u32 week;
    u32 day;
    bool skips_leap_day;
    i32 local_seconds;
} RuleDate;

static Zone *loaded_zones;

static void add_change(Zone *zone, i64 utc, i32 offset)
{
    const Change *last = &zone->changes.items[zone->changes.count - 1];
    if (utc > last->utc && offset != last->offset)
        LIST_ADD(zone->arena, &zone->changes, (Change){ utc, offset });
}

static bool accept(Cursor *text, char byte)
{
    bool found = cursor_left(text) && *text->at == byte;
    text->at += found;
    return found;
}

static u32 read_digits(Cursor *text)
{
    u32 value = 0;
    while (cursor_left(text) && isdigit(*text->at) && value < 1000)
        value = 10 * value + (*text->at++ - '0');
    return value;
}

/* [+-]hours[:minutes[:seconds]] */
static i32 read_duration(Cursor *text)
{
    bool negative = !accept(text, '+') && accept(text, '-');
    i32 seconds = read_digits(text) * SECONDS_PER_HOUR;
    for (u32 unit = SECONDS_PER_MINUTE; unit && accept(text, ':'); unit /= 60)
        seconds += read_digits(text) * unit;
    return negative ? -seconds : seconds;
}

static bool skip_abbreviation(Cursor *text)
{
    const u8 *start = text->at;
    if (accept(text, '<')) {
        while (cursor_u8(text) != '>')
            continue;
    }
    while (cursor_left(text) && isalpha(*text->at))
        text->at++;
    return text->at > start;
}

static RuleDate read_rule_date(Cursor *text)
{
    RuleDate date = { 0 };
    cursor_expect(text, accept(text, ','), "its rule has no dates");
    if (accept(text, 'M')) {
        date.month = read_digits(text);
        date.week = accept(text, '.') ? read_digits(text) : 0;
        cursor_expect(text, date.month - 1 < 12 && date.week - 1 < 5 && accept(text, '.'), "its rule has a bad date");
    } else {
        date.skips_leap_day = accept(text, 'J');
    }
    date.day = read_digits(text);
    date.local_seconds = accept(text, '/') ? read_duration(text) : 2 * SECONDS_PER_HOUR;
    return date;
}

static i64 rule_local_time(RuleDate date, i32 year)
{
    i32 day = calendar_days(year, date.month ? date.month : 1, 1);
    if (date.month) {
        u32 in_month = (date.day + 7 - calendar_weekday(day)) % 7 + 7 * (date.week - 1);
        day += in_month < calendar_month_days(year, date.month) ? in_month : in_month - 7;
    } else {
        day += date.day - (date.skips_leap_day && !(calendar_is_leap(year) && date.day >= 60));
    }
    return (i64)day * SECONDS_PER_DAY + date.local_seconds;
}

/* The POSIX rule, such as CET-1CEST,M3.5.0,M10.5.0/3, that holds after the file's last listed change. */
static void follow_rule(Zone *zone, Cursor *text, i64 last_listed)
{
    if (!accept(text, '\n') || !skip_abbreviation(text))
        return;
    i32 standard = -read_duration(text);
    if (!skip_abbreviation(text))
        return;
    i32 daylight = cursor_left(text) && *text->at != ',' ? -read_duration(text) : standard + SECONDS_PER_HOUR;
    RuleDate start = read_rule_date(text);
    RuleDate end = read_rule_date(text);
    for (i32 year = 1900; year <= LAST_RULE_YEAR; year++) {
        Change both[] = { { rule_local_time(start, year) - standard, daylight },
                          { rule_local_time(end, year) - daylight, standard } };
        for (u32 i = 0; i < 2; i++) {
            Change change = both[i ^ (both[0].utc > both[1].utc)];
            if (change.utc > last_listed)
                add_change(zone, change.utc, change.offset);
        }
    }
    zone->repeats = true;
}

typedef struct {
    const u8 *times;
    const u8 *kinds;
    const u8 *records; /* six bytes for each kind, starting with its offset */
    u32 time_count;
    u32 kind_count;
} Section;

static Section read_section(Cursor *file, size_t time_size)
{
    cursor_expect(file, memcmp(cursor_take(file, 20), "TZif", 4) == 0, "it is not a TZif file");
    enum { UT_FLAGS, STANDARD_FLAGS, LEAPS, TIMES, KINDS, LETTERS, COUNTS };
    size_t counts[COUNTS];
    for (u32 i = 0; i < COUNTS; i++)
        counts[i] = __builtin_bswap32(cursor_u32(file));
    Section section = { .time_count = counts[TIMES], .kind_count = counts[KINDS] };
    section.times = cursor_take(file, counts[TIMES] * time_size);
    section.kinds = cursor_take(file, counts[TIMES]);
    section.records = cursor_take(file, counts[KINDS] * 6);
    cursor_take(file, counts[LETTERS] + counts[LEAPS] * (time_size + 4) + counts[STANDARD_FLAGS] + counts[UT_FLAGS]);
    return section;
}

static i32 kind_offset(const Cursor *file, const Section *section, u32 kind)
{
    cursor_expect(file, kind < section->kind_count, "a change has no offset");
    i32 offset = (i32)__builtin_bswap32(load_u32(section->records + 6 * kind));
    cursor_expect(file, offset > -SECONDS_PER_DAY && offset < SECONDS_PER_DAY, "an offset is over a day");
    return offset;
}

const char *zone_folder(void)
{
    const char *folder = getenv("TZDIR");
    return folder && *folder ? folder : "/usr/share/zoneinfo";
}

static void read_zone_file(Zone *zone)
{
    Str path = str_format(zone->arena, "%s/%s", zone_folder(), zone->name.data);
    char bytes[LARGEST_FILE];
    int descriptor = open(path.data, O_RDONLY | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? -1 : read(descriptor, bytes, sizeof bytes);
    if (descriptor >= 0)
        close(descriptor);
    if (size < 0)
        fail(BAD_ARGUMENTS, "There is no time zone named '%s'", zone->name.data);

    Cursor file = cursor_over((Str){ bytes, size }, BAD_ARGUMENTS, path.data);
    read_section(&file, sizeof(i32));
    Section section = read_section(&file, sizeof(i64));
    zone->changes.items[0].offset = kind_offset(&file, &section, 0);
    i64 utc = INT64_MIN;
    for (u32 i = 0; i < section.time_count; i++) {
        utc = (i64)__builtin_bswap64(load_u64(section.times + 8 * i));
        add_change(zone, utc, kind_offset(&file, &section, section.kinds[i]));
    }
    follow_rule(zone, &file, utc);
}

static void index_changes(Zone *zone)
{
    LIST_ADD(zone->arena, &zone->changes, (Change){ INT64_MAX, 0 });
    zone->changes.count--;
    u16 *slots = ARENA_ARRAY(zone->arena, u16, SLOTS);
    u32 change = 0;
    for (i64 slot = 0; slot < SLOTS; slot++) {
        while (zone->changes.items[change + 1].utc <= slot << SLOT_BITS)
            change++;
        slots[slot] = change;
    }
    zone->slots = slots;
}

static void load_zone(void *argument)
{
    Zone *zone = argument;
    LIST_ADD(zone->arena, &zone->changes, (Change){ INT64_MIN, 0 });
    zone->name = str_copy(zone->arena, zone->name);
    if (str_starts_with(zone->name, STR("Fixed/UTC"))) {
        Cursor text = cursor_over(zone->name, BAD_ARGUMENTS, "The time zone's name");
        cursor_take(&text, STR("Fixed/UTC").size);
        zone->changes.items[0].offset = read_duration(&text);
        cursor_expect(&text, !cursor_left(&text) && abs(zone->changes.items[0].offset) <= SECONDS_PER_DAY,
                      "it does not end in an offset");
    } else if (!str_is(zone->name, "UTC")) {
        read_zone_file(zone);
    }
    index_changes(zone);
    zone->next = loaded_zones;
    loaded_zones = arena_copy(zone->arena, zone, sizeof *zone);
}

/* With no dot, a name cannot leave the folder; with no empty part, a zone has only one name to be cached under. */
static bool is_safe_name(Str name)
{
    for (size_t i = 0; i < name.size; i++) {
        char byte = name.data[i];
        bool separates = byte == '/' && i > 0 && name.data[i - 1] != '/';
        if (!separates && !isalnum((u8)byte) && !(byte && strchr("_+-:", byte)))
            return false;
    }
    return name.size > 0 && name.size <= LONGEST_NAME;
}

const Zone *zone_find(Str name)
{
    for (const Zone *zone = loaded_zones; zone; zone = zone->next) {
        if (str_equal(zone->name, name))
            return zone;
    }
    if (!is_safe_name(name))
        fail(BAD_ARGUMENTS, "There is no time zone named '%.*s'", (int)MIN(name.size, LONGEST_NAME), name.data);
    Zone zone = { .arena = arena_create(), .name = name };
    Error error;
    if (!guard(load_zone, &zone, &error)) {
        arena_destroy(zone.arena);
        fail_with(&error);
    }
    return loaded_zones;
}

const Zone *zone_of_server(void)
{
    static const Zone *server;
    if (server)
        return server;
    const char *name = getenv("TZ");
    char target[PATH_MAX] = "";
    if (name && *name == ':')
        name++;
    if (!name || *name == '/') {
        const char *link = name ? name : "/etc/localtime";
        const char *tail = strstr(readlink(link, target, sizeof target - 1) > 0 ? target : link, "zoneinfo/");
        name = tail ? tail + strlen("zoneinfo/") : "";
    }
    server = zone_find(str_of(*name ? name : "UTC"));
    return server;
}

const Zone *zone_of(const Type *type, const char *session_zone)
{
    const char *name = type && type->zone ? type->zone : session_zone;
    return name && *name ? zone_find(str_of(name)) : zone_of_server();
}

const char *zone_name(const Zone *zone)
{
    return zone->name.data;
}

bool zone_is_fixed(const Zone *zone)
{
    return zone->changes.count == 1;
}

INLINE const Change *change_in_force(const Zone *zone, u32 utc)
{
    const Change *change = zone->changes.items + zone->slots[utc >> SLOT_BITS];
    change += change[1].utc <= utc;
    while (UNLIKELY(change[1].utc <= utc))
        change++;
    return change;
}

void zone_offsets(const Zone *zone, i32 *offsets, const u32 *utc, size_t count)
{
    for (size_t i = 0; i < count; i++)
        offsets[i] = change_in_force(zone, utc[i])->offset;
}

ZonePeriod zone_period(const Zone *zone, i64 utc)
{
    if ((u64)utc <= UINT32_MAX) {
        const Change *found = change_in_force(zone, utc);
        return (ZonePeriod){ found->utc, found[1].utc, found->offset };
    }
    const Change *change = zone->changes.items;
    const Change *last = change + zone->changes.count - 1;
    if (zone->repeats && last > change && last->utc > 0 && utc >= last->utc && utc < INT64_MAX - 2 * CYCLE_SECONDS) {
        i64 shift = ((utc - last->utc) / CYCLE_SECONDS + 1) * CYCLE_SECONDS;
        ZonePeriod period = zone_period(zone, utc - shift);
        return (ZonePeriod){ period.start + shift, period.end + shift, period.offset };
    }
    for (u32 left = zone->changes.count; left > 1; left -= left / 2)
        change += change[left / 2].utc <= utc ? left / 2 : 0;
    return (ZonePeriod){ change->utc, change[1].utc, change->offset };
}

i64 zone_to_utc(const Zone *zone, i64 local)
{
    ZonePeriod period = zone_period(zone, local - SECONDS_PER_DAY);
    while (local - period.offset >= period.end && period.end != INT64_MAX)
        period = zone_period(zone, period.end);
    return local - period.offset;
}

void zone_all_to_utc(const Zone *zone, i64 *times, size_t count)
{
    ZonePeriod period = zone_period(zone, 0);
    bool is_fixed = zone_is_fixed(zone);
    for (size_t i = 0; i < count; i++) {
        i64 local = times[i];
        if (is_fixed || (u64)local - SECONDS_PER_DAY > UINT32_MAX) {
            times[i] = zone_to_utc_near(zone, &period, local);
            continue;
        }
        const Change *change = change_in_force(zone, local - SECONDS_PER_DAY);
        while (UNLIKELY(local - change->offset >= change[1].utc))
            change++;
        times[i] = local - change->offset;
    }
}

bool zone_keeps_date_order(const Zone *zone, i64 since_utc)
{
    for (u32 i = 1; i < zone->changes.count; i++) {
        const Change *change = &zone->changes.items[i];
        if (change->utc > since_utc && floor_divide(change->utc + change->offset, SECONDS_PER_DAY) <
                                           floor_divide(change->utc - 1 + change[-1].offset, SECONDS_PER_DAY))
            return false;
    }
    return true;
}
