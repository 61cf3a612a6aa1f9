/* Reads and writes on descriptors that may be pipes or terminals, for a caller that must see a cancel meanwhile. */
#pragma once

#include <sys/types.h>

#include "runtime/base/str.h"

/* 0 at the end, and -1 if nothing came for a moment. `name` is for messages. */
ssize_t stream_read(int descriptor, const char *name, void *into, size_t capacity);
/* Takes what it wrote off `bytes`; a signal may leave that at nothing. If the reader has gone, fails with
 * QUERY_WAS_CANCELLED. */
void stream_write(int descriptor, const char *name, Str *bytes);
/* If it is a pipe, lets it hold more, so that both ends sleep less often. */
void stream_widen(int descriptor);
