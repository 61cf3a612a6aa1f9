/* A log on its way to disk. One actor adds records to a ring on the board, without ever waiting, and the logger moves
 * them to two files that take turns. Readers see both, so no record has to wait for the disk to be seen. */
#pragma once

#include "sql/monitor.h"

#define JOURNAL_RING_SIZE MIB

/* All zeros is empty. */
typedef struct {
    _Atomic u64 added; /* bytes since the server started */
    _Atomic u64 saved; /* those before this are in the files, or given up */
    char ring[JOURNAL_RING_SIZE];
} Journal;

/* Whole records, from the log's one writer. If the logger is too far behind, they are dropped and counted. */
void journal_add(LogKind kind, Str records);
/* Moves what the rings hold to the files, and returns whether it could. For the logger, and for the supervisor once
 * every actor has gone. */
bool journals_save(const char *data_folder);

/* The Monitor's calls. */
LogChunks journal_read(Context *context, LogKind kind);
void journals_flush(Context *context);
