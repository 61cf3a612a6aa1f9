/* A change to the catalog: operations that commit together, in order, or not at all.
 *
 *     Change change = { arena, query->transaction, query->started_ns };
 *     change_add_part(&change, table, &part);
 *
 * A change keeps the strings that it is given. A transaction commits at most one change. */
#pragma once

#include "runtime/base/error.h"
#include "storage/catalog/catalog.h"

/* As a table's id: the table or shelf that this change created last. */
#define NEW_TABLE 0

/* The refusal of a change that was overtaken by another. It may be made again from a newer look at the catalog. */
#define CHANGE_CONFLICT CANNOT_ASSIGN_ALTER

typedef enum {
    CHANGE_CREATE_DATABASE, /* database, definition (its comment) */
    CHANGE_DROP_DATABASE,   /* database, with its tables */
    CHANGE_RENAME_DATABASE, /* database, new_database */
    CHANGE_CREATE_FUNCTION, /* name, definition */
    CHANGE_DROP_FUNCTION,   /* name */
    /* definition: all users, roles and grants. Conflicts unless it replaces version `number`. */
    CHANGE_REPLACE_ACCESS,
    /* name, definition, which is empty to drop it. Conflicts unless `number` is the old one's checksum, or 0 for none.
     */
    CHANGE_REPLACE_COLLECTION,

    /* These find a table by `database` and `name`. */
    CHANGE_CREATE_TABLE,   /* definition, transient, source */
    CHANGE_DROP_TABLE,     /* with its shelves, mutations and tokens */
    CHANGE_RENAME_TABLE,   /* new_database, new_name */
    CHANGE_TRUNCATE_TABLE, /* forgets its tokens too */
    CHANGE_ATTACH_TABLE,   /* number is an Attachment */
    CHANGE_STOP_WORK,      /* number has STOPPED_ bits; without a name, for every table. Lasts until the server stops */
    CHANGE_START_WORK,     /* the same */

    /* These find it by `table`, and conflict if it is gone. */
    CHANGE_EXPECT_SCHEMA,      /* conflicts unless its schema_version is `number` */
    CHANGE_EXPECT_LINKS,       /* the same for links_version */
    CHANGE_EXPECT_LAST_BLOCK,  /* the same for last_block */
    CHANGE_EXPECT_NO_MUTATION, /* conflicts if one is pending */
    CHANGE_ALTER_TABLE,        /* definition, source */
    /* definition. A shelf is a nameless table that keeps parts detached from this one, and goes with its last part. */
    CHANGE_CREATE_SHELF,
    /* part, for schema_version `number`. It is the next block if its first_block is 0, and otherwise conflicts if
     * it spans a pending mutation. */
    CHANGE_ADD_PART,
    CHANGE_REMOVE_PART,   /* part.id; conflicts if the part is gone */
    CHANGE_ADD_TOKEN,     /* name, part.partition; conflicts if it is known. The last `number` tokens are kept */
    CHANGE_FORGET_TOKENS, /* part.partition */
    CHANGE_ADD_MUTATION,  /* mutation.command, .request; a replica's gives .number, and its asker in `number` */
    CHANGE_END_MUTATION,  /* mutation.number and how it ended; refused with ABORTED unless it is pending */
    CHANGE_PLAN_REFRESH,  /* adds refresh.requests; refresh.due counts only the first time */
    /* refresh, whose `requests` are those that it served. Conflicts if one that started later has succeeded. */
    CHANGE_END_REFRESH,
    /* definition: how far it has read a stream. Conflicts unless it replaces version `number`; 0 is for none. */
    CHANGE_MOVE_BOOKMARK,

    /* A replicated table's definition and contents change only after CHANGE_AS_REPLICATOR. */
    CHANGE_PUT_REPLICA,    /* replica; the table may be NEW_TABLE */
    CHANGE_FORGET_REPLICA, /* of a table that is gone */
    CHANGE_AS_REPLICATOR,
    CHANGE_SET_SCHEMA_VERSION, /* number */
    CHANGE_SET_LAST_BLOCK,     /* number */
    CHANGE_ADD_HOLD,           /* number is its id; part.pieces, definition (its note) */
    CHANGE_REMOVE_HOLD,        /* number */
    CHANGE_ROLL_BACK,          /* refuses the change with QUERY_WAS_CANCELLED, if nothing before it has refused it */

    /* Of the transaction's files, numbered from 1 to `number`, those that no part has by now are not needed. */
    CHANGE_DISCARD_FILES,
    CHANGE_ERASE, /* the contents of the removed parts must not linger in the catalog's own files */
    OPERATION_KINDS,
} OperationKind;

typedef struct {
    OperationKind kind;
    bool optional; /* IF EXISTS or IF NOT EXISTS: do nothing, where the name would have it refused */
    bool transient;
    Str database;
    Str name;
    Str new_database;
    Str new_name;
    Str definition;
    CatalogName source;
    u64 table;
    u64 number;
    CatalogPart part;
    CatalogMutation mutation;
    CatalogRefresh refresh;
    CatalogReplica replica;
    u64 seconds; /* for how long a replicated table keeps the token */
} Operation;

typedef struct {
    Arena *arena;
    u64 transaction; /* not 0 */
    u64 started_ns;  /* when its query or job began, as told to catalog_writer_collect() */
    LIST(Operation) operations;
} Change;

void change_add(Change *change, Operation operation);
/* An operation that names the table by its id, and takes only a number. */
void change_add_about(Change *change, OperationKind kind, const CatalogTable *table, u64 number);
/* New rows. Add a statement's parts in the order of its input. */
void change_add_part(Change *change, const CatalogTable *table, const CatalogPart *part);
/* Adds a part under the blocks and level that it has. */
void change_put_part(Change *change, const CatalogTable *table, const CatalogPart *part);
void change_remove_part(Change *change, const CatalogTable *table, const CatalogPart *part);
/* Puts `merged` in place of neighbouring parts of one partition, and gives it their blocks and the next level.
 * It takes the home of the largest. If it has no rows, they are only removed. */
void change_replace_parts(Change *change, const CatalogTable *table, const CatalogPart *sources, u32 count,
                          const CatalogPart *merged);

/* Whether it changes what all replicas of the table that it names by id must agree on. */
bool operation_changes_contents(const Operation *operation);

/* The disk that it was last put on, or is to go back to. Empty if there is none. */
Str part_home(const CatalogPart *part);
/* Unless it has a home, a part that was written from `source` takes that one's. */
void part_inherit_home(Arena *arena, CatalogPart *part, const CatalogPart *source);

/* The stored form of a part's pieces. Those that are read point into `bytes`. */
Str pieces_encode(Arena *arena, PartPieces pieces);
PartPieces pieces_decode(Arena *arena, Str bytes);

Str change_encode(Arena *arena, const Change *change);
/* The result points into `bytes`. Fails with CORRUPTED_DATA. */
Change change_decode(Arena *arena, Str bytes);
