/* Digests and checksums of strings, and hashes that pick a bucket. */
#include <gnutls/crypto.h>
#include <zlib.h>

#include "runtime/base/city_hash.h"
#include "sql/formats/value/bytes.h"
#include "sql/functions/arguments.h"
#include "sql/functions/digests/byte_hashes.h"
#include "sql/functions/digests/bytes.h"
#include "sql/functions/operators.h"
#include "sql/functions/string_loops.h"
#include "sql/syntax/lexer.h"

static void sha2_run(const Call *call, void *digests, HashInput input)
{
    int algorithm = *(const int *)call->data;
    size_t size = call->result->length;
    bool has_lanes = algorithm == GNUTLS_DIG_SHA384 || algorithm == GNUTLS_DIG_SHA512;
    if (has_lanes)
        sha512_run_short(digests, input, size / sizeof(u64));
    for (size_t row = 0; row < input.rows; row++) {
        Str bytes = hash_input_at(input, row);
        if (has_lanes && bytes.size <= SHA512_LONGEST_SHORT)
            continue;
        if (gnutls_hash_fast(algorithm, bytes.data, bytes.size, (u8 *)digests + row * size) < 0)
            fail(NOT_IMPLEMENTED, "This system's GnuTLS does not allow %s", call->function->name);
    }
}

static const Vector *run_digest(const Batch *batch)
{
    const Call *call = batch->call;
    const Vector *values = batch->arguments[0];
    bool is_address = call->types[0]->id == TYPE_IPV6;
    HashInput input = { bytes_of_values(batch->arena, call->types[0], values), is_address ? sizeof(u128) : 0,
                        batch->rows };
    size_t size = call->result->length;
    void *digests = arena_array(batch->arena, batch->rows, size);
    int algorithm = *(const int *)call->data;
    if (algorithm == GNUTLS_DIG_MD5)
        md5_run(digests, input);
    else if (algorithm == GNUTLS_DIG_SHA1)
        sha1_run(digests, input);
    else
        sha2_run(call, digests, input);
    return strings_of_size(batch, digests, size);
}

static void bind_digest(Context *context, Call *call)
{
    call_expect(context, call, 0, type_is_string(call->types[0]) || call->types[0]->id == TYPE_IPV6, "a string");
    call->result = type_fixed_string(context->shared, gnutls_hash_get_len(*(const int *)call->data));
    call->costly = true;
}

static const Vector *run_hmac(const Batch *batch)
{
    gnutls_mac_algorithm_t algorithm = *(const gnutls_mac_algorithm_t *)batch->call->data;
    size_t size = gnutls_hmac_get_len(algorithm);
    u8 *codes = arena_array(batch->arena, batch->rows, size);
    for (u32 row = 0; row < batch->rows; row++) {
        Str message = vector_str(batch->arguments[1], row);
        Str key = vector_str(batch->arguments[2], row);
        if (gnutls_hmac_fast(algorithm, key.data, key.size, message.data, message.size, codes + row * size) < 0)
            fail(NOT_IMPLEMENTED, "This system's GnuTLS does not allow HMAC with %s", gnutls_mac_get_name(algorithm));
    }
    return strings_of_size(batch, codes, size);
}

static void bind_hmac(Context *context, Call *call)
{
    const char *known = "md5 sha1 sha224 sha256 sha384 sha512";
    const char *missing = "blake2b512 blake2s256 md4 md5-sha1 mdc2 ripemd ripemd160 rmd160 sha3-224 sha3-256 sha3-384 "
                          "sha3-512 sha512-224 sha512-256 shake128 shake256 sm3 ssl3-md5 ssl3-sha1 whirlpool";
    for (u32 i = 0; i < call->count; i++)
        call_expect(context, call, i, type_is_string(call->types[i]), "a string");
    Str name = call_constant_str(context, call, 0);
    if (!word_is_any(name, known))
        fail(word_is_any(name, missing) ? NOT_IMPLEMENTED : BAD_ARGUMENTS,
             "The hash of HMAC must be one of %s, not '%.*s'", known, STR_ARG(name));
    gnutls_mac_algorithm_t algorithm = gnutls_mac_get_id(name.data);
    call->data = arena_copy(context->shared, &algorithm, sizeof algorithm);
    call->result = type_of(TYPE_STRING);
    call->takes_constants = true;
    call->costly = true;
}

