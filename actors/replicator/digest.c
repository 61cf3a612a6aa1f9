#include "actors/replicator/digest.h"

#include "storage/encoding/checksum.h"

static void free_digester(void *digester)
{
    XXH3_freeState(digester);
}

Digester *digester_create(Arena *arena)
{
    Digester *digester = XXH3_createState();
    if (!digester)
        fail(MEMORY_LIMIT_EXCEEDED, "Cannot start a hash");
    arena_defer(arena, free_digester, digester);
    XXH3_128bits_reset(digester);
    return digester;
}

void digester_add(Digester *digester, Str bytes)
{
    XXH3_128bits_update(digester, bytes.data, bytes.size);
}

PieceDigest digester_result(const Digester *digester)
{
    XXH128_hash_t hash = XXH3_128bits_digest(digester);
    return (PieceDigest){ hash.low64, hash.high64 };
}

int digests_compare(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(PieceDigest));
}
