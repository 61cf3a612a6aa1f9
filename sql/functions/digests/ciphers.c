/* AES, with the modes and padding of OpenSSL. GnuTLS has CBC and GCM; the other modes are made of single blocks. */
#include <gnutls/crypto.h>

#include "sql/formats/value_text.h"
#include "sql/functions/arguments.h"
#include "sql/functions/string_loops.h"

#define BLOCK 16
#define GCM_IV_SIZE 12
#define LONGEST_KEY 32

typedef enum { ECB, CBC, CFB, CFB128, CFB8, OFB, CTR, GCM, MODES } Mode;

static const char *const mode_names[MODES] = { "ecb", "cbc", "cfb", "cfb128", "cfb8", "ofb", "ctr", "gcm" };

typedef struct {
    bool decrypts;
    bool as_mysql; /* a long key is folded, and a long IV is cut */
    bool or_null;
    Mode mode;
    u32 key_size;
} Scheme;

/* Kept for as long as the key stays the same. */
typedef struct {
    gnutls_cipher_hd_t handle;
    u8 key[LONGEST_KEY];
} Cipher;

static void check(int status)
{
    if (status < 0)
        fail(OPENSSL_ERROR, "The cipher failed: %s", gnutls_strerror(status));
}

static void close_cipher(void *state)
{
    Cipher *cipher = state;
    if (cipher->handle)
        gnutls_cipher_deinit(cipher->handle);
    cipher->handle = NULL;
    explicit_bzero(cipher->key, sizeof cipher->key);
}

static void *open_cipher(Context *context, Arena *arena, const Call *call)
{
    Cipher *cipher = ARENA_ZEROED(arena, Cipher, 1);
    arena_defer(arena, close_cipher, cipher);
    return cipher;
}

static void set_key(Cipher *cipher, const Scheme *scheme, Str text)
{
    static const gnutls_cipher_algorithm_t algorithms[2][3] = {
        { GNUTLS_CIPHER_AES_128_CBC, GNUTLS_CIPHER_AES_192_CBC, GNUTLS_CIPHER_AES_256_CBC },
        { GNUTLS_CIPHER_AES_128_GCM, GNUTLS_CIPHER_AES_192_GCM, GNUTLS_CIPHER_AES_256_GCM },
    };
    if (text.size < scheme->key_size || (text.size > scheme->key_size && !scheme->as_mysql))
        fail(BAD_ARGUMENTS, "The key must have %u bytes, not %zu", scheme->key_size, text.size);
    if (cipher->handle && text.size == scheme->key_size && memcmp(text.data, cipher->key, text.size) == 0)
        return;
    u8 key[LONGEST_KEY] = { 0 };
    memcpy(key, text.data, scheme->key_size);
    for (size_t at = scheme->key_size; at < text.size; at++)
        key[at % scheme->key_size] ^= text.data[at];
    if (cipher->handle && memcmp(key, cipher->key, sizeof key) == 0)
        return;
    close_cipher(cipher);
    gnutls_cipher_hd_t handle;
    check(gnutls_cipher_init(&handle, algorithms[scheme->mode == GCM][scheme->key_size / 8 - 2],
                             &(gnutls_datum_t){ key, scheme->key_size }, NULL));
    cipher->handle = handle;
    memcpy(cipher->key, key, sizeof key);
}

static void transform(const Cipher *cipher, bool decrypts, void *bytes, size_t size)
{
    check((decrypts ? gnutls_cipher_decrypt : gnutls_cipher_encrypt)(cipher->handle, bytes, size));
}

static void transform_block(const Cipher *cipher, bool decrypts, void *block)
{
    gnutls_cipher_set_iv(cipher->handle, (u8[BLOCK]){ 0 }, BLOCK);
    transform(cipher, decrypts, block, BLOCK);
}

