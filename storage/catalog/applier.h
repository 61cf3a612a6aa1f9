/* What apply.c and the apply_*.c files share. */
#pragma once

#include "storage/catalog/apply.h"

typedef struct {
    Commit *commit;
    Store *store;
    u64 transaction;
    u64 new_table; /* 0 if IF NOT EXISTS left it uncreated */
    bool is_replicator;
} Applier;

typedef void OperationApplier(Applier *applier, const Operation *operation);

OperationApplier apply_expectation, apply_add_part, apply_remove_part, apply_discard_files;
OperationApplier apply_add_token, apply_forget_tokens, apply_add_mutation, apply_end_mutation;

/* The operation's `table`. Conflicts if it is gone. */
u64 existing_table(Applier *applier, const Operation *operation);
/* The same, or for NEW_TABLE the applier's `new_table`. */
u64 existing_or_new_table(Applier *applier, const Operation *operation);
void add_file(Applier *applier, u64 owner, const PartPiece *piece);
/* For the rows that have just left part_files. */
void retire_files(Applier *applier, Rows *rows);
/* Removes its parts and tokens. */
void empty_table(Applier *applier, u64 table);

/* apply_refresh.c */
OperationApplier apply_plan_refresh, apply_end_refresh;

/* apply_replica.c */
OperationApplier apply_put_replica, apply_forget_replica, apply_as_replicator, apply_set_counter;
OperationApplier apply_add_hold, apply_remove_hold, apply_roll_back;
/* Fails if the table is replicated, unless the change is the replicator's or has just created it. */
void need_own_table(Applier *applier, u64 table);
void remove_holds(Applier *applier, u64 table);
