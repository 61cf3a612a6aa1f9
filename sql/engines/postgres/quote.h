/* Names and strings in PostgreSQL's SQL. They hold no zero byte. */
#pragma once

#include "runtime/base/buffer.h"

static inline void postgres_add_doubling(Buffer *out, Str text, const char *doubled)
{
    for (size_t i = 0; i < text.size; i++) {
        if (strchr(doubled, text.data[i]))
            buffer_add_byte(out, text.data[i]);
        buffer_add_byte(out, text.data[i]);
    }
}

static inline Str postgres_quote_name(Arena *arena, Str name)
{
    Buffer out = { arena };
    buffer_add_byte(&out, '"');
    postgres_add_doubling(&out, name, "\"");
    buffer_add_byte(&out, '"');
    return buffer_finish(&out);
}

/* E'...' means the same whatever the server's standard_conforming_strings. */
static inline void postgres_add_string(Buffer *out, Str text)
{
    buffer_add_text(out, "E'");
    postgres_add_doubling(out, text, "'\\");
    buffer_add_byte(out, '\'');
}
