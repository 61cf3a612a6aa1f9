/* Fetches the pieces that replicas want, smallest first, from whichever other replica has them. It never waits. Only
 * two large ones run at once, so a small insert does not queue behind a catch-up. */
#pragma once

#include <poll.h>

#include "actors/replicator/replica.h"

typedef LIST(struct pollfd) Descriptors;

/* Takes the answers that have come and asks for more. With `has_news`, what is wanted may have changed. A replica whose
 * pieces have arrived falls due. Returns when it should next be called, or 0. */
u64 fetcher_work(Arena *process, const char *data_folder, bool has_news);
void fetcher_list_descriptors(Arena *arena, Descriptors *descriptors);

/* Puts the replica's pieces that have arrived into a hold. */
void fetcher_collect(const Replica *replica, Context *context);
