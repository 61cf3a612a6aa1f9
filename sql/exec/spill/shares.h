/* Spilled data that is split by hash, so that it can be finished one share at a time.
 *
 * It is written in PARTITIONS partitions. Where one of those is still too large for memory, it is read in several
 * passes, each of which keeps the rows with some of the hashes. A share is one pass over one partition. */
#pragma once

#include "sql/exec/grouping/table.h"
#include "sql/exec/pipeline.h"
#include "sql/exec/spill/file.h"

/* What one executor wrote at one time. */
typedef struct {
    Link link;
    Extent partitions[PARTITIONS];
} SpilledLayer;

/* In the region. All zeros is empty. */
typedef struct {
    Links layers;
    _Atomic u64 rows;
    _Atomic u64 bytes;
    const u32 *passes; /* of each partition, once shares are planned */
} Spilled;

typedef struct {
    u32 partition;
    u32 pass;
    u32 passes;
} Share;

/* Writes a layer. put() adds one partition's bytes, and returns how many rows those are. */
void spilled_add_layer(Context *context, Spilled *spilled, u64 put(void *data, u32 partition, Buffer *out), void *data);
/* Returns how many shares it takes, if finishing a row needs this much beside two copies of its bytes. */
u64 spilled_plan_shares(Context *context, Spilled *spilled, u64 bytes_per_row);
/* Until they are planned, a share is a whole partition. */
Share spilled_share(const Spilled *spilled, u64 number);

typedef LIST(Extent) Extents;
/* The oldest first. */
Extents spilled_extents(Context *context, Arena *arena, const Spilled *spilled, Share share);

/* The bits of a hash that choose its pass: those after the partition's. */
INLINE u16 pass_bits(u64 hash)
{
    return hash >> (64 - PARTITION_BITS - 16);
}

INLINE bool share_has(Share share, u16 bits)
{
    return (u32)bits * share.passes >> 16 == share.pass;
}
