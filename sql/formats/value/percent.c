#include "sql/formats/value/percent.h"

#include "runtime/base/buffer.h"
#include "sql/formats/value/bytes.h"

Str percent_encode(Arena *arena, Str text, bool keeps_slashes)
{
    Buffer out = { arena };
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte_is_letter(byte) || byte_is_digit(byte) || (byte && strchr(keeps_slashes ? "-._~/" : "-._~", byte)))
            buffer_add_byte(&out, byte);
        else
            buffer_printf(&out, "%%%02X", (u8)byte);
    }
    return buffer_finish(&out);
}

Str percent_decode(Arena *arena, Str text)
{
    Buffer out = { arena };
    for (const char *at = text.data; at < str_end(text); at++) {
        bool is_escape =
            *at == '%' && at + 2 < str_end(text) && byte_hex_digit(at[1]) >= 0 && byte_hex_digit(at[2]) >= 0;
        buffer_add_byte(&out, (char)(is_escape ? 16 * byte_hex_digit(at[1]) + byte_hex_digit(at[2]) : *at));
        at += is_escape ? 2 : 0;
    }
    return buffer_finish(&out);
}
