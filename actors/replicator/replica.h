/* What the replicator keeps in memory of each of this host's replicas. All of it can be worked out again from the
 * catalog and the ledger, so the process may be killed at any point. */
#pragma once

#include "actors/replicator/amendment.h"
#include "sql/context.h"

/* Of two times, where 0 is never. */
static inline u64 sooner(u64 a_ns, u64 b_ns)
{
    return a_ns && b_ns ? MIN(a_ns, b_ns) : a_ns + b_ns;
}

/* Memory for something that is rebuilt from its last version. */
typedef struct {
    Arena *used;
    Arena *spare;
} Twin;

static inline Arena *twin_begin(Twin *twin)
{
    arena_reset(twin->spare);
    return twin->spare;
}

static inline void twin_swap(Twin *twin)
{
    *twin = (Twin){ twin->spare, twin->used };
}

/* A piece that is safe on this host's disk, in a part or a hold. */
typedef struct {
    PieceDigest digest;
    const PartPiece *piece;
    bool is_suspect;
} Stocked;

/* One that must be fetched. */
typedef struct {
    PieceDigest digest;
    u64 bytes;
    bool has_file;
    Str source; /* the replica to ask first */
    bool is_started;
    u64 tries;
    u64 next_try_ns;
    const char *problem; /* of the last try, or NULL */
} Want;

typedef LIST(Want) Wants;

typedef struct {
    Arena *arena;
    CatalogReplica record;
    bool is_gone; /* its table has been dropped */

    /* It has joined, nothing that it sent ZooKeeper is in doubt, and the catalog follows `ledger`. */
    bool is_ready;
    bool is_outcast; /* ZooKeeper does not know it as it is */
    Error error;     /* why it is not ready */
    bool is_due;     /* for a turn */
    u64 retry_ns;    /* when it next is, or 0 */
    bool has_news;   /* what it says of itself may have changed */
    u64 visit;
    ZkWatch *watch;
    u64 update_time;

    Twin ledger_memory;
    Ledger ledger;

    Twin local_memory;
    CatalogTable table;
    CatalogHolds holds;
    LIST(Stocked) stock; /* by digest, sound ones first */
    LIST(PartFileId) suspects;
    u64 mirrored; /* tells which of the ledger's mutations the catalog has */

    Twin wants_memory;
    Wants wants; /* by digest */

    bool is_outvoted;   /* since it last read the ledger */
    u32 lost_votes;     /* in a row */
    u32 overtaken;      /* how often in a row inserts have spoiled a change of columns */
    u64 pause_until_ns; /* by the wall clock, while it asks others not to insert */
    bool has_had_turn;  /* so the pause can end */
} Replica;

typedef LIST(Replica *) Replicas;

/* In the process's arena. */
extern Replicas replicas;

Replica *replica_create(Arena *parent, const CatalogReplica *record);
/* NULL if it is not known, or is gone. */
Replica *replica_of(u64 table);
/* It is not ready, and joins again after a pause. */
void replica_fail(Replica *replica, const Error *error);

void replica_read_ledger(Replica *replica, Zk *zk);
/* After the amendment has succeeded. */
void replica_amend(Replica *replica, const Amendment *amendment);
/* The ledger has moved on, or is about to. */
void replica_expect_news(Replica *replica);

/* Reads its record, table and holds from the catalog. */
void replica_load(Replica *replica, Context *context);
/* NULL if it has none. It is a suspect one only if there is no other. */
const Stocked *replica_find_piece(const Replica *replica, PieceDigest digest);
/* NULL unless it has one that is not suspect. */
const PartPiece *replica_sound_piece(const Replica *replica, PieceDigest digest);
bool replica_has_all(const Replica *replica, PartPieces pieces);
/* Has the piece fetched again. It is served and read meanwhile. */
void replica_suspect_piece(Replica *replica, const PartPiece *piece);
bool replica_suspects(const Replica *replica, const PartPiece *piece);
/* NULL if it is not wanted. */
Want *wants_find(Wants wants, PieceDigest digest);
