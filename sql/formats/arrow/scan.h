/* A read of Arrow data: planned once from the headers of its messages, then run by every executor. It lives in the
 * region. */
#pragma once

#include "sql/formats/arrow/batch.h"
#include "sql/formats/container/columns.h"

typedef struct {
    const Matches *matches;
    ArrowSchema schema;
    ArrowMessages dictionaries;
    ArrowMessages batches;
} ArrowFile;

/* Whole batches, or some rows of one. */
typedef struct {
    const ArrowFile *file;
    u32 first_batch;
    u32 batch_count;
    u64 first_row;
    u64 end_row;
} ArrowTask;

typedef struct {
    Source source;
    const ArrowTask *tasks;
} ArrowScan;

Fields arrow_infer(Context *context, const Format *format, Input *input);
Source *arrow_plan_scan(Context *context, const Format *format, const ReadRequest *request);

void *arrow_scan_open(Context *context, Source *source);
bool arrow_scan_read(void *state, u64 task, Pipe *pipe);
