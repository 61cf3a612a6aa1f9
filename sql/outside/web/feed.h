/* The bytes of an input's remote files, for executors that take turns at reading them in order.
 *
 * The files are cut into chunks, which pass through a ring of slots in the region. Any executor may fetch the chunks
 * that come next, out of turn, so that some transfer while others parse. */
#pragma once

#include "sql/formats/format.h"

typedef struct Feed Feed;

/* NULL if there is nothing to fetch. */
Feed *feed_create(Context *context, const Input *input);
/* For the one who has the turn, which never goes back. `file` is one of the input's, and is not held whole.
 * Gives at least one byte. */
size_t feed_read(Context *context, Feed *feed, const InputFile *file, char *into, size_t size, u64 offset);
/* Call it without the turn, between tasks. `feed` may be NULL. */
void feed_help(Context *context, Feed *feed);
