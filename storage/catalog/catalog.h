/* The catalog says which databases, tables and parts exist. These are its records.
 *
 * change.h describes a change to it, writer.h commits changes, reader.h reads it, and folder.h names its files. */
#pragma once

#include "runtime/base/list.h"
#include "runtime/base/str.h"

/* Always exists in a new catalog. */
#define DEFAULT_DATABASE "default"
/* A database whose name starts with this holds one session's temporary tables. It is not listed among the databases,
 * and a cold start drops it. */
#define SESSION_DATABASE_PREFIX "_session_"
/* A part of at most this many bytes should live in its catalog row, and not in a file. */
#define LARGEST_INLINE_PART (32 * KIB)

/* Names a part's file: the transaction that wrote it, and any number that is unique within that transaction. */
typedef struct {
    u64 transaction; /* 0 if there is no file */
    u64 number;
} PartFileId;

/* A hash of a piece's bytes, by which replicas know it. */
typedef struct {
    u64 low;
    u64 high;
} PieceDigest;

/* Some of a part's bytes. Several parts may share a file. */
typedef struct {
    u64 label; /* opaque */
    u64 bytes; /* of the file or of `contents` */
    PartFileId file;
    Str contents;       /* if it has no file */
    Str disk;           /* where it is, or is to be moved to; empty if that was never said */
    bool is_remote;     /* it is on that disk, and its file is only a stub: see stub.h */
    PieceDigest digest; /* counts only in a replicated table */
} PartPiece;

typedef LIST(PartPiece) PartPieces;

typedef struct {
    /* Set by the commit. */
    u64 id; /* never reused, so it can key a cache */
    u64 first_block;
    u64 last_block;
    u64 level;
    u64 commit_time; /* seconds since 1970 */

    /* Set by the reader. */
    Str table_name;  /* for messages */
    bool is_damaged; /* its row fails its checksum, so it can only be listed, detached or dropped */

    /* Set by whoever wrote the part. */
    Str partition; /* its id, such as "202401" or "all" */
    u64 rows;
    u64 mutation; /* the last that changed it, or 0 */
    PartPieces pieces;
    Str summary; /* opaque: the engine's own notes, such as the partition's value and bounds */
} CatalogPart;

typedef LIST(CatalogPart) CatalogParts;

typedef struct {
    Str database;
    Str name;
} CatalogName;

/* Background work that can be stopped. */
enum { STOPPED_MERGES = 1, STOPPED_EXPIRY = 2, STOPPED_REFRESH = 4, STOPPED_MOVES = 8, STOPPED_FETCHES = 16 };

typedef enum { ATTACHED, DETACHED_UNTIL_RESTART, DETACHED_PERMANENTLY } Attachment;

typedef struct {
    u64 id; /* never reused; survives a rename */
    Str database;
    Str name;
    Str definition;     /* opaque */
    u64 schema_version; /* moves when the definition does */
    u64 links_version;  /* moves when its name does, or the tables that have it as their source */
    u64 generation;     /* moves when anything here or any of the parts does */
    u64 create_time;    /* seconds since 1970 */
    bool transient;     /* emptied when the server starts, so its files need no sync */
    u32 stopped;
    Attachment attachment;
    CatalogName source; /* the table that it draws its rows from, which need not exist; or empty */
    u64 last_block;     /* parts and mutations are numbered from one counter */
    u64 last_mutation;  /* the newest that is pending, or 0 */
    u64 part_count;
    CatalogParts parts; /* by partition, then by block; empty unless they were asked for */
    bool is_replicated;
} CatalogTable;

typedef LIST(CatalogTable) CatalogTables;
typedef LIST(Str) CatalogNames;

typedef enum { MUTATION_PENDING, MUTATION_DONE, MUTATION_FAILED, MUTATION_KILLED } MutationState;

/* A change to the parts that a table had when it was asked for: those whose blocks are below its number. */
typedef struct {
    u64 table;
    u64 number;
    u64 transaction; /* that asked for it */
    u64 create_time;
    Str command; /* for people */
    Str request; /* opaque; kept only while it is pending */

    MutationState state;
    u64 end_time;
    u64 changed_rows;
    u64 error_code;
    Str error;
} CatalogMutation;

typedef LIST(CatalogMutation) CatalogMutations;

/* Of a table whose rows are replaced from time to time. Times are seconds since 1970, or 0 for never. */
typedef struct {
    u64 table;
    u64 due;
    u64 requests;   /* for one out of turn, that have yet to be served */
    u64 started_ns; /* by the monotonic clock, of the last that succeeded since the server started */
    u64 duration_ms;
    u64 stamp; /* opaque */
    Str error; /* empty unless the last one failed */

    /* Set by the commit. */
    u64 success_time;
    u64 end_time;
    u64 failures; /* in a row */
} CatalogRefresh;

typedef LIST(CatalogRefresh) CatalogRefreshes;

/* What this host knows of its replica of a table. It outlives the table, until ZooKeeper has been told. */
typedef struct {
    u64 table;
    Str path; /* in ZooKeeper */
    Str name;
    u64 id;       /* tells it from other replicas that have had its name */
    u64 epoch;    /* of the rows that it shows; 0 until it has joined */
    bool leads;   /* it runs the merges */
    u64 runnable; /* the mutation that it is to run, or 0 */
} CatalogReplica;

typedef LIST(CatalogReplica) CatalogReplicas;

/* Keeps pieces that no part has yet. */
typedef struct {
    u64 id;
    u64 table;
    PartPieces pieces;
    Str note; /* opaque */
} CatalogHold;

typedef LIST(CatalogHold) CatalogHolds;

static inline bool database_is_temporary(Str database)
{
    return str_starts_with(database, STR(SESSION_DATABASE_PREFIX));
}

static inline u64 catalog_part_bytes(const CatalogPart *part)
{
    u64 bytes = 0;
    FOR_EACH (piece, part->pieces)
        bytes += piece->bytes;
    return bytes;
}

/* As ClickHouse writes it: 202401_1_5_1, and after a mutation 202401_1_5_1_8. */
static inline Str catalog_part_name(Arena *arena, const CatalogPart *part)
{
    Str name = str_format(arena, "%.*s_%lu_%lu_%lu", STR_ARG(part->partition), part->first_block, part->last_block,
                          part->level);
    return part->mutation ? str_format(arena, "%s_%lu", name.data, part->mutation) : name;
}
