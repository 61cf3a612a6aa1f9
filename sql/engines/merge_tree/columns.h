/* Reads a table's columns from its parts, which may be older than some of them. */
#pragma once

#include "sql/engines/table.h"
#include "storage/part/reader.h"

/* The label of the pieces that hold a part's rows: the first, and then its patches. */
#define ROWS_LABEL 0

/* Rows of one segment: as part_read() takes them. */
typedef struct {
    Part *part;
    u32 segment;
    const u32 *rows;
    u32 count;
} StoredRows;

Part *stored_open_piece(Context *context, Arena *arena, const CatalogPart *part, const PartPiece *piece);
/* With its patches. */
Part *stored_open(Context *context, Arena *arena, const CatalogPart *part);
PartColumn stored_column(const Table *table, u32 position);
PartColumn *stored_columns(Arena *arena, const Table *table);
/* The column that patches add to mark deleted rows with 1. */
PartColumn stored_deletions(void);
/* The first `count` columns of part_index(). */
Block stored_index(Arena *arena, const Table *table, Part *part, u32 count);

StoredRows stored_segment(Part *part, u32 segment);
/* Without those that have been deleted. */
StoredRows stored_alive(Arena *arena, StoredRows rows);
/* Whether all its rows have been deleted. ALTER passes over such a segment, so its columns may be missing or have an
 * earlier type. */
bool stored_is_dead(Arena *arena, Part *part, u32 segment);
/* Those at the ascending places `chosen`; NULL for all. */
StoredRows stored_choose(Arena *arena, StoredRows rows, const u32 *chosen, u32 count);
const Vector *stored_read(Arena *arena, const Table *table, u32 position, StoredRows rows);
/* With NULL for each column that is not `wanted`; all of them if that is NULL. */
Block stored_read_block(Arena *arena, const Table *table, const bool *wanted, StoredRows rows);
/* Expressions whose values parts hold, with NULL for those that may mean something else in this query. */
Exprs stored_subjects(Context *context, Exprs exprs);
/* Marks the columns that the expressions read. */
void mark_columns(Context *context, bool *wanted, Exprs exprs);
bool reads_marked_column(Context *context, const bool *marked, Exprs exprs);
