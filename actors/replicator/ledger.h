/* A table's ledger: what its replicas have agreed that it holds. It is one folder in ZooKeeper.
 *
 * Entries never change, and are named by a letter, some numbers and perhaps a replica, so one listing shows one moment
 * and only new entries need reading. An amendment replaces the head, and so fails if another came first. */
#pragma once

#include "actors/replicator/digest.h"
#include "runtime/ipc/zookeeper.h"

typedef enum {
    ENTRY_FORMAT = 'T',      /* its version. Only one founder can create it */
    ENTRY_HEAD = 'H',        /* a Head's numbers */
    ENTRY_DEFINITION = 'D',  /* position, schema version; the text */
    ENTRY_PART = 'P',        /* position, index; an AgreedPart */
    ENTRY_MUTATION = 'M',    /* position, number; an AgreedMutation */
    ENTRY_FORGETTINGS = 'F', /* position; Forgettings */
    ENTRY_MEMBER = 'R',      /* a replica's id. Its data does change: it is the id of that replica's last commit */

    /* Replicas say these of themselves, outside any amendment. They end with the session, and start with a number that
     * tells one visit from the next. */
    ENTRY_PRESENCE = 'A', /* the epoch that it shows; its address */
    ENTRY_OFFER = 'O',    /* a hold; pieces that others must have before it commits them */
    ENTRY_RECEIPT = 'K',  /* an offer's two numbers: it has those pieces */
    ENTRY_LACK = 'L',  /* a part's two numbers, a piece that it lacks, the roster, and the rows that it has instead */
    ENTRY_PAUSE = 'W', /* a time, until which it asks the others to insert nothing */
} EntryKind;

#define LEDGER_FORMAT 1
#define ENTRY_NUMBERS 6

typedef struct {
    EntryKind kind;
    u64 numbers[ENTRY_NUMBERS];
    Str replica;
    Str data;
    Str name;
} Entry;

typedef LIST(Entry) Entries;

/* A position counts amendments, from the time of founding in microseconds, so no name is used twice at one path. */
typedef struct {
    u64 position;
    u64 epoch; /* the position of the last amendment that was neither an insert nor a background merge */
    u64 last_block;
    u64 tokens; /* how many have been added */
    u64 roster; /* the position at which a replica last joined or left */
    u64 founded;
} Head;

typedef struct {
    CatalogPart part; /* its pieces have digests, and a file's transaction is only 0 or 1 */
    u64 since;        /* the position at which its oldest rows came */
    u64 epoch;        /* the first in which it may be shown; 0 for new rows */
    u64 copies;       /* the quorum of its rows, or 0 */
    Str maker;

    const Entry *entry;
    bool is_shown; /* by this replica. view_update() sets these two */
    bool is_faulty;
} AgreedPart;

typedef LIST(AgreedPart) AgreedParts;

typedef struct {
    CatalogMutation mutation; /* its transaction is the asker's */
    u64 asker;                /* a replica's id */
    const Entry *entry;
} AgreedMutation;

/* The tokens that came for a partition between two positions no longer count. */
typedef struct {
    CatalogPart range; /* only its partition, which is empty for all, and if a part was lost its blocks */
    u64 from;
    u64 to;
    u64 lost_at; /* the position at which that part was given up, or 0 */
} Forgetting;

typedef LIST(Forgetting) Forgettings;

typedef struct {
    Str path;
    Entries entries; /* by name */
    Head head;       /* zeros if there is no table */
    u64 schema_version;
    Str definition;
    AgreedParts parts;              /* by partition, then by block */
    LIST(AgreedMutation) mutations; /* by number */
    Forgettings forgettings;
} Ledger;

/* Takes the entries that it can from `known`, which may be NULL. The result points only into `arena`. */
Ledger ledger_read(Arena *arena, Zk *zk, Str path, ZkWatch *watch, const Ledger *known);
/* After this, reads see every amendment that any replica had made before it. */
void ledger_barrier(Arena *scratch, Zk *zk, Str path);

Entries ledger_entries(const Ledger *ledger, EntryKind kind);
/* One of that kind that names the replica, or NULL. */
const Entry *ledger_find(const Ledger *ledger, EntryKind kind, Str replica);
u32 ledger_count_present(const Ledger *ledger);
/* How many replicas must have a rewritten part before it replaces those with this many copies. */
u64 ledger_copies_to_rewrite(const Ledger *ledger, u64 copies);
/* A part that shares a block with this one, or NULL. Any others follow it. */
AgreedPart *ledger_first_overlap(const Ledger *ledger, const CatalogPart *part);
/* The one that is the same in all but its files, or NULL. */
AgreedPart *ledger_match(const Ledger *ledger, const CatalogPart *part);
/* NULL if none is pending. */
const AgreedMutation *ledger_next_mutation(const Ledger *ledger);

#define FOR_EACH_OVERLAP(agreed, ledger, other)                                  \
    for (AgreedPart *agreed = ledger_first_overlap(ledger, other);               \
         (agreed) && (agreed) < (ledger)->parts.items + (ledger)->parts.count && \
         parts_overlap(&(agreed)->part, other);                                  \
         (agreed)++)

bool parts_overlap(const CatalogPart *a, const CatalogPart *b);

const char *ledger_folder(Arena *arena, Str path);
const char *ledger_tokens_folder(Arena *arena, Str path, u64 founded);
const char *entry_path(Arena *arena, Str path, const Entry *entry);
/* Completes one that lacks only its name. */
Entry entry_named(Arena *arena, Entry entry);
bool entry_is_ephemeral(const Entry *entry);

Str agreed_part_encode(Arena *arena, AgreedPart part);
Str agreed_mutation_encode(Arena *arena, AgreedMutation mutation);
Str forgettings_encode(Arena *arena, Forgettings forgettings);
Str offer_encode(Arena *arena, PartPieces pieces);
PartPieces offer_decode(Arena *arena, const Entry *offer);

/* Takes the entries, which are in `arena`. */
Ledger ledger_of(Arena *arena, Str path, Entries entries);
/* With its strings. */
Entry entry_copy(Arena *arena, const Entry *entry);
