/* Blocks as the bytes of a spill file. Both calls start and end aligned. */
#pragma once

#include "runtime/column/vector.h"
#include "sql/exec/spill/file.h"

void spill_put_block(Buffer *out, Arena *scratch, const Block *block);
/* Flat vectors, over the cursor's own bytes. */
Block spill_take_block(Arena *arena, Cursor *cursor);
/* What one row takes in flat vectors, not counting the bytes of strings and the elements of arrays. */
u64 flat_row_bytes(const Block *block);
