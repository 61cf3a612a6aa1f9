/* Blocks of remote pieces, in one nameless file of bounded size that all processes share.
 *
 * It holds no lock, and any process may be killed at any point in these calls. They never fail: what cannot be kept or
 * read counts as absent. It starts empty with the server. */
#pragma once

#include "runtime/base/str.h"

#define CACHE_BLOCK_BYTES (256 * KIB)

/* Before the first fork. Without this, or with too few bytes, nothing is kept. */
void block_cache_create(int file, u64 bytes);
bool block_cache_exists(void);
/* Of the block with that number in the named object. With a `size` of 0, it only says whether that is kept. */
bool block_cache_read(Str object, u64 block, void *into, size_t size, size_t offset);
void block_cache_add(Str object, u64 block, Str bytes);
