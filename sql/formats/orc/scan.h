/* A read of ORC files: planned once from their tails, then run by every executor. It lives in the region. */
#pragma once

#include "sql/formats/container/columns.h"
#include "sql/formats/orc/schema.h"

typedef struct {
    const Matches *matches;
    const OrcNode *nodes; /* by slot */
    OrcCodec codec;
    u32 column_count;
    u32 block_rows;
} OrcFile;

typedef struct {
    const OrcFile *file;
    OrcStripe stripe;
    const OrcStatistics *statistics; /* by slot; NULL if there are none */
} OrcTask;

typedef struct {
    Source source;
    const OrcTask *tasks;
} OrcScan;

Fields orc_infer(Context *context, const Format *format, Input *input);
Source *orc_plan_scan(Context *context, const Format *format, const ReadRequest *request);

void *orc_scan_open(Context *context, Source *source);
bool orc_scan_read(void *state, u64 task, Pipe *pipe);
