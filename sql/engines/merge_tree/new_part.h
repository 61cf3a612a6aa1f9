/* Writes sorted rows as parts of a table, one after another, for an insert or a merge. */
#pragma once

#include "sql/engines/merge_tree/columns.h"
#include "sql/engines/merge_tree/new_piece.h"

/* Private to one process. */
typedef struct PartMaker PartMaker;

/* What has been done to a part's rows. */
typedef struct {
    bool is_folded;
    i64 expired_at; /* the time for which TTL has been applied, or 0 */
} PartHistory;

PartMaker *part_maker_create(Context *context, Arena *arena, const Table *table);
/* The same, but whoever owns `pieces` gets the files onto the disk. */
PartMaker *part_maker_over(Context *context, Arena *arena, const Table *table, PieceMaker *pieces);
void part_maker_begin(PartMaker *maker, PartHistory history);
/* Appends rows, all of one partition. Each call ends a segment. */
void part_maker_add(PartMaker *maker, const Block *rows);
/* The same, but a few rows wait for more. */
void part_maker_gather(PartMaker *maker, const Block *rows);
/* Appends a segment of another of the table's parts without decoding it. */
void part_maker_copy(PartMaker *maker, const CatalogPart *record, Part *part, u32 segment);
/* The record is in the region, and is all zeros if there were no rows. Its file may not be on the disk yet. */
CatalogPart part_maker_finish(PartMaker *maker);
/* Gives a finished part the skip indexes and projections that it lacks. */
void part_maker_derive(PartMaker *maker, CatalogPart *part);
/* Waits until every finished part is on the disk. */
void part_maker_sync(PartMaker *maker);

/* The rows of a full segment: a whole number of granules. */
u32 full_segment_rows(const Table *table);
/* The bytes that one process should hold for the rows of an insert or merge: at most `wanted`. */
size_t working_memory(const Context *context, size_t wanted);
