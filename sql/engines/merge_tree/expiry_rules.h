/* A table's TTL rules, resolved: what the clock and the expirer share. */
#pragma once

#include "sql/engines/merge_tree/expiry.h"

typedef enum { EXPIRE_ROW, EXPIRE_COLUMN, EXPIRE_BY_GROUPING, EXPIRE_BY_RECOMPRESSING, EXPIRE_BY_MOVING } ExpiryAction;

typedef struct {
    ExpiryAction action;
    const Expr *due; /* Int64; NEVER_DUE for a row that the rule spares */
    u32 column;
    const TtlRule *written;
    Codec codec;
} ExpiryRule;

typedef LIST(ExpiryRule) ExpiryRules;

ExpiryRules expiry_rules(Context *context, Arena *arena, const Table *table);
