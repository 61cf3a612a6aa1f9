/* Whatever kind a password is declared with, what is kept is its PBKDF2-HMAC-SHA256 under a random salt. */
#pragma once

#include "sql/syntax/access_tree.h"

#define PASSWORD_DIGEST_SIZE 32
#define LONGEST_PASSWORD 1024

/* Plain bytes without padding, so that it can be copied to a thread and hashed. */
typedef struct {
    u32 kind; /* a PasswordKind */
    u32 iterations;
    u8 salt[16];
    u8 digest[PASSWORD_DIGEST_SIZE];
    char given_salt[128]; /* that came with a sha256_hash */
} Password;

/* These two are slow on purpose. For a kind that is a hash, `secret` is its hex digits. An empty password is none. */
Password password_make(PasswordKind kind, Str secret, Str given_salt);
/* Never fails, and may run on any thread. */
bool password_matches(const Password *password, Str given);

/* One that nothing matches, and that takes as long to check as any other. */
Password password_decoy(void);
/* As SHOW CREATE USER names it. */
const char *password_kind_name(const Password *password);
