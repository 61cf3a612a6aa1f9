/* MessagePack: the values of each row, one after another. */
#pragma once

#include "sql/formats/format.h"

/* The first byte of a value. Of those with a size or width, the next larger has the next number. */
enum {
    MSGPACK_SMALL_MAP = 0x80,
    MSGPACK_SMALL_ARRAY = 0x90,
    MSGPACK_SMALL_STR = 0xa0,
    MSGPACK_NIL = 0xc0,
    MSGPACK_FALSE = 0xc2,
    MSGPACK_TRUE = 0xc3,
    MSGPACK_BIN8 = 0xc4,
    MSGPACK_EXT8 = 0xc7,
    MSGPACK_FLOAT32 = 0xca,
    MSGPACK_FLOAT64 = 0xcb,
    MSGPACK_UINT8 = 0xcc,
    MSGPACK_INT8 = 0xd0,
    MSGPACK_FIXED_EXT1 = 0xd4,
    MSGPACK_FIXED_EXT16 = 0xd8,
    MSGPACK_STR8 = 0xd9,
    MSGPACK_ARRAY16 = 0xdc,
    MSGPACK_MAP16 = 0xde,
    MSGPACK_SMALL_NEGATIVE = 0xe0,
};

/* The extension that ClickHouse uses for a UUID. */
#define MSGPACK_UUID 2

extern const Format msgpack_format;

/* Fails if the format cannot hold one of the types. */
void msgpack_check_types(Context *context, Fields fields);
Sink *msgpack_write(Context *context, const Format *format, Fields fields, Output *output);
/* As row_binary_write_single(). */
void msgpack_write_single(void *state, Buffer *out, const Vector *const *columns, u32 row);
