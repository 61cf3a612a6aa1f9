/* What apply.c and apply_contents.c share. */
#pragma once

#include "storage/catalog/apply.h"

typedef struct {
    Commit *commit;
    Store *store;
    u64 transaction;
    u64 new_table; /* 0 if IF NOT EXISTS left it uncreated */
} Applier;

typedef void OperationApplier(Applier *applier, const Operation *operation);

OperationApplier apply_expectation, apply_add_part, apply_remove_part, apply_discard_files;
OperationApplier apply_add_token, apply_forget_tokens, apply_add_mutation, apply_end_mutation;

/* The operation's `table`. Conflicts if it is gone. */
u64 existing_table(Applier *applier, const Operation *operation);
/* Removes its parts and tokens. */
void empty_table(Applier *applier, u64 table);

/* apply_refresh.c */
OperationApplier apply_plan_refresh, apply_end_refresh;
