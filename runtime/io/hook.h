/* Lets a test program see each operation on the disk before it happens, and make it fail or stop half way.
 * Only code can set the hook, and the `stoa` program has none that does. */
#pragma once

#include "runtime/base/str.h"

typedef enum { IO_OPEN, IO_CREATE, IO_MAKE_FOLDER, IO_READ, IO_WRITE, IO_RESIZE, IO_SYNC, IO_DELETE } IoAction;

typedef struct {
    IoAction action;
    const char *path;
    u64 offset; /* or the new size */
    Str bytes;  /* of a write */
} IoStep;

typedef struct {
    int error_number;  /* 0 lets the operation happen */
    size_t bytes_done; /* of a write that fails: how many reach the file first */
} IoFault;

typedef IoFault IoHook(const IoStep *step);

/* NULL takes it away. Forked children keep it. */
void io_set_hook(IoHook *hook);

/* Whatever touches the data folder calls one of these first. A fault sets errno. */
IoFault io_ask_hook(IoStep step);
bool io_hook_allows(IoAction action, const char *path);
