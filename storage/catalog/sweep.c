#include "storage/catalog/sweep.h"

#include <stdlib.h>

static int compare_files(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(PartFileId));
}

PartFileIds sweep_find_orphans(Arena *arena, Store *store, PartFileIds files)
{
    if (!files.count)
        return files;
    PartFileIds known = { 0 };
    Rows *rows = store_select(store,
                              "SELECT file_transaction, file_number FROM part_files"
                              " UNION ALL SELECT file_transaction, file_number FROM garbage",
                              NULL);
    while (rows_next(rows))
        LIST_ADD(arena, &known, (PartFileId){ rows_number(rows, 0), rows_number(rows, 1) });
    if (!known.count)
        return files;
    qsort(known.items, known.count, sizeof(PartFileId), compare_files);

    PartFileIds orphans = { 0 };
    FOR_EACH (file, files)
        if (!bsearch(file, known.items, known.count, sizeof(PartFileId), compare_files))
            LIST_ADD(arena, &orphans, *file);
    return orphans;
}
