/* Rows of one segment, as a block whose columns are read on demand. */
#pragma once

#include "sql/engines/merge_tree/columns.h"
#include "sql/plan/relation.h"

/* A row's number is its part's place in the table, above this many bits for its offset. */
#define PART_ROW_BITS 42

typedef struct {
    const Table *table;
    const Relation *relation;
    const ScanColumn *columns;
    const CatalogPart *record; /* among the table's parts */
    StoredRows rows;
    u32 ahead; /* a segment of the same part that will be read soon, or 0 */
    /* Memory that fetches have taken: for plain text, which shrinks with the rows asked for, and for what may not. */
    size_t text_bytes;
    size_t other_bytes;
} SegmentReader;

/* Borrows the reader. */
LazyBlock segment_block(SegmentReader *reader);

u32 segment_of_row(const Part *part, u64 row);
u32 segment_of_granule(const Part *part, u32 granule);
/* The segment's rows that are in a range of the part's granules. */
Span segment_span(const PartSegment *segment, u32 first_granule, u32 end_granule);
/* With no spans, all of them. */
StoredRows segment_rows_in(Arena *arena, Part *part, u32 segment, const Span *spans, u32 span_count);
