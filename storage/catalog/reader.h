/* Reads the catalog, without waiting for its writer. Each call sees one moment, no older than the last commit that
 * was acknowledged, and copies its result into the given arena.
 *
 * Keep one reader for a process's life: it caches tables' parts, and reads only those that are new to it.
 * A reader ends with its arena, and must not cross a fork. */
#pragma once

#include "storage/catalog/catalog.h"

typedef struct CatalogReader CatalogReader;

typedef enum { WITHOUT_PARTS, WITH_PARTS } PartsWanted;

CatalogReader *catalog_reader_open(Arena *arena, const char *data_folder);

/* All the calls that body(data) makes see the same moment. It should be brief: the log grows meanwhile. */
void catalog_at_one_moment(CatalogReader *reader, void body(void *data), void *data);

bool catalog_has_database(CatalogReader *reader, Str name);
Str catalog_database_comment(CatalogReader *reader, Arena *arena, Str name);
/* In order. */
CatalogNames catalog_list_databases(CatalogReader *reader, Arena *arena);

/* Both return NULL if there is no such table. They, and no other call, also find one that is detached. */
CatalogTable *catalog_find_table(CatalogReader *reader, Arena *arena, Str database, Str name, PartsWanted parts);
CatalogTable *catalog_get_table(CatalogReader *reader, Arena *arena, u64 id, PartsWanted parts);
/* Every table, by database and name, without its parts. */
CatalogTables catalog_list_tables(CatalogReader *reader, Arena *arena);
typedef struct {
    u64 id;
    u64 generation;
} TableGeneration;

typedef LIST(TableGeneration) TableGenerations;

/* Of those tables that have parts, by id. It costs much less. */
TableGenerations catalog_list_generations(CatalogReader *reader, Arena *arena);
/* How many parts the partition of the table's newest part has. It copies none of them. */
u32 catalog_count_newest_partition(CatalogReader *reader, Arena *arena, u64 table);
/* Those that have this source, or with an empty name any source: oldest first, without their parts. */
CatalogTables catalog_list_dependents(CatalogReader *reader, Arena *arena, CatalogName source);
/* With their parts, oldest first. */
CatalogTables catalog_list_shelves(CatalogReader *reader, Arena *arena, u64 owner);

/* By table, then by number. */
CatalogMutations catalog_list_mutations(CatalogReader *reader, Arena *arena);
/* The first pending one of each table that is attached, oldest first. */
CatalogMutations catalog_next_mutations(CatalogReader *reader, Arena *arena);
/* The one that a transaction asked for, or NULL. */
const CatalogMutation *catalog_find_mutation(CatalogReader *reader, Arena *arena, u64 transaction);

/* Those of attached tables, oldest table first. */
CatalogRefreshes catalog_list_refreshes(CatalogReader *reader, Arena *arena);
/* NULL if the table has none. */
const CatalogRefresh *catalog_find_refresh(CatalogReader *reader, Arena *arena, u64 table);

/* How far a table has read a stream of messages. */
typedef struct {
    u64 table;
    u64 version;
    Str place; /* opaque */
    bool is_damaged;
} CatalogBookmark;

typedef LIST(CatalogBookmark) CatalogBookmarks;

/* Oldest table first. */
CatalogBookmarks catalog_list_bookmarks(CatalogReader *reader, Arena *arena);

/* Oldest table first. */
CatalogReplicas catalog_list_replicas(CatalogReader *reader, Arena *arena);
/* NULL if the table is not replicated. */
const CatalogReplica *catalog_find_replica(CatalogReader *reader, Arena *arena, u64 table);
CatalogHolds catalog_list_holds(CatalogReader *reader, Arena *arena, u64 table);

/* The partitions for which the table remembers the token. */
CatalogNames catalog_find_token(CatalogReader *reader, Arena *arena, u64 table, Str token);

/* In order. */
CatalogNames catalog_list_functions(CatalogReader *reader, Arena *arena);
/* A function's definition, or NULL. */
const Str *catalog_find_function(CatalogReader *reader, Arena *arena, Str name);

CatalogNames catalog_list_collections(CatalogReader *reader, Arena *arena);

typedef struct {
    Str definition; /* opaque bytes */
    u64 checksum;   /* as it is stored */
    bool is_damaged;
} CatalogCollection;

/* NULL if there is none. */
const CatalogCollection *catalog_find_collection(CatalogReader *reader, Arena *arena, Str name);

/* All users, roles and grants, as opaque bytes: none, at version 0, until they are first changed. */
Str catalog_read_access(CatalogReader *reader, Arena *arena, u64 *version);