INLINE u64 crc32_of(const Batch *batch, u32 row, Str text)
{
    return crc32_z(0, (const u8 *)text.data, text.size);
}

/* The same polynomial, without the inversions before and after. */
INLINE u64 crc32_ieee_of(const Batch *batch, u32 row, Str text)
{
    return text.size ? ~crc32_z(UINT32_MAX, (const u8 *)text.data, text.size) : 0;
}

INLINE u64 crc64_of(const Batch *batch, u32 row, Str text)
{
    const u64 *table = batch->call->data;
    u64 crc = 0;
    for (size_t at = 0; at < text.size; at++)
        crc = table[(u8)(crc ^ text.data[at])] ^ crc >> 8;
    return crc;
}

static const Vector *run_crc32(const Batch *batch)
{
    return map_to_numbers(batch, sizeof(u32), crc32_of);
}

static const Vector *run_crc32_ieee(const Batch *batch)
{
    return map_to_numbers(batch, sizeof(u32), crc32_ieee_of);
}

static const Vector *run_crc64(const Batch *batch)
{
    return map_to_numbers(batch, sizeof(u64), crc64_of);
}

static void bind_crc32(Context *context, Call *call)
{
    call_expect(context, call, 0, type_is_string(call->types[0]), "a string");
    call->result = type_of(TYPE_UINT32);
    call->costly = true;
}

static void bind_crc64(Context *context, Call *call)
{
    bind_crc32(context, call);
    u64 *table = ARENA_ARRAY(context->shared, u64, 256);
    for (u32 byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (u32 bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xc96c5795d7870f42 : 0);
    }
    call->data = table;
    call->result = type_of(TYPE_UINT64);
}

INLINE bool is_url_separator(char byte)
{
    return byte == '/' || byte == '?' || byte == '#';
}

static const char *skip_url_part(const char *at, const char *end)
{
    while (at < end && !is_url_separator(*at))
        at++;
    return at + (at < end);
}

/* The element of URLHierarchy() at `level`, counting from 0. */
static Str url_up_to(Str url, u64 level)
{
    const char *at = url.data;
    const char *end = str_end(url);
    while (at < end && ((*at > 'a' && *at < 'z') || (*at > '0' && *at < '9')))
        at++;
    if (at == url.data || end - at <= 3 || memcmp(at, "://", 3) != 0)
        return str_slice(url, 0, level ? 0 : url.size);
    for (at = skip_url_part(at + 3, end); level; level--) {
        while (at < end && is_url_separator(*at))
            at++;
        if (at == end)
            return str_slice(url, 0, 0);
        at = skip_url_part(at, end);
    }
    return str_between(url.data, at);
}

INLINE u64 url_hash_of(const Batch *batch, u32 row, Str url)
{
    if (batch->call->count == 2)
        url = url_up_to(url, ((const u64 *)batch->arguments[1]->data)[row]);
    url.size -= url.size && is_url_separator(url.data[url.size - 1]);
    return city_hash64(url);
}

static const Vector *run_url_hash(const Batch *batch)
{
    return map_to_numbers(batch, sizeof(u64), url_hash_of);
}

static void bind_url_hash(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_STRING, "a String");
    if (call->count == 2) {
        call_expect(context, call, 1, type_is_integer(call->types[1]), "an integer");
        call_cast_argument(context, call, 1, type_of(TYPE_UINT64));
    }
    call->result = type_of(TYPE_UINT64);
    call->costly = true;
}

/* Lamping and Veach, "A Fast, Minimal Memory, Consistent Hash Algorithm". */
static const Vector *run_jump(const Batch *batch)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    i64 buckets = *(const i64 *)batch->call->data;
    for (u32 row = 0; row < batch->rows; row++) {
        u64 key = ((const u64 *)batch->arguments[0]->data)[row];
        i64 bucket = 0;
        for (i64 next = 0; next < buckets;) {
            bucket = next;
            key = key * 2862933555777941757 + 1;
            next = (i64)((f64)(bucket + 1) * (0x1p31 / (f64)((key >> 33) + 1)));
        }
        ((i32 *)result->data)[row] = (i32)bucket;
    }
    return result;
}

