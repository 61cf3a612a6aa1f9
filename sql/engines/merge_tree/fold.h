/* Folds rows with one sorting key into what the table's engine keeps of them: for inserts, merges and FINAL. */
#pragma once

#include "sql/engines/merge_tree/row_buffer.h"
#include "sql/engines/table.h"

/* Private to one process. */
typedef struct Folding Folding;

typedef struct {
    const u32 *rows; /* the row that each result comes from, in the key's order */
    u32 count;
    const Vector **values; /* NULL if no column is computed; else by position, NULL where it is that row's own */
} Folded;

/* NULL if the engine folds nothing. For FINAL, `wanted` marks the columns that the query reads, and the rows that
 * only cancel or delete others are left out. Otherwise it is NULL. */
Folding *folding_create(Context *context, Arena *arena, const Table *table, const bool *wanted);
/* Marks the columns that folding_run() reads. The others may be NULL. */
void folding_mark_reads(const Folding *folding, Context *context, bool *reads);
/* Rows with equal keys lie in the order of their insertion. `order` sorts the keys, and keeps that; it may
 * be NULL if they are sorted. */
Folded folding_run(Folding *folding, Arena *arena, const Block *rows, const Block *keys, const u32 *order);
/* The result's rows, from the buffer whose `rows` were folded. Those die. */
Block folded_buffer(Arena *arena, RowBuffer *buffer, const Block *rows, const Folded *folded);
