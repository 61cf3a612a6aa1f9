/* Turns a change's operations on one replicated table into an amendment of its ledger. It makes the checks that the
 * catalog makes of any other table. */
#pragma once

#include "actors/replicator/replica.h"
#include "storage/catalog/change.h"

typedef LIST(Operation) Operations;

typedef enum {
    VERDICT_SOUND,
    VERDICT_CONFLICT,
    /* It conflicts with what this replica does not show yet, so a second try would do no better than the first. */
    VERDICT_EARLY,
} Verdict;

typedef struct {
    Operations operations;
    u64 transaction;
    u64 quorum;    /* for new rows; 0 for none */
    bool is_merge; /* one of the merger's */
} Motion;

typedef struct {
    Verdict verdict;
    bool is_overtaken; /* by an insert */
    Amendment amendment;
    u64 copies; /* how many replicas must have its pieces first */
} Proposal;

Proposal proposal_make(Arena *arena, const Replica *replica, const Motion *motion);
/* Completes a sound one. False if the table has its token already, which is a conflict. */
bool proposal_add_token(Proposal *proposal, Zk *zk, const Motion *motion);
