/* Takes bytes off the front of a Str. */
#pragma once

#include "runtime/base/str.h"

/* As many as there are, up to `size`. */
static inline Str str_take(Str *rest, size_t size)
{
    Str front = { rest->data, MIN(size, rest->size) };
    if (front.size)
        *rest = str_slice(*rest, front.size, rest->size - front.size);
    return front;
}

/* Returns how many it copied. */
static inline size_t str_take_into(Str *rest, void *into, size_t capacity)
{
    Str front = str_take(rest, capacity);
    if (front.size)
        memcpy(into, front.data, front.size);
    return front.size;
}
