/* As much of Protocol Buffers as ORC's metadata uses. Damage fails with INCORRECT_DATA. */
#pragma once

#include "runtime/base/buffer.h"
#include "runtime/base/cursor.h"

/* A field has a number or bytes. The other is zero or empty, so a field of the wrong kind does no harm. */
typedef struct {
    u64 id;
    u64 number;
    Str bytes;
    bool has_bytes;
} ProtoField;

Cursor proto_open(Str message);
/* False at the end of the message. */
bool proto_next(Cursor *message, ProtoField *field);
/* Sets numbers[id] for each of the message's fields whose id is below `count`. */
void proto_read_numbers(Str message, u64 *numbers, u32 count);

void proto_add_number(Buffer *out, u32 id, u64 number);
void proto_add_bytes(Buffer *out, u32 id, Str bytes);
/* Also empties `message`, for the next of its kind. */
void proto_add_message(Buffer *out, u32 id, Buffer *message);
