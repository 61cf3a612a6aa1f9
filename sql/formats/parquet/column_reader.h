/* Reads one column of one row group, and assembles nested values from their leaves. */
#pragma once

#include "sql/formats/parquet/leaf_reader.h"

typedef struct ColumnReader ColumnReader;

/* `chunks` has one for each of the column's leaves. */
ColumnReader *column_reader_open(Arena *arena, PageSource *source, const ParquetNode *node, const ColumnChunk *chunks);
/* Rows only move forward. Strings last until the reader's next call. */
const Vector *column_reader_read(ColumnReader *reader, Arena *arena, u64 first_row, u32 rows);
/* The bounds of a LazyBlock, from the statistics of its pages or its chunk; NULL if they give none that can be trusted.
 */
const Vector *column_reader_bounds(ColumnReader *reader, Arena *arena, u64 first_row, u32 rows, bool *has_nulls);
