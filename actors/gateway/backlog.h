/* Output that has left its job and not yet reached the client. It lies in memory, or in a file with no name. */
#pragma once

#include "runtime/base/buffer.h"
#include "runtime/ipc/ring.h"

/* Starts as { arena }, and ends with it. */
typedef struct {
    Arena *arena;
    Arena *file_arena; /* NULL unless a file is open */
    int file;
    u64 file_size;
    Str mapping;
    Str unread;
} Backlog;

/* Empties the ring into a file in `folder`. Fails if the disk does. */
void backlog_add_to_file(Backlog *backlog, Ring *ring, const char *folder);
void backlog_forget_file(Backlog *backlog);
/* Makes the file's bytes `unread`, or if there is no file, the ring's. May fail. */
void backlog_finish(Backlog *backlog, Ring *ring);
void backlog_consume(Backlog *backlog, size_t size);
