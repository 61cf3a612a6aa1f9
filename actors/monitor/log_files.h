/* A log's files: logs/NAME, which grows, and logs/NAME.old, which it replaces when it is full. Each is a series of
 * compressed chunks with checksums. Nothing is synced, so a crash may tear the last chunks, and they are then lost. */
#pragma once

#include "sql/monitor.h"

/* Where a chunk's records were in the journal of one run of the server. */
typedef struct {
    u64 run;
    u64 position;
} LogPlace;

/* Only one process at a time may do this. */
void log_files_append(Arena *arena, const char *data_folder, LogKind kind, LogPlace place, Str records);
/* The sound chunks, oldest first, without those of that run from that position on. They are in the region. */
LogChunks log_files_read(Context *context, LogKind kind, LogPlace end);
