/* Keeps passwords out of what is shown or logged of a statement, even one that does not parse. */
#pragma once

#include "runtime/base/str.h"

/* Copies as much as fits before a zero byte, with '[HIDDEN]' in place of each password. Never fails. */
Str secrets_hide(char *out, size_t capacity, Str text);
bool secrets_are_in(Str text);
