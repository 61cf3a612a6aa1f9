/* %2F and the like, as in URLs. Both results are followed by a zero byte. */
#pragma once

#include "runtime/base/str.h"

/* Leaves only letters, digits and -._~ as they are. */
Str percent_encode(Arena *arena, Str text, bool keeps_slashes);
/* A percent sign that starts no escape stays. */
Str percent_decode(Arena *arena, Str text);
