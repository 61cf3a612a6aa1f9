/* A value of a fixed size that one process replaces now and then, and that those it forks read. Nobody waits. */
#pragma once

#include "runtime/base/base.h"

typedef struct Bulletin Bulletin;

/* It lasts as long as the process. */
Bulletin *bulletin_create(size_t size);
void bulletin_post(Bulletin *bulletin, const void *value);
/* Copies the value if it is newer than `*seen`, which starts at 0, and says whether it did. */
bool bulletin_fetch(const Bulletin *bulletin, u64 *seen, void *into);
