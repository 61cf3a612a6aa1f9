/* Runs statements in this process, with a data folder and a folder for user files that no statement can leave. */
#pragma once

#include "actors/board.h"
#include "runtime/base/buffer.h"
#include "sql/host.h"

/* Forgets the session, and the tables and files that statements have made. */
void sandbox_reset(void);
/* `data` is the rest of the request, for an INSERT. `output` may be NULL. Returns whether the statement succeeded.
 * A LOGICAL_ERROR ends the process. */
bool sandbox_run(Str statement, Str data, Buffer *output);
/* Does all the work of a job that a gateway in this process has begun. When that needs input, it calls `fetch_input`,
 * which returns false if there will be no more. */
bool sandbox_serve(Job *job, bool fetch_input(void));
const Host *sandbox_host(void);
/* Cancels this statement and the later ones, until the next reset. A signal handler may call it. */
void sandbox_interrupt(void);

/* Files in the folder for user files. */
void sandbox_write_file(const char *name, Str bytes);
Str sandbox_read_file(Arena *arena, const char *name);
