/* Encodes one leaf of one row group. A page is compressed as soon as it is full, and held until the group ends. */
#pragma once

#include "runtime/column/vector.h"
#include "sql/formats/container/packer.h"
#include "sql/formats/parquet/page_index.h"
#include "sql/formats/parquet/schema.h"

#define PAGE_BYTES MIB

typedef struct LeafWriter LeafWriter;

typedef struct {
    Packer *packer;
    Packing packing;
    bool has_checksums;
    u64 largest_dictionary; /* in bytes */
} PageStyle;

/* The entries of whole rows. */
typedef struct {
    u32 count;
    const u32 *definitions; /* NULL if all have the level `defined` */
    const u32 *repetitions; /* NULL if all are zero */
    u32 defined;            /* entries of this level stand for the values, in order; the others have none */
} Entries;

typedef LIST(Str) Pieces;

LeafWriter *leaf_writer_create(Arena *arena, const PageStyle *style, const ParquetNode *leaf);
/* `values` has no NULL rows. */
void leaf_writer_add(LeafWriter *writer, Arena *scratch, const Vector *values, Entries entries);
/* Adds the chunk's bytes to `pieces`, a list in the writer's arena. Offsets count from the chunk's start, and the
 * statistics are in `lasting`. */
ColumnChunk leaf_writer_finish(LeafWriter *writer, Arena *lasting, Pieces *pieces, PageIndex *index);
