/* Thrift's compact protocol, in which Parquet writes its footer and page headers. */
#pragma once

#include "runtime/base/buffer.h"
#include "runtime/base/cursor.h"
#include "sql/formats/container/values.h"

typedef enum {
    THRIFT_STOP,
    THRIFT_TRUE,
    THRIFT_FALSE,
    THRIFT_BYTE,
    THRIFT_I16,
    THRIFT_I32,
    THRIFT_I64,
    THRIFT_DOUBLE,
    THRIFT_BINARY,
    THRIFT_LIST,
    THRIFT_SET,
    THRIFT_MAP,
    THRIFT_STRUCT,
    THRIFT_UUID,
} ThriftKind;

/* A struct being read, and the field that it has reached. Each field is either read once or skipped. */
typedef struct {
    Cursor *cursor;
    u32 id;
    ThriftKind kind;
} ThriftReader;

/* False at the struct's end. */
bool thrift_next(ThriftReader *reader);
void thrift_skip(ThriftReader *reader);
bool thrift_bool(ThriftReader *reader);
i64 thrift_integer(ThriftReader *reader);
/* Integers that cannot be negative. */
u32 thrift_u32(ThriftReader *reader);
u64 thrift_u64(ThriftReader *reader);
Str thrift_binary(ThriftReader *reader);
ThriftReader thrift_struct(ThriftReader *reader);
/* Starts a list of plain values and returns its size. Read them straight from the cursor. */
u32 thrift_list(ThriftReader *reader);
/* Starts a list of structs and returns its size. Read each with a new reader on the same cursor. */
u32 thrift_struct_list(ThriftReader *reader);

/* A struct being written. Fields go in ascending order, and thrift_end() follows the last. */
typedef struct {
    Buffer *out;
    u32 id;
} ThriftWriter;

void thrift_put_bool(ThriftWriter *writer, u32 id, bool value);
void thrift_put_byte(ThriftWriter *writer, u32 id, u8 value);
void thrift_put_i32(ThriftWriter *writer, u32 id, i32 value);
void thrift_put_i64(ThriftWriter *writer, u32 id, i64 value);
void thrift_put_binary(ThriftWriter *writer, u32 id, Str value);
ThriftWriter thrift_put_struct(ThriftWriter *writer, u32 id);
void thrift_put_empty_struct(ThriftWriter *writer, u32 id);
/* The elements follow, written straight to `out`. */
void thrift_put_list(ThriftWriter *writer, u32 id, ThriftKind element, u32 count);
void thrift_end(ThriftWriter *writer);
