/* Tells from one partition's hashes how often an executor has handed on the same group. */
#pragma once

#include "sql/exec/grouping/table.h"

typedef struct {
    Buffer hashes; /* for partitions_add() to fill */
    KeyTable distinct;
    u64 sampled;
} Recurrence;

Recurrence recurrence_start(Arena *arena);
/* About how many groups there have been, if each was handed on at least `times` times on average. Otherwise 0. */
u64 recurring_groups(Recurrence *recurrence, Arena *scratch, f64 times);
