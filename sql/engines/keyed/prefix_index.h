/* Finds the longest network prefix that holds an address. Private to one process. */
#pragma once

#include "runtime/column/vector.h"

typedef struct PrefixIndex PrefixIndex;

/* From strings such as 10.0.0.0/8, 2001:db8::/32 or 1.1.1.1. Fails on any other. It shares nothing with them. */
PrefixIndex *prefix_index_create(Arena *arena, const Vector *prefixes);
/* For each IPv6 address, its prefix's row, or else the number of rows. */
u32 *prefix_index_find(const PrefixIndex *index, Arena *arena, const Vector *addresses);
