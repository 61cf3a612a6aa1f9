/* Changes SQL a token or an expression at a time, so that most mutants get past the parser. */
#pragma once

#include "runtime/base/str.h"

Str sql_mutate(Arena *arena, Str text, Str other);

/* `name = value`, for a setting whose name holds `part`. */
Str random_setting(Arena *arena, const char *part);
const char *random_type_name(void);
