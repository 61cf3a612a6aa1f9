/* What an actor leaves in its seat when a signal ends it. Every actor has the same code addresses, so any other can
 * put names to its stack. */
#pragma once

#include <signal.h>
#include <stdatomic.h>

#include "runtime/base/list.h"
#include "runtime/base/str.h"

#define DEEPEST_STACK 32
#define LONGEST_CAUSE 511

/* Makes an actor leave its last words and kill itself. */
#define STALL_SIGNAL SIGUSR1

typedef struct {
    bool is_own_fault; /* rather than a signal from another process */
    u32 depth;
    void *frames[DEEPEST_STACK]; /* innermost first */
    char panic[LONGEST_CAUSE + 1];
} LastWords;

/* Call it once before forking: the children inherit the handlers. */
void last_words_prepare(void);
void last_words_attach(LastWords *words);

/* The function, and the line if that is known, of the frame with this index. It reads the program's file. */
Str last_words_name_frame(Arena *arena, const LastWords *words, u32 index);
/* Offsets within the program and its libraries, which addr2line takes. Reads no file and never fails. */
void last_words_print_stack(const LastWords *words, char *text, size_t capacity);
