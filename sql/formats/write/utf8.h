/* Text for people's eyes and for strict JSON parsers. */
#pragma once

#include "runtime/base/buffer.h"

bool utf8_is_ascii(Str text);
/* Adds the text, with each run of bytes that are not UTF-8 replaced by U+FFFD. */
void utf8_repair(Buffer *out, Str text);
/* How many cells of a terminal a line takes, if it starts in `column`, which matters to tabs. */
size_t utf8_width(Str line, size_t column);
