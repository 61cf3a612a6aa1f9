/* Time and Time64 to and from text: [-]hhh:mm:ss[.fraction]. */
#pragma once

#include "sql/formats/value_text.h"

/* 999:59:59, in seconds. */
#define LONGEST_CLOCK_TIME (1000 * 3600 - 1)

/* Touches at most 32 bytes, and returns the end of the text. A value past 999:59:59 shows as that. */
char *clock_put(char *out, const Type *type, const void *value);
/* Also takes mm:ss and ss. Digits past the type's scale are dropped. */
TextStatus clock_parse(const Type *type, Str text, void *value);
