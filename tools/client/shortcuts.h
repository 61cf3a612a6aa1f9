/* The shell's own commands, each a whole line. */
#pragma once

#include "runtime/base/str.h"

typedef enum {
    SHORTCUT_NONE, /* the line is SQL */
    SHORTCUT_DONE,
    SHORTCUT_RUNS_SCRIPT,
    SHORTCUT_REPEATS,
    SHORTCUT_LEAVES,
} ShortcutOutcome;

bool shortcut_is_meant(Str line);
/* Fails if the line starts with a backslash and is no command. */
ShortcutOutcome shortcut_take(Arena *arena, Str line, Str *script);
