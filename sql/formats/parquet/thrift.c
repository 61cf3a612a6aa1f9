#include "sql/formats/parquet/thrift.h"

#define DEEPEST_STRUCT 32
/* A list of this size or more has its size after the header byte. */
#define LONG_LIST 15

bool thrift_next(ThriftReader *reader)
{
    u8 header = cursor_u8(reader->cursor);
    reader->kind = header & 15;
    if (reader->kind == THRIFT_STOP)
        return false;
    reader->id = header >> 4 ? reader->id + (header >> 4) : (u32)zigzag_to_signed(cursor_varint(reader->cursor));
    return true;
}

static u32 read_list_header(Cursor *cursor, ThriftKind *element)
{
    u8 header = cursor_u8(cursor);
    u64 count = header >> 4 == LONG_LIST ? cursor_varint(cursor) : header >> 4;
    cursor_expect(cursor, count <= cursor_left(cursor), "a list is longer than the metadata that holds it");
    *element = header & 15;
    return count;
}

static void skip_field(ThriftReader *reader, u32 depth);

/* Every value takes at least one byte, which bounds the work. */
static void skip_value(Cursor *cursor, ThriftKind kind, u32 depth)
{
    cursor_expect(cursor, depth < DEEPEST_STRUCT, "its metadata is nested too deeply");
    switch (kind) {
    case THRIFT_TRUE:
    case THRIFT_FALSE:
    case THRIFT_BYTE:
        cursor_take(cursor, 1);
        break;
    case THRIFT_I16:
    case THRIFT_I32:
    case THRIFT_I64:
        cursor_varint(cursor);
        break;
    case THRIFT_DOUBLE:
        cursor_take(cursor, sizeof(f64));
        break;
    case THRIFT_UUID:
        cursor_take(cursor, sizeof(u128));
        break;
    case THRIFT_BINARY:
        cursor_sized(cursor);
        break;
    case THRIFT_LIST:
    case THRIFT_SET: {
        ThriftKind element;
        for (u32 count = read_list_header(cursor, &element); count; count--)
            skip_value(cursor, element, depth + 1);
        break;
    }
    case THRIFT_MAP: {
        u64 count = cursor_varint(cursor);
        for (u8 kinds = count ? cursor_u8(cursor) : 0; count; count--) {
            skip_value(cursor, kinds >> 4, depth + 1);
            skip_value(cursor, kinds & 15, depth + 1);
        }
        break;
    }
    case THRIFT_STRUCT:
        for (ThriftReader inner = { cursor }; thrift_next(&inner);)
            skip_field(&inner, depth + 1);
        break;
    default:
        cursor_expect(cursor, false, "its metadata holds a value of no known kind");
    }
}

/* A Boolean field has its value in its kind. */
static bool is_bool(const ThriftReader *reader)
{
    return reader->kind == THRIFT_TRUE || reader->kind == THRIFT_FALSE;
}

static void skip_field(ThriftReader *reader, u32 depth)
{
    if (!is_bool(reader))
        skip_value(reader->cursor, reader->kind, depth);
}

void thrift_skip(ThriftReader *reader)
{
    skip_field(reader, 0);
}

static void expect_kind(const ThriftReader *reader, bool is_right)
{
    cursor_expect(reader->cursor, is_right, "a field of its metadata has the wrong type");
}

bool thrift_bool(ThriftReader *reader)
{
    expect_kind(reader, is_bool(reader));
    return reader->kind == THRIFT_TRUE;
}

i64 thrift_integer(ThriftReader *reader)
{
    expect_kind(reader, reader->kind >= THRIFT_BYTE && reader->kind <= THRIFT_I64);
    if (reader->kind == THRIFT_BYTE)
        return (i8)cursor_u8(reader->cursor);
    return zigzag_to_signed(cursor_varint(reader->cursor));
}

static u64 read_at_most(ThriftReader *reader, u64 largest)
{
    u64 value = thrift_integer(reader);
    cursor_expect(reader->cursor, value <= largest, "a size or count in its metadata is out of range");
    return value;
}

u32 thrift_u32(ThriftReader *reader)
{
    return read_at_most(reader, INT32_MAX);
}

u64 thrift_u64(ThriftReader *reader)
{
    return read_at_most(reader, INT64_MAX);
}

Str thrift_binary(ThriftReader *reader)
{
    expect_kind(reader, reader->kind == THRIFT_BINARY);
    return cursor_sized(reader->cursor);
}

ThriftReader thrift_struct(ThriftReader *reader)
{
    expect_kind(reader, reader->kind == THRIFT_STRUCT);
    return (ThriftReader){ reader->cursor };
}

u32 thrift_list(ThriftReader *reader)
{
    expect_kind(reader, reader->kind == THRIFT_LIST);
    return read_list_header(reader->cursor, &(ThriftKind){ 0 });
}

u32 thrift_struct_list(ThriftReader *reader)
{
    expect_kind(reader, reader->kind == THRIFT_LIST);
    ThriftKind element;
    u32 count = read_list_header(reader->cursor, &element);
    expect_kind(reader, element == THRIFT_STRUCT || count == 0);
    return count;
}

static void put_field(ThriftWriter *writer, u32 id, ThriftKind kind)
{
    ENSURE(id > writer->id && id - writer->id <= 15);
    buffer_add_byte(writer->out, (char)((id - writer->id) << 4 | kind));
    writer->id = id;
}

void thrift_put_bool(ThriftWriter *writer, u32 id, bool value)
{
    put_field(writer, id, value ? THRIFT_TRUE : THRIFT_FALSE);
}

void thrift_put_byte(ThriftWriter *writer, u32 id, u8 value)
{
    put_field(writer, id, THRIFT_BYTE);
    buffer_add_byte(writer->out, (char)value);
}

void thrift_put_i32(ThriftWriter *writer, u32 id, i32 value)
{
    put_field(writer, id, THRIFT_I32);
    buffer_add_varint(writer->out, zigzag_from_signed(value));
}

void thrift_put_i64(ThriftWriter *writer, u32 id, i64 value)
{
    put_field(writer, id, THRIFT_I64);
    buffer_add_varint(writer->out, zigzag_from_signed(value));
}

void thrift_put_binary(ThriftWriter *writer, u32 id, Str value)
{
    put_field(writer, id, THRIFT_BINARY);
    buffer_add_sized(writer->out, value);
}

ThriftWriter thrift_put_struct(ThriftWriter *writer, u32 id)
{
    put_field(writer, id, THRIFT_STRUCT);
    return (ThriftWriter){ writer->out };
}

void thrift_put_empty_struct(ThriftWriter *writer, u32 id)
{
    ThriftWriter inner = thrift_put_struct(writer, id);
    thrift_end(&inner);
}

void thrift_put_list(ThriftWriter *writer, u32 id, ThriftKind element, u32 count)
{
    put_field(writer, id, THRIFT_LIST);
    buffer_add_byte(writer->out, (char)(MIN(count, LONG_LIST) << 4 | element));
    if (count >= LONG_LIST)
        buffer_add_varint(writer->out, count);
}

void thrift_end(ThriftWriter *writer)
{
    buffer_add_byte(writer->out, THRIFT_STOP);
}