/* The three below work in place, with room for a block more. They return the new size, or SIZE_MAX for bad text. */
static size_t run_padded(const Cipher *cipher, const Scheme *scheme, u8 *iv, u8 *bytes, size_t size)
{
    if (!scheme->decrypts) {
        memset(bytes + size, BLOCK - size % BLOCK, BLOCK);
        size += BLOCK - size % BLOCK;
    } else if (!size || size % BLOCK) {
        return size ? SIZE_MAX : 0;
    }
    if (scheme->mode == CBC) {
        gnutls_cipher_set_iv(cipher->handle, iv, BLOCK);
        transform(cipher, scheme->decrypts, bytes, size);
    }
    for (size_t at = 0; scheme->mode == ECB && at < size; at += BLOCK)
        transform_block(cipher, scheme->decrypts, bytes + at);
    if (!scheme->decrypts)
        return size;
    size_t padding = bytes[size - 1];
    bool is_padded =
        padding && padding <= BLOCK && !memcmp(bytes + size - padding, bytes + size - padding + 1, padding - 1);
    return is_padded ? size - padding : SIZE_MAX;
}

static size_t run_stream(const Cipher *cipher, const Scheme *scheme, u8 *state, u8 *bytes, size_t size)
{
    size_t step = scheme->mode == CFB8 ? 1 : BLOCK;
    for (size_t at = 0; at < size; at += step) {
        u8 mask[BLOCK];
        transform_block(cipher, false, memcpy(mask, state, BLOCK));
        if (scheme->mode == CTR) {
            for (size_t i = BLOCK; i && !++state[i - 1];)
                i--;
        } else if (scheme->mode == OFB) {
            memcpy(state, mask, BLOCK);
        } else {
            memmove(state, state + step, BLOCK - step);
            for (size_t i = 0; i < step; i++)
                state[BLOCK - step + i] = bytes[at + i] ^ (scheme->decrypts ? 0 : mask[i]);
        }
        for (size_t i = 0; i < step; i++)
            bytes[at + i] ^= mask[i];
    }
    return size;
}

static size_t run_sealed(const Cipher *cipher, const Scheme *scheme, u8 *iv, Str associated, u8 *bytes, size_t size)
{
    if (scheme->decrypts && size < BLOCK)
        return size ? SIZE_MAX : 0;
    size -= scheme->decrypts ? BLOCK : 0;
    gnutls_cipher_set_iv(cipher->handle, iv, GCM_IV_SIZE);
    check(gnutls_cipher_add_auth(cipher->handle, associated.data, associated.size));
    transform(cipher, scheme->decrypts, bytes, size);
    u8 tag[BLOCK];
    check(gnutls_cipher_tag(cipher->handle, scheme->decrypts ? tag : bytes + size, BLOCK));
    if (!scheme->decrypts)
        return size + BLOCK;
    return gnutls_memcmp(tag, bytes + size, BLOCK) ? SIZE_MAX : size;
}

static void read_iv(const Scheme *scheme, Str text, u8 iv[BLOCK])
{
    if (scheme->mode == GCM && text.size != GCM_IV_SIZE)
        fail(text.size ? NOT_IMPLEMENTED : BAD_ARGUMENTS, "GCM needs an IV of %d bytes, not %zu", GCM_IV_SIZE,
             text.size);
    size_t size = scheme->mode == ECB ? 0 : scheme->mode == GCM ? GCM_IV_SIZE : BLOCK;
    if (text.size && (text.size < size || (text.size > size && !scheme->as_mysql)))
        fail(BAD_ARGUMENTS, "The IV must have %zu bytes, not %zu", size, text.size);
    if (text.size)
        memcpy(iv, text.data, size);
}

