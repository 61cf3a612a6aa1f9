/* Text for a terminal, which data must not be able to command. */
#pragma once

#include <stdio.h>

#include "runtime/base/buffer.h"

/* Screen screen = { { arena }, { arena } } */
typedef struct {
    Buffer unfinished; /* the start of a character that the next bytes will end */
    Buffer shown;
} Screen;

/* Replaces each control character but tab and line feed with its picture, such as ␛, and bytes that are not UTF-8 with
 * U+FFFD. The result lasts until the next call. */
Str screen_filter(Screen *screen, Str bytes, bool is_last);
/* Filters the text if the stream is a terminal. */
void screen_print(FILE *stream, Str text);
/* In cells. */
u32 screen_width(void);
