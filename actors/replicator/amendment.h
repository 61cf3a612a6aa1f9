/* A change to a ledger, which takes effect whole, and only if the ledger is still as it was read. */
#pragma once

#include "actors/replicator/ledger.h"

typedef struct {
    Arena *arena;
    const Ledger *ledger;
    Head head; /* as it will be */
    Entries added;
    bool *is_removed; /* for each of the ledger's entries */
    ZkSteps steps;    /* that go with it */
    Forgettings forgettings;
    bool forgets;
} Amendment;

/* On a ledger without a head, it founds the table. */
Amendment amendment_begin(Arena *arena, const Ledger *ledger);

/* The entry needs no name. */
void amendment_add(Amendment *amendment, Entry entry);
void amendment_remove(Amendment *amendment, const Entry *entry);
bool amendment_removes(const Amendment *amendment, const Entry *entry);
/* The amendment fails unless this entry is still there. */
void amendment_require(Amendment *amendment, const Entry *entry);
void amendment_add_part(Amendment *amendment, AgreedPart part);
void amendment_define(Amendment *amendment, u64 schema_version, Str definition);
void amendment_forget(Amendment *amendment, Forgetting forgetting);

/* Completes it, and adds what ZooKeeper must do to `steps`. */
void amendment_finish(Amendment *amendment, ZkSteps *steps);
/* The same, and does it. False if the ledger had moved on. */
bool amendment_try(Amendment *amendment, Zk *zk);
/* The ledger once a finished amendment has succeeded. It points only into `arena`. */
Ledger amendment_result(Arena *arena, const Amendment *amendment);