static const Vector *run_cipher(const Batch *batch)
{
    const Scheme *scheme = batch->call->data;
    Str *texts = ARENA_ARRAY(batch->arena, Str, batch->rows);
    u8 *nulls = ARENA_ARRAY(batch->arena, u8, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        Str given[] = { STR(""), STR(""), STR(""), STR("") }; /* text, key, IV, associated data */
        for (u32 i = 1; i < batch->call->count; i++)
            given[i - 1] = vector_str(batch->arguments[i], row);
        u8 iv[BLOCK] = { 0 };
        set_key(batch->state, scheme, given[1]);
        read_iv(scheme, given[2], iv);
        size_t size = given[0].size;
        u8 *bytes = arena_alloc(batch->arena, size + BLOCK);
        if (size)
            memcpy(bytes, given[0].data, size);
        size = scheme->mode == GCM   ? run_sealed(batch->state, scheme, iv, given[3], bytes, size)
               : scheme->mode <= CBC ? run_padded(batch->state, scheme, iv, bytes, size)
                                     : run_stream(batch->state, scheme, iv, bytes, size);
        if (size == SIZE_MAX && !scheme->or_null)
            fail(OPENSSL_ERROR, "Cannot decrypt: the key is wrong or the text is damaged");
        nulls[row] = size == SIZE_MAX;
        texts[row] = (Str){ (const char *)bytes, size == SIZE_MAX ? 0 : size };
    }
    return vector_over(batch->arena, batch->call->result, texts, scheme->or_null ? nulls : NULL, batch->rows);
}

static void read_mode(Context *context, Scheme *scheme, Str name)
{
    for (scheme->key_size = 16; scheme->key_size <= LONGEST_KEY; scheme->key_size += 8) {
        for (scheme->mode = 0; scheme->mode < (scheme->as_mysql ? GCM : MODES); scheme->mode++) {
            Str known = str_format(context->arena, "aes-%u-%s", 8 * scheme->key_size, mode_names[scheme->mode]);
            if (str_equal_ignoring_case(name, known))
                return;
        }
    }
    fail(BAD_ARGUMENTS, "Unknown mode %s; an example is aes-256-cbc", text_excerpt(context->arena, name).data);
}

static void bind_cipher(Context *context, Call *call)
{
    for (u32 i = 0; i < call->count; i++)
        call_expect(context, call, i, type_is_string(call->types[i]), "a string");
    Scheme *scheme = arena_copy(context->shared, call->data, sizeof *scheme);
    read_mode(context, scheme, call_constant_str(context, call, 0));
    if (call->count == 5 && scheme->mode != GCM)
        fail(BAD_ARGUMENTS, "Only GCM takes associated data");
    call->data = scheme;
    call->result = type_with_flags(context->shared, type_of(TYPE_STRING), scheme->or_null, false);
    call->open = open_cipher;
    call->takes_constants = true;
    call->can_fail = true;
    call->costly = true;
}

#define CIPHER(name, most, ...)                             \
    name, 3, most, bind_cipher, run_cipher, &(const Scheme) \
    {                                                       \
        __VA_ARGS__                                         \
    }

// clang-format off
const Function cipher_functions[] = {
    { CIPHER("encrypt", 5, .decrypts = false),
      .doc = "Encrypts with AES, given a mode, the text, a key, and perhaps an IV and associated data.",
      .example = { "hex(encrypt('aes-128-ctr', 'hi', '0123456789abcdef'))", "63F2" } },
    { CIPHER("decrypt", 5, .decrypts = true),
      .doc = "Undoes encrypt.", .example = { "hex(decrypt('aes-128-ctr', 'hi', '0123456789abcdef'))", "63F2" } },
    { CIPHER("tryDecrypt", 5, .decrypts = true, .or_null = true),
      .doc = "decrypt, but a wrong key or damaged text gives NULL.",
      .example = { "tryDecrypt('aes-128-cbc', 'hi', '0123456789abcdef')", "\\N" } },
    { CIPHER("aes_encrypt_mysql", 4, .as_mysql = true),
      .doc = "encrypt, with MySQL's handling of long keys and IVs.",
      .example = { "hex(aes_encrypt_mysql('aes-128-ofb', 'hi', '0123456789abcdefg'))", "E5AE" } },
    { CIPHER("aes_decrypt_mysql", 4, .decrypts = true, .as_mysql = true),
      .doc = "Undoes aes_encrypt_mysql.",
      .example = { "hex(aes_decrypt_mysql('aes-128-ofb', 'hi', '0123456789abcdefg'))", "E5AE" } },
    { 0 },
};
// clang-format on
