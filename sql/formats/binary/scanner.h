/* Finds where blocks of Native end, in bytes that come a few at a time. It decodes no value and keeps no byte, and the
 * only text that it parses is the outline of types. */
#pragma once

#include "sql/formats/binary/coding.h"

#define MOST_COLUMNS 1000000
#define LONGEST_COLUMN_NAME (4 * MIB) /* or type's */

typedef struct {
    u32 columns;
    u32 rows;
} BlockStart;

typedef struct {
    Str name;
    Str type;
} ColumnStart;

/* Each takes nothing and returns false if the bytes end too early. */
bool block_start_take(Cursor *cursor, u32 revision, BlockStart *start);
bool column_start_take(Cursor *cursor, u32 revision, ColumnStart *start);

/* It ends with the arena. */
Scanner *scanner_create(Arena *arena, u32 revision);
/* Each starts afresh: on a block from its first byte, or on a column after its ColumnStart. */
void scanner_expect_block(Scanner *scanner);
void scanner_expect_column(Scanner *scanner, Str type, u32 rows);
/* Advances the cursor, and returns true at the end of what was expected. Otherwise call it again, with the bytes that
 * it has left and more. */
bool scanner_run(Scanner *scanner, Cursor *cursor);
/* Of the block that was last started. */
u32 scanner_rows(const Scanner *scanner);
