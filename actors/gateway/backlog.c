#include "actors/gateway/backlog.h"

#include <sys/mman.h>

#include "actors/spill_files.h"
#include "runtime/base/error.h"
#include "runtime/base/take.h"
#include "runtime/io/io.h"

#define FILE_NAME "the file that holds the result"
/* What has been sent leaves the gateway's memory in steps of this size. */
#define RELEASE_BYTES (256 * KIB)

void backlog_add_to_file(Backlog *backlog, Ring *ring, const char *folder)
{
    if (!backlog->file_arena) {
        backlog->file = spill_files_open_nameless(folder);
        if (backlog->file < 0)
            fail_errno(CANNOT_OPEN_FILE, "Cannot create a file in %s to hold the result", folder);
        backlog->file_arena = arena_child(backlog->arena);
        arena_defer_close(backlog->file_arena, backlog->file);
    }
    for (size_t left = ring_size(ring); left;) {
        Str bytes = ring_peek(ring);
        bytes.size = MIN(bytes.size, left);
        io_write((IoFile){ backlog->file, FILE_NAME }, bytes.data, bytes.size, backlog->file_size);
        backlog->file_size += bytes.size;
        ring_consume(ring, bytes.size);
        left -= bytes.size;
    }
}

void backlog_forget_file(Backlog *backlog)
{
    if (backlog->file_arena)
        arena_destroy(backlog->file_arena);
    backlog->file_arena = NULL;
    backlog->file_size = 0;
}

static void unmap(void *argument)
{
    const Backlog *backlog = argument;
    munmap((void *)backlog->mapping.data, backlog->mapping.size);
}

void backlog_finish(Backlog *backlog, Ring *ring)
{
    if (!backlog->file_size) {
        size_t size = ring_size(ring);
        char *bytes = arena_alloc(backlog->arena, size + 1);
        backlog->unread = (Str){ bytes, ring_read(ring, bytes, size) };
        return;
    }
    const char *bytes = mmap(NULL, backlog->file_size, PROT_READ, MAP_SHARED, backlog->file, 0);
    if (bytes == MAP_FAILED)
        fail_errno(MEMORY_LIMIT_EXCEEDED, "Cannot map " FILE_NAME);
    backlog->unread = backlog->mapping = (Str){ bytes, backlog->file_size };
    arena_defer(backlog->arena, unmap, backlog);
    backlog_forget_file(backlog);
}

void backlog_consume(Backlog *backlog, size_t size)
{
    str_take(&backlog->unread, size);
    if (!backlog->mapping.size)
        return;
    size_t end = backlog->mapping.size - backlog->unread.size;
    size_t from = (end - size) / RELEASE_BYTES * RELEASE_BYTES, to = end / RELEASE_BYTES * RELEASE_BYTES;
    if (from < to)
        madvise((char *)backlog->mapping.data + from, to - from, MADV_DONTNEED);
}
