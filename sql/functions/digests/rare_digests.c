/* The digests that GnuTLS does not offer, from Nettle, the library beneath it. */
#include <nettle/nettle-meta.h>

#include "sql/functions/arguments.h"
#include "sql/functions/digests/bytes.h"
#include "sql/functions/families.h"

static const Vector *run_digest(const Batch *batch)
{
    const struct nettle_hash *hash = batch->call->data;
    const Str *texts = batch->arguments[0]->data;
    u8 *digests = arena_array(batch->arena, batch->rows, hash->digest_size);
    void *state = arena_alloc(batch->arena, hash->context_size);
    for (size_t row = 0; row < batch->rows; row++) {
        hash->init(state);
        if (texts[row].size)
            hash->update(state, texts[row].size, (const u8 *)texts[row].data);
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
    { 0 },
};
// clang-format on
