/* TTL: when a part's rows expire, and what becomes of them. Times are seconds since 1970. */
#pragma once

#include "sql/engines/merge_tree/columns.h"
#include "sql/engines/merge_tree/summary.h"

#define NEVER_DUE INT64_MAX

/* Changes when the table's rules do; 0 if it has none. */
u64 expiry_signature(Arena *arena, const Table *table);
/* Fails unless the rules are valid. */
void expiry_check(Context *context, const Table *table);
bool expiry_reads(Context *context, const Table *table, u32 position);

/* Works out a part's Expiry from its rows. Private to one process. */
typedef struct ExpiryClock ExpiryClock;

/* NULL if the table has no TTL. */
ExpiryClock *expiry_clock_create(Context *context, Arena *arena, const Table *table);
/* For a part to which the rules have been applied as of `applied_at`, or with 0 never. */
void expiry_clock_start(ExpiryClock *clock, i64 applied_at);
/* Takes a segment. Returns the codec that RECOMPRESS gives it by now, or NULL. */
const Codec *expiry_clock_see(ExpiryClock *clock, Arena *arena, const Block *rows);
void expiry_clock_read(ExpiryClock *clock, Arena *arena, StoredRows rows);
Expiry expiry_clock_stop(const ExpiryClock *clock);

/* Applies the rules. Private to one process. */
typedef struct Expirer Expirer;

/* NULL if the table has no TTL. */
Expirer *expirer_create(Context *context, Arena *arena, const Table *table, i64 now);
/* Rows that agree in this many columns of the sorting key must come in one block; UINT32_MAX if none must. */
u32 expirer_group_width(const Expirer *expirer);
/* What is left of sorted rows, still sorted. */
Block expirer_run(Expirer *expirer, Arena *arena, Block rows);
