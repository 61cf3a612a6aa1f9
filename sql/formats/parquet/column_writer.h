/* Takes a column's values apart into the entries of its leaves. */
#pragma once

#include "sql/formats/parquet/leaf_writer.h"

/* Adds a writer for each leaf below `node` to `leaves`, and returns the place after them. */
LeafWriter **column_writers_create(Arena *arena, const PageStyle *style, const ParquetNode *node, LeafWriter **leaves);
/* `leaves` starts at the column's first. */
void column_write(Arena *arena, LeafWriter *const *leaves, const ParquetNode *node, const Vector *vector);
