/* Reads lines from the terminal, with editing, a history and completion. */
#pragma once

#include "runtime/base/list.h"
#include "runtime/base/str.h"

typedef enum { LINE_READ, LINE_INTERRUPTED, LINE_END_OF_INPUT } LineOutcome;

typedef struct {
    LIST(Str) words;   /* in order; each ends in a zero byte */
    size_t typed_size; /* the bytes before the cursor that one of them would replace */
} Completions;

typedef Completions Completer(void *data, Arena *arena, Str line, size_t cursor);

/* A process has one editor, which gives the terminal back when the arena ends. The file and the completer may be NULL.
 */
void line_editor_open(Arena *arena, const char *history_file, Completer *complete, void *data);
/* The line has its line break, and lasts until the next call. */
LineOutcome line_editor_read(const char *prompt, Str *line);
void line_editor_remember(const char *entry);
