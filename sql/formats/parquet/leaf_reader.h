/* Reads one leaf of one row group, from its first row to its last, holding only the pages that are in use. */
#pragma once

#include "runtime/column/vector.h"
#include "sql/formats/parquet/page.h"

/* The most entries that one block of a nested column may have. */
#define MOST_BLOCK_ENTRIES (1 << 26)

typedef struct LeafReader LeafReader;

typedef struct {
    const Vector *values; /* a row for each entry that is a row of the leaf */
    /* The levels of every entry, if the leaf is inside a list. Elsewhere, its definitions if some entry is NULL. */
    u32 entry_count;
    const u8 *definitions;
    const u8 *repetitions;
} LeafBlock;

LeafReader *leaf_reader_open(Arena *arena, PageSource *source, const ParquetNode *leaf, const ColumnChunk *chunk);
/* Whole pages are passed over unread where that is possible. */
void leaf_reader_skip(LeafReader *reader, u64 rows);
/* Strings last until the reader's next call. */
LeafBlock leaf_reader_read(LeafReader *reader, Arena *arena, u32 rows);
