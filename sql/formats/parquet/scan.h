/* A read of Parquet files: planned once from their footers, then run by every executor. It lives in the region. */
#pragma once

#include "sql/formats/container/columns.h"
#include "sql/formats/parquet/schema.h"

/* A stored column that is needed. */
typedef struct {
    const ParquetNode *node;
    u32 first_chunk; /* among a ScanGroup's */
} ScanSlot;

typedef struct {
    const Matches *matches;
    const ScanSlot *slots;
} ScanFile;

typedef struct {
    const ScanFile *file;
    const ColumnChunk *chunks; /* only those that are read */
    u64 rows;
    u32 block_rows;
    u32 chunk_count;
} ScanGroup;

typedef struct {
    const ScanGroup *group;
    u64 first_row;
    u64 rows;
} ScanTask;

typedef struct {
    Source source;
    const ScanTask *tasks;
} ParquetScan;

Fields parquet_infer(Context *context, const Format *format, Input *input);
Source *parquet_plan_scan(Context *context, const Format *format, const ReadRequest *request);

void *parquet_scan_open(Context *context, Source *source);
bool parquet_scan_read(void *state, u64 task, Pipe *pipe);
