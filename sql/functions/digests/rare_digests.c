/* The digests that GnuTLS does not offer, from Nettle, the library beneath it. */
#include <nettle/nettle-meta.h>
#include <nettle/sha3.h>

#include "sql/functions/arguments.h"
#include "sql/functions/digests/bytes.h"
#include "sql/functions/families.h"

static void keccak_start(void *state)
{
    memset(state, 0, sizeof(struct sha3_state));
}

/* Takes the whole text at once. It is SHA3-256 with the padding of before the standard, which Nettle does not offer. */
static void keccak_absorb(void *state, size_t size, const u8 *text)
{
    u8 *bytes = state;
    for (size_t at = 0;; at += SHA3_256_BLOCK_SIZE) {
        size_t taken = MIN(size - at, SHA3_256_BLOCK_SIZE);
        for (size_t i = 0; i < taken; i++)
            bytes[i] ^= text[at + i];
        if (taken < SHA3_256_BLOCK_SIZE)
            break;
        sha3_permute(state);
    }
    bytes[size % SHA3_256_BLOCK_SIZE] ^= 0x01;
    bytes[SHA3_256_BLOCK_SIZE - 1] ^= 0x80;
    sha3_permute(state);
}

static void keccak_finish(void *state, size_t size, u8 *digest)
{
    memcpy(digest, state, size);
}

static const struct nettle_hash keccak256 = {
    "keccak256",   sizeof(struct sha3_state), SHA3_256_DIGEST_SIZE, SHA3_256_BLOCK_SIZE, keccak_start, keccak_absorb,
    keccak_finish,
};

static const Vector *run_digest(const Batch *batch)
{
    const struct nettle_hash *hash = batch->call->data;
    const Str *texts = batch->arguments[0]->data;
    u8 *digests = arena_array(batch->arena, batch->rows, hash->digest_size);
    void *state = arena_alloc(batch->arena, hash->context_size);
    for (size_t row = 0; row < batch->rows; row++) {
        hash->init(state);
        hash->update(state, texts[row].size, (const u8 *)(texts[row].size ? texts[row].data : ""));
        hash->digest(state, hash->digest_size, digests + row * hash->digest_size);
    }
    return strings_of_size(batch, digests, hash->digest_size);
}

static void bind_digest(Context *context, Call *call)
{
    call_expect(context, call, 0, type_is_string(call->types[0]), "a string");
    call->result = type_fixed_string(context->shared, ((const struct nettle_hash *)call->data)->digest_size);
    call->costly = true;
}

// clang-format off
const Function rare_digest_functions[] = {
    { "SHA512_256", 1, 1, bind_digest, run_digest, &nettle_sha512_256,
      .doc = "A string's SHA-512/256, as 32 bytes.",
      .example = { "hex(substring(SHA512_256('abc'), 1, 4))", "53048E26" } },
    { "MD4", 1, 1, bind_digest, run_digest, &nettle_md4,
      .doc = "A string's MD4, as 16 bytes.", .example = { "hex(substring(MD4('abc'), 1, 4))", "A448017A" } },
    { "RIPEMD160", 1, 1, bind_digest, run_digest, &nettle_ripemd160,
      .doc = "A string's RIPEMD-160, as 20 bytes.",
      .example = { "hex(substring(RIPEMD160('abc'), 1, 4))", "8EB208F7" } },
    { "keccak256", 1, 1, bind_digest, run_digest, &keccak256,
      .doc = "A string's Keccak-256, as Ethereum uses it, in 32 bytes.",
      .example = { "hex(substring(keccak256('a'), 1, 4))", "3AC22516" } },
    { 0 },
};
// clang-format on
