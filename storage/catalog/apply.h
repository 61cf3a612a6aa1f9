/* Turns a change's operations into rows of the catalog, inside the writer's transaction. */
#pragma once

#include "storage/catalog/store.h"

typedef struct {
    Store *store;
    Arena *arena;
    const char *data_folder;
    u64 sequence; /* counts the writer's commits; marks the garbage that this one leaves */

    /* What the commit has to do, or to remember, because of the changes so far. */
    bool adds_durable_files;
    bool retires_files;
    bool erases;
    bool keeps_part_events;
    PartEvents part_events;
    bool changes_access;
    bool changes_tables;
} Commit;

/* Fails if any operation is refused; the caller then undoes the others. */
void apply_change(Commit *commit, const Change *change);
