#include "sql/cluster/seal.h"

#include <nettle/gcm.h>
#include <nettle/memops.h>
#include <stdlib.h>

#include "sql/cluster/topology.h"

static void start_cipher(struct gcm_aes256_ctx *cipher, const char *purpose, const u8 *iv)
{
    gcm_aes256_set_key(cipher, topology_prove(purpose, STR("")).bytes);
    gcm_aes256_set_iv(cipher, GCM_IV_SIZE, iv);
}

Str seal_close(Arena *arena, const char *purpose, Str plain)
{
    size_t size = GCM_IV_SIZE + plain.size + GCM_DIGEST_SIZE;
    u8 *sealed = arena_alloc(arena, size);
    arc4random_buf(sealed, GCM_IV_SIZE);
    struct gcm_aes256_ctx cipher;
    start_cipher(&cipher, purpose, sealed);
    gcm_aes256_encrypt(&cipher, plain.size, sealed + GCM_IV_SIZE, (const u8 *)plain.data);
    gcm_aes256_digest(&cipher, GCM_DIGEST_SIZE, sealed + GCM_IV_SIZE + plain.size);
    return (Str){ (const char *)sealed, size };
}

bool seal_open(Arena *arena, const char *purpose, Str sealed, Str *plain)
{
    if (sealed.size <= GCM_IV_SIZE + GCM_DIGEST_SIZE)
        return false;
    const u8 *bytes = (const u8 *)sealed.data;
    size_t size = sealed.size - GCM_IV_SIZE - GCM_DIGEST_SIZE;
    u8 *opened = arena_alloc(arena, size);
    u8 digest[GCM_DIGEST_SIZE];
    struct gcm_aes256_ctx cipher;
    start_cipher(&cipher, purpose, bytes);
    gcm_aes256_decrypt(&cipher, size, opened, bytes + GCM_IV_SIZE);
    gcm_aes256_digest(&cipher, sizeof digest, digest);
    *plain = (Str){ (const char *)opened, size };
    return memeql_sec(digest, bytes + GCM_IV_SIZE + size, sizeof digest);
}
