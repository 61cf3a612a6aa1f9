/* Changes some columns of some rows by adding patches to parts. Only the segments that hold those rows are written. */
#pragma once

#include "sql/engines/merge_tree/columns.h"
#include "sql/exec/pipeline.h"

typedef struct {
    PartColumn column;
    /* Where the table has the values that other rows keep. With NO_COLUMN they get the type's default, or for
     * stored_deletions() stay as they are. */
    u32 position;
} PatchedColumn;

typedef LIST(PatchedColumn) PatchedColumns;

/* Takes blocks from a scan of the table, each within one segment: the rows' numbers, and then a column of new values
 * for each of `columns`, which are in the region. */
Sink *patch_sink(Context *context, const Table *table, PatchedColumns columns);
/* Once the sink has finished: the table's parts, in its order, with their patches. Those that changed have no id, and
 * one whose rows are now all deleted has no rows. `result` is the table that they are for. */
CatalogParts patch_apply(Context *context, Sink *sink, const Table *result);
