/* Parts whose bytes are not in their files. */
#pragma once

#include "runtime/io/io.h"
#include "storage/part/reader.h"

typedef struct RemoteBytes RemoteBytes;
struct RemoteBytes {
    u64 size;
    void (*read)(RemoteBytes *bytes, const IoRead *reads, u32 count);
    void (*read_ahead)(RemoteBytes *bytes, u64 offset, u64 size);
};

/* What it gives lives in `arena`, which may outlast the query. */
typedef RemoteBytes *RemoteOpener(Arena *arena, const char *path, const void *data);

/* As part_open_titled(). It calls `open` unless the part is open already. */
Part *part_open_remote(Arena *arena, const char *path, const char *title, RemoteOpener *open, const void *data);
