/* Dates and times from text. Parsers take the flags of value_text.h. */
#pragma once

#include "runtime/time/zone.h"
#include "sql/formats/value_text.h"

/* 1900-01-01 and 2299-12-31. */
#define FIRST_DATE32 (-25567)
#define LAST_DATE32 120529

typedef enum {
    SPELLING_ISO,         /* the year, month and day, with separators */
    SPELLING_DIGITS,      /* 20240309, or seconds since 1970 */
    SPELLING_WORDS,       /* 9 March 2024 */
    SPELLING_DAY_FIRST,   /* 25/03/2024 */
    SPELLING_MONTH_FIRST, /* 03/25/2024 */
    SPELLING_EITHER,      /* 03/04/2024 */
} TimeSpelling;

typedef struct {
    TimeSpelling spelling;
    i64 seconds; /* since 1970, on the clock that the text was read from */
    u32 nanoseconds;
    i32 offset; /* of that clock from UTC, if the text says */
    bool has_offset;
    bool has_time;
    bool has_fraction;
} TimeText;

/* Whether the text starts with a digit, or with three letters of a month or weekday. */
bool time_text_starts_well(Str text);
/* With TEXT_AMBIGUOUS, `time` is filled in as if the day came first. */
TextStatus time_text_parse(Str text, u32 flags, TimeText *time);

/* What a reader of one date or time type keeps. */
typedef struct {
    const Type *type;
    u32 flags;
    bool iso_only;
    const Zone *zone;
    ZonePeriod period;
} TimeReader;

TextStatus time_read(TimeReader *reader, Str text, void *value);
/* A bare number: days for a date, and seconds for a time. */
TextStatus time_read_number(TimeReader *reader, Str text, void *value);
/* A fast loop for 2024-03-09 and 2024-03-09 10:20:30, which may have a fraction or a Z.
 * It stops at any other text, and returns how many it stored. */
u32 time_read_run(TimeReader *reader, const Str *texts, u32 count, void *values);
/* Whether the text is a real day, or a time on one, in one of those spellings. */
bool time_text_parse_plain(Str text, TimeText *time);
