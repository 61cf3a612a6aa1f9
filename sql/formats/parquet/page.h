/* Finds, checks and decompresses the pages of a column chunk. */
#pragma once

#include "sql/formats/container/origin.h"
#include "sql/formats/parquet/hybrid.h"
#include "sql/formats/parquet/schema.h"

/* This much is read first for a page's header. */
#define USUAL_HEADER KIB

/* What the columns of one open file share. */
typedef struct {
    Context *context;
    OriginReader file;
    Packer *packer;
    Buffer scratch;
} PageSource;

typedef struct {
    PageHeader header;
    u64 body_offset;
    u64 end_offset;
} PageLocation;

typedef struct {
    HybridDecoder repetitions;
    HybridDecoder definitions;
    Str values;
} PageContent;

PageLocation page_locate(PageSource *source, u64 offset);
/* The content lies in `arena`. A dictionary page has only values. */
PageContent page_load(PageSource *source, Arena *arena, const PageLocation *page, Packing codec, Levels largest);
