/* Works out a piece's digest, which is XXH3's 128 bits, from its bytes in order. */
#pragma once

#include "storage/catalog/catalog.h"

typedef struct XXH3_state_s Digester;

/* It ends with the arena. */
Digester *digester_create(Arena *arena);
void digester_add(Digester *digester, Str bytes);
PieceDigest digester_result(const Digester *digester);

/* For qsort() and bsearch(), on anything that starts with a PieceDigest. */
int digests_compare(const void *a, const void *b);
