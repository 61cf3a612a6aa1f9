#include "sql/access/password.h"

#include <nettle/base16.h>
#include <nettle/memops.h>
#include <nettle/pbkdf2.h>
#include <nettle/sha1.h>
#include <nettle/sha2.h>
#include <stdlib.h>

#include "runtime/base/error.h"

#define ITERATIONS 600000

static void stretch(const Password *password, Str key, u8 *digest)
{
    pbkdf2_hmac_sha256(key.size, (const u8 *)(key.size ? key.data : ""), password->iterations, sizeof password->salt,
                       password->salt, PASSWORD_DIGEST_SIZE, digest);
}

static Str decode_hash(PasswordKind kind, Str digits, u8 *hash)
{
    size_t wanted = kind == PASSWORD_SHA256_HASH ? SHA256_DIGEST_SIZE : SHA1_DIGEST_SIZE, size = 0;
    struct base16_decode_ctx decoder;
    base16_decode_init(&decoder);
    if (digits.size != 2 * wanted || !base16_decode_update(&decoder, &size, hash, digits.size, digits.data) ||
        size != wanted)
        fail(BAD_ARGUMENTS, "A %s is written as %zu hex digits", password_kind_names[kind], 2 * wanted);
    return (Str){ (const char *)hash, size };
}

Password password_make(PasswordKind kind, Str secret, Str given_salt)
{
    Password password = { kind, ITERATIONS };
    if (secret.size > LONGEST_PASSWORD)
        fail(BAD_ARGUMENTS, "A password may have at most %d bytes", LONGEST_PASSWORD);
    if (given_salt.size >= sizeof password.given_salt || (given_salt.size && strlen(given_salt.data) < given_salt.size))
        fail(BAD_ARGUMENTS, "A salt may have at most %zu bytes, and no zero byte", sizeof password.given_salt - 1);
    u8 hash[SHA256_DIGEST_SIZE];
    if (kind == PASSWORD_SHA256_HASH || kind == PASSWORD_DOUBLE_SHA1_HASH)
        secret = decode_hash(kind, secret, hash);
    if (!secret.size)
        return (Password){ PASSWORD_NONE };
    if (given_salt.size)
        memcpy(password.given_salt, given_salt.data, given_salt.size);
    arc4random_buf(password.salt, sizeof password.salt);
    stretch(&password, secret, password.digest);
    return password;
}

/* What the user would have been declared with, if that was a hash of the password. */
static Str as_declared(const Password *password, Str given, u8 *hash)
{
    if (password->kind == PASSWORD_SHA256_HASH) {
        struct sha256_ctx sha;
        sha256_init(&sha);
        sha256_update(&sha, given.size, (const u8 *)given.data);
        sha256_update(&sha, strnlen(password->given_salt, sizeof password->given_salt),
                      (const u8 *)password->given_salt);
        sha256_digest(&sha, SHA256_DIGEST_SIZE, hash);
        return (Str){ (const char *)hash, SHA256_DIGEST_SIZE };
    }
    for (int round = 0; password->kind == PASSWORD_DOUBLE_SHA1_HASH && round < 2; round++) {
        struct sha1_ctx sha;
        sha1_init(&sha);
        sha1_update(&sha, given.size, (const u8 *)given.data);
        sha1_digest(&sha, SHA1_DIGEST_SIZE, hash);
        given = (Str){ (const char *)hash, SHA1_DIGEST_SIZE };
    }
    return given;
}

bool password_matches(const Password *password, Str given)
{
    u8 hash[SHA256_DIGEST_SIZE], digest[PASSWORD_DIGEST_SIZE];
    stretch(password, as_declared(password, given, hash), digest);
    return memeql_sec(digest, password->digest, sizeof digest);
}

Password password_decoy(void)
{
    return (Password){ PASSWORD_SHA256, ITERATIONS };
}

const char *password_kind_name(const Password *password)
{
    PasswordKind kind = password->kind;
    return password_kind_names[kind == PASSWORD_SHA256_HASH        ? PASSWORD_SHA256
                               : kind == PASSWORD_DOUBLE_SHA1_HASH ? PASSWORD_DOUBLE_SHA1
                                                                   : kind];
}
