/* Rows spilled by the hash of a key, and read back a share at a time. */
#pragma once

#include "sql/exec/spill/gauge.h"
#include "sql/exec/spill/shares.h"

/* One executor's. */
typedef struct Scatterer Scatterer;

Scatterer *scatterer_create(Context *context, Spilled *spilled, const SpillGauge *gauge);
/* `batch` is the block's place in the input. The blocks of one batch must go to one scatterer, in order. */
void scatterer_add(Scatterer *self, const Block *block, const u64 *hashes, u64 batch);
/* Writes out what it still holds. Does nothing with NULL. */
void scatterer_close(Scatterer *self);

/* Row numbers with each partition's together, in order. `starts` gets where each begins, and then their count. */
const u32 *rows_by_partition(Arena *arena, const u64 *hashes, u32 rows, u32 starts[PARTITIONS + 1]);

typedef struct {
    Context *context;
    Share share;
    Extents unread;
} ShareReader;

ShareReader share_open(Context *context, Arena *arena, const Spilled *spilled, Share share);
/* The rows of about the next `bytes` bytes, in the input's order among themselves. None at the end. */
Block share_read(ShareReader *reader, Arena *arena, u64 bytes);
/* All the share's rows, in the input's order. */
Block share_load(Context *context, Arena *arena, const Spilled *spilled, Share share);
