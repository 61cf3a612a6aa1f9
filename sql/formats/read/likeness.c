#include "sql/formats/read/likeness.h"

#include "sql/formats/value/bytes.h"
#include "sql/formats/value/time_text.h"

#define LONGEST_TIME (2 * sizeof(Bytes16))
#define HOUR_PLACE strlen("2024-03-09 ")

/* A bit for each byte that is not from `lows` to `spans` above that. */
INLINE u32 find_outside(const char *at, Bytes16 lows, Bytes16 spans)
{
    return bytes_mask((Bytes16)((Bytes16)(bytes_load(at) - lows) <= spans)) ^ UINT16_MAX;
}

INLINE bool is_plain_number(Str cell, bool may_be_negative, bool may_have_point)
{
    if (cell.size - 1 >= sizeof(Bytes16) - 1)
        return false;
    if (may_be_negative && cell.size > 1)
        cell = str_between(cell.data + (cell.data[0] == '-'), str_end(cell));
    u32 others = find_outside(cell.data, (Bytes16){ 0 } + '0', (Bytes16){ 0 } + 9) | 1U << cell.size;
    u32 whole = __builtin_ctz(others);
    bool starts_well = whole == 1 || (whole && cell.data[0] != '0');
    if (!may_have_point)
        return starts_well && whole == cell.size;
    u32 next = __builtin_ctz((others & (others - 1)) | 1U << cell.size);
    return starts_well && next == cell.size && (whole == cell.size || cell.data[whole] == '.');
}

INLINE u32 count_numbers(CellRun run, bool may_be_negative, bool may_have_point)
{
    u32 count = 0;
    while (count < run.count && is_plain_number(run.first[(size_t)count * run.stride], may_be_negative, may_have_point))
        count++;
    return count;
}

u32 count_plain_numbers(CellRun run, bool may_be_negative, bool may_have_point)
{
    if (may_have_point)
        return count_numbers(run, may_be_negative, true);
    return may_be_negative ? count_numbers(run, true, false) : count_numbers(run, false, false);
}

u32 count_times_of_day(CellRun run, Str known)
{
    if (known.size < 2 || known.size > LONGEST_TIME)
        return 0;
    size_t quotes = !byte_is_digit(known.data[0]);
    TimeText time;
    /* Near the ends of a type's range, the time of day matters too. */
    if (!time_text_parse_plain(str_slice(known, quotes, known.size - 2 * quotes), &time) || time.seconds < 0 ||
        time.seconds > UINT32_MAX - SECONDS_PER_DAY)
        return 0;
    char lows[LONGEST_TIME] = { 0 };
    u8 spans[LONGEST_TIME];
    memset(spans, UINT8_MAX, sizeof spans);
    size_t hour = quotes + HOUR_PLACE;
    for (size_t i = 0; i < known.size; i++) {
        bool varies = i >= hour && byte_is_digit(known.data[i]);
        lows[i] = varies ? '0' : known.data[i];
        spans[i] = !varies ? 0 : known.data[i - 1] == ':' ? 5 : 9;
    }
    const size_t half = sizeof(Bytes16);
    u32 count = 0;
    for (; count < run.count; count++) {
        Str cell = run.first[(size_t)count * run.stride];
        if (cell.size != known.size ||
            (find_outside(cell.data, bytes_load(lows), bytes_load((char *)spans)) |
             find_outside(cell.data + half, bytes_load(lows + half), bytes_load((char *)spans + half))) ||
            (time.has_time && 10 * (cell.data[hour] - '0') + cell.data[hour + 1] - '0' >= 24))
            break;
    }
    return count;
}
