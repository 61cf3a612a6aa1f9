#include "sql/formats/write/single_row.h"

#include "sql/formats/binary/bson.h"
#include "sql/formats/binary/msgpack.h"
#include "sql/formats/binary/row_binary.h"
#include "sql/formats/read/syntax.h"

RowWrite *row_write_of(const Format *format)
{
    if (format->write == rows_write)
        return rows_write_single;
    if (format->write == msgpack_write)
        return msgpack_write_single;
    if (format->write == bson_write)
        return bson_write_single;
    return format->write == row_binary_write ? row_binary_write_single : NULL;
}

bool rows_can_follow(const Format *format)
{
    if (format->write == row_binary_write)
        return !((const RowBinaryKind *)format->data)->has_names;
    if (format->write != rows_write)
        return format->write == msgpack_write || format->write == bson_write;
    const TextFormat *text = format->data;
    return format->can_append && text->header == HEADER_NONE && text->syntax && text->syntax != &custom_syntax;
}
