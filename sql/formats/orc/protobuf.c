#include "sql/formats/orc/protobuf.h"

enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

#define WIRE_BITS 3

Cursor proto_open(Str message)
{
    return cursor_over(message, INCORRECT_DATA, "The ORC metadata");
}

bool proto_next(Cursor *message, ProtoField *field)
{
    if (!cursor_left(message))
        return false;
    u64 tag = cursor_varint(message);
    u32 wire = tag % (1 << WIRE_BITS);
    *field = (ProtoField){ tag >> WIRE_BITS, .bytes = STR(""), .has_bytes = wire == WIRE_BYTES };
    cursor_expect(message, field->id, "a field has no number");
    if (wire == WIRE_VARINT)
        field->number = cursor_varint(message);
    else if (wire == WIRE_FIXED64)
        field->number = cursor_u64(message);
    else if (wire == WIRE_FIXED32)
        field->number = cursor_u32(message);
    else if (wire == WIRE_BYTES)
        field->bytes = cursor_sized(message);
    else
        cursor_expect(message, false, "a field is of an unknown kind");
    return true;
}

void proto_read_numbers(Str message, u64 *numbers, u32 count)
{
    Cursor cursor = proto_open(message);
    for (ProtoField field; proto_next(&cursor, &field);) {
        if (field.id < count)
            numbers[field.id] = field.number;
    }
}

void proto_add_number(Buffer *out, u32 id, u64 number)
{
    buffer_add_varint(out, id << WIRE_BITS | WIRE_VARINT);
    buffer_add_varint(out, number);
}

void proto_add_bytes(Buffer *out, u32 id, Str bytes)
{
    buffer_add_varint(out, id << WIRE_BITS | WIRE_BYTES);
    buffer_add_sized(out, bytes);
}

void proto_add_message(Buffer *out, u32 id, Buffer *message)
{
    proto_add_bytes(out, id, buffer_finish(message));
    message->size = 0;
}
