/* One process that is a query's planner, its first executor, the mutator and the catalog's writer. */
#pragma once

#include "actors/actor.h"
#include "sql/host.h"

typedef struct CatalogWriter CatalogWriter;

typedef struct {
    Actor actor; /* first, so that a context leads here */
    Host host;
    bool is_temporary; /* its data folder is made when first needed, and never synced */
    bool is_recovered;
    CatalogWriter *writer;
} Solo;

/* As host_make(). Its input and output are for the caller to fill in. */
Host solo_host(const char *data_folder, const char *files_folder, u64 memory_limit);
/* Runs the query's parsed statement. */
void solo_run(Context *context);
/* After a write has failed: deletes its files, and returns whether it had committed all the same. Never fails. */
bool solo_settle(Solo *solo);
