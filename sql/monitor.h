/* What a server knows of its own work, for the system tables that show it. actors/monitor/ fills this in. */
#pragma once

#include "sql/host.h"

typedef enum { LOG_OF_QUERIES, LOG_OF_PARTS } LogKind;
#define LOG_KINDS (LOG_OF_PARTS + 1)

/* Whole records, as sql/engines/system/log_records.h writes them. */
typedef struct {
    Str bytes;
    u32 plain_size; /* if they are an LZ4 block; otherwise 0 */
} LogChunk;

typedef enum { MEASURE_METRIC, MEASURE_EVENT, MEASURE_ASYNCHRONOUS } MeasureKind;

typedef struct {
    const char *name;
    const char *description;
    u64 value;
} Measure;

typedef struct {
    u64 count;
    u64 last_time; /* seconds since 1970 */
    Str query_id;
    Str user;
    Error last;
} ErrorCount;

typedef LIST(LogChunk) LogChunks;
typedef LIST(Measure) Measures;
typedef LIST(ErrorCount) ErrorCounts;

/* The results are in context->shared. */
struct Monitor {
    /* Oldest first, up to the last record that was added. */
    LogChunks (*read_log)(Context *context, LogKind kind);
    /* Returns once all that was logged before is in the logs' files. */
    void (*flush_logs)(Context *context);
    Measures (*list_measures)(Context *context, MeasureKind kind);
    ErrorCounts (*list_errors)(Context *context);
};
