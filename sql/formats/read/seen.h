/* What a Guess has seen. */
#pragma once

/* Of schema_inference_make_columns_nullable. */
#define NULLABLE_IF_SEEN 2

enum {
    SEEN_TEXT = 1 << 0,
    SEEN_NULL_WORD = 1 << 1,
    SEEN_BOOL = 1 << 2,
    SEEN_JSON_BOOL = 1 << 3, /* which may stand among numbers */
    SEEN_INTEGER = 1 << 4,
    SEEN_NEGATIVE = 1 << 5,
    SEEN_INEXACT = 1 << 6,  /* an integer that a Float64 would round */
    SEEN_UNSIGNED = 1 << 7, /* one past Int64 */
    SEEN_FLOAT = 1 << 8,
    SEEN_DECIMAL_POINT = 1 << 9,  /* 1.5 or 1,250.5 */
    SEEN_DECIMAL_COMMA = 1 << 10, /* 1,5 or 1.250,5 */
    SEEN_COMMA = 1 << 11,
    SEEN_DATE = 1 << 12,
    SEEN_TIME = 1 << 13,
    SEEN_FRACTION = 1 << 14,
    SEEN_PAST_DATE = 1 << 15, /* outside the range of that type */
    SEEN_PAST_DATETIME = 1 << 16,
    SEEN_PAST_NANOSECONDS = 1 << 17,
    SEEN_DAY_FIRST = 1 << 18,
    SEEN_MONTH_FIRST = 1 << 19,
    SEEN_EITHER_ORDER = 1 << 20,
    SEEN_ARRAY = 1 << 21,
    SEEN_TUPLE = 1 << 22,
    SEEN_MAP = 1 << 23,
    SEEN_OBJECT = 1 << 24,
    SEEN_EITHER_POINT = 1 << 25, /* 1.250 */
    SEEN_EXPONENT = 1 << 26,
    SEEN_NULL = 1 << 27,
    SEEN_MIXTURE = 1 << 28, /* the elements of one JSON array were of several kinds */

    SEEN_UNQUOTED = 1 << 29, /* within a field's brackets, where no String can take that */
    SEEN_NUMBER = SEEN_INTEGER | SEEN_FLOAT,
    SEEN_KINDS = SEEN_TEXT | SEEN_BOOL | SEEN_JSON_BOOL | SEEN_NUMBER | SEEN_DATE | SEEN_ARRAY | SEEN_TUPLE | SEEN_MAP |
                 SEEN_OBJECT,
};
