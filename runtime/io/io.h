/* File I/O through the process's one io_uring, or through plain calls where the kernel refuses that, and for syncs
 * and small writes. The ring is made at first use, and again after a fork. Errors name the file. */
#pragma once

#include "runtime/base/str.h"

typedef struct {
    int descriptor;
    const char *path; /* borrowed, for messages */
} IoFile;

/* Both are closed when the arena ends. io_create() fails if the file exists. */
IoFile io_open(Arena *arena, const char *path);
IoFile io_create(Arena *arena, const char *path);
u64 io_size(IoFile file);

typedef struct {
    void *into;
    size_t size;
    u64 offset;
} IoRead;

/* A file that ends too early is an error. No request is pending when these return or fail. */
void io_read(IoFile file, void *into, size_t size, u64 offset);
void io_read_batch(IoFile file, const IoRead *reads, u32 count);
void io_write(IoFile file, const void *from, size_t size, u64 offset);

/* Hints, which never fail or wait for the disk. Reading ahead does nothing while reads are served from memory. */
void io_read_ahead(IoFile file, u64 offset, u64 size);
/* Starts writing a range to the disk, so that a later io_sync() has less to wait for. */
void io_write_behind(IoFile file, u64 offset, u64 size);
/* Lets the cache give up those pages of a range that are on the disk. */
void io_forget(IoFile file, u64 offset, u64 size);

/* These panic if the sync fails: a second one could report success for data that is gone. */
void io_sync(IoFile file);
void io_sync_folder(const char *path);

/* For tests. Makes the `nth` open, read, write or sync from now fail with `error_number`; 0 disarms. */
void io_inject_fault(u64 nth, int error_number);
/* For tests. Behaves as if the kernel refused io_uring. */
void io_use_plain_calls(bool plain);
