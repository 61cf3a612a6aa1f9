/* When an operator starts to spill, and how much memory it may work in from then on. */
#pragma once

#include "sql/context.h"

/* Under a low memory limit, fewer executors leave each the room to work. */
#define LEAST_BYTES_PER_EXECUTOR (80 * MIB)

/* Which settings govern it. */
typedef enum { SPILL_GROUP_BY, SPILL_SORT, SPILL_JOIN } SpillKind;

/* One for each operator, in the region: { kind }. */
typedef struct {
    SpillKind kind;
    _Atomic u64 held_bytes;
    _Atomic u64 coming_bytes;
    _Atomic bool spills; /* never goes back */
} SpillGauge;

/* Notes that the operator holds more, and will need `coming_bytes` more than before to finish. Returns `spills`. */
bool gauge_add(Context *context, SpillGauge *gauge, u64 held_bytes, u64 coming_bytes);
/* For planning: whether an operator that needs this much would spill, even with the server to itself. */
bool spill_is_likely(const Context *context, SpillKind kind, f64 bytes);
/* Whether an executor that has gathered this much should write it out. The answer follows what other queries take. */
bool gauge_buffer_is_full(Context *context, const SpillGauge *gauge, u64 bytes);
/* What each executor may use to finish one share of the spilled data. */
u64 spill_task_bytes(Context *context);

/* A context whose `shared` is private, and ends when `memory` is reset: for what would otherwise pile up in the
 * region, which is never given back. Make it again after each reset. */
Context *context_with_private_memory(const Context *context, Arena *memory);
