/* A join's build side, in the region: its rows as whole columns, and chains of the rows that may share a key.
 * Three stages make it, each in parallel: collect the blocks, join them into columns, and link the chains.
 * One that does not fit stays empty: both sides spill, and each share of them gets a private table. */
#pragma once

#include "sql/exec/filter.h"
#include "sql/exec/grouping/keys.h"
#include "sql/exec/spill/collector.h"

typedef struct {
    const JoinSpec *join;
    KeyShape shape;     /* of the equality keys */
    const Type **types; /* of the columns */
    Collector *right;

    /* The join's keys and then the payload. Each column ends with one more row, of defaults, for "no match". */
    Block columns;
    u32 rows;

    /* A lone integer key in a narrow range indexes `heads` itself, and needs no comparing. Otherwise its hash does. */
    bool is_direct;
    const Vector *extremes; /* of a lone integer key: two rows, or NULL */
    u64 smallest;
    u64 head_count;
    _Atomic u32 *heads; /* a row's number plus one, or 0 */
    u32 *next;          /* the same, for each row */
    KeyRows packed;
    _Atomic bool has_chains; /* some head has more than one row */

    u32 *run_ends;       /* ASOF: rows are sorted, only the first of each key is linked, and this ends its run */
    _Atomic u8 *matched; /* for joins that care which rows were */

    Spilled spilled_left;
} JoinTable;

static inline bool join_keeps_right(const JoinSpec *join)
{
    return join->kind == KEEP_RIGHT || join->kind == KEEP_BOTH;
}

static inline bool join_table_has_spilled(const JoinTable *table)
{
    return table->right->gauge.spills;
}

/* What it needs for a row, beside the columns. */
static inline u32 join_table_row_bytes(const JoinTable *table)
{
    return table->shape.size + 5 * sizeof(u32);
}

/* Adds the stages that build it from the feeds, whose blocks have these columns. */
JoinTable *join_table_create(Context *context, Program *program, const JoinSpec *join, Exprs columns, const Feed *feeds,
                             u32 feed_count);
/* By which either side's rows are spilled. `owner` is the table, and the block starts with the keys. */
const u64 *join_spill_hashes(const void *owner, Arena *arena, const Block *keys);
/* The table of one share of a spilled table's rows, in the arena. */
const JoinTable *join_table_of_share(Context *context, Arena *arena, const JoinTable *whole, Share share);
/* The head of each row's chain. Unless the table is direct, also packs the keys. */
u32 *join_table_find(const JoinTable *table, Arena *arena, const Block *keys, KeyRows *packed);
/* Drops probe rows whose lone key is surely not in the table. */
const RowHint *join_table_hint(Context *context, const JoinTable *table);
