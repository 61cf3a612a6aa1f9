/* Where each data page of a chunk starts, and the range of its values. Files may leave it out. */
#pragma once

#include "sql/formats/container/origin.h"
#include "sql/formats/parquet/metadata.h"

typedef struct {
    u64 first_row;
    u64 offset; /* from the chunk's first data page; only for writing, as is the size */
    u32 size;
    bool is_all_null;
    ChunkStatistics statistics;
} PageEntry;

typedef LIST(PageEntry) PageIndex;

/* Empty if the chunk has none. */
PageIndex page_index_read(const OriginReader *file, Arena *arena, const ColumnChunk *chunk);
/* Adds it to `out`, which will lie at `out_offset` in the file, and tells the chunk where. */
void page_index_write(Buffer *out, u64 out_offset, PageIndex index, ColumnChunk *chunk);