static void bind_jump(Context *context, Call *call)
{
    if (call->types[0]->id == TYPE_IPV4)
        call_take_address_as_number(context, call, 0);
    for (u32 i = 0; i < 2; i++)
        call_expect(context, call, i, type_is_integer(call->types[i]), "an integer");
    if (call->types[0]->width > sizeof(u64) || !call_constant(call, 1))
        fail(BAD_ARGUMENTS, "jumpConsistentHash takes a key of at most 64 bits and a constant number of buckets");
    i64 buckets = call_constant_integer(context, call, 1);
    if (buckets < 1 || buckets > INT32_MAX)
        fail(BAD_ARGUMENTS, "jumpConsistentHash takes 1 to %d buckets, not %ld", INT32_MAX, buckets);
    call_cast_argument(context, call, 0, type_of(TYPE_UINT64));
    call->data = arena_copy(context->shared, &buckets, sizeof buckets);
    call->count = 1;
    call->result = type_of(TYPE_INT32);
    call->costly = true;
}

#define DIGEST(name)                                   \
#name, 1, 1, bind_digest, run_digest, &(const int) \
    {                                                  \
        GNUTLS_DIG_##name                              \
    }

// clang-format off
const Function checksum_functions[] = {
    { DIGEST(MD5), .doc = "A string's MD5, as 16 bytes.", .example = { "hex(substring(MD5('a'), 1, 4))", "0CC175B9" } },
    { DIGEST(SHA1), .doc = "A string's SHA-1, as 20 bytes.",
      .example = { "hex(substring(SHA1('a'), 1, 4))", "86F7E437" } },
    { DIGEST(SHA224), .doc = "A string's SHA-224, as 28 bytes.",
      .example = { "hex(substring(SHA224('a'), 1, 4))", "ABD37534" } },
    { DIGEST(SHA256), .doc = "A string's SHA-256, as 32 bytes.",
      .example = { "hex(substring(SHA256('a'), 1, 4))", "CA978112" } },
    { DIGEST(SHA384), .doc = "A string's SHA-384, as 48 bytes.",
      .example = { "hex(substring(SHA384('a'), 1, 4))", "54A59B9F" } },
    { DIGEST(SHA512), .doc = "A string's SHA-512, as 64 bytes.",
      .example = { "hex(substring(SHA512('a'), 1, 4))", "1F40FC92" } },
    { "HMAC", 3, 3, bind_hmac, run_hmac, .any_case = true,
      .doc = "The code that authenticates a message under a key, by a named hash: MD5, SHA-1 or one of SHA-2.",
      .example = { "hex(HMAC('md5', 'a', ''))", "3673438F11D71C21A9B8B59232A3DD61" } },
    { "CRC32", 1, 1, bind_crc32, run_crc32, .any_case = true,
      .doc = "A string's CRC-32, as zlib computes it.", .example = { "CRC32('a')", "3904355907" } },
    { "CRC32IEEE", 1, 1, bind_crc32, run_crc32_ieee, .any_case = true,
      .doc = "A string's CRC-32, starting from zero and not inverted.", .example = { "CRC32IEEE('a')", "984961486" } },
    { "CRC64", 1, 1, bind_crc64, run_crc64, .any_case = true,
      .doc = "A string's CRC-64, by ECMA's polynomial.", .example = { "CRC64('a')", "3219832958944941148" } },
    { "URLHash", 1, 2, bind_url_hash, run_url_hash,
      .doc = "A hash of a URL, or of its first levels, without a final /, ? or #.",
      .example = { "URLHash('http://a.test/b/') = URLHash('http://a.test/b/c', 1)", "1" } },
    { "jumpConsistentHash", 2, 2, bind_jump, run_jump,
      .doc = "A key's bucket, chosen so that few keys move when buckets are added.",
      .example = { "jumpConsistentHash(1, 10)", "6" } },
    { 0 },
};
// clang-format on
