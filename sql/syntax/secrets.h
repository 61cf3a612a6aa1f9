/* Keeps secrets out of what is shown or logged of a statement, even one that does not parse: passwords, the values of
 * named collections, and the keys, headers and signatures in calls such as s3(). */
#pragma once

#include "runtime/base/str.h"

#define HIDDEN_TEXT "[HIDDEN]"

/* Copies as much as fits before a zero byte, with '[HIDDEN]' in place of each secret. Never fails. */
Str secrets_hide(char *out, size_t capacity, Str text);
bool secrets_are_in(Str text);
/* For SQL that Stoa has printed: a definition, or any part of one. */
Str secrets_mask(Arena *arena, Str sql);
/* The URL without its password, or the values of parameters such as X-Amz-Signature. */
Str secrets_mask_url(Arena *arena, Str url);
/* Whether an argument or a collection's entry with this key holds a secret. */
bool secrets_name_one(Str key);
/* Whether s3() takes its second argument, if it is this, for an access key, or its fourth for a session token. */
bool secrets_may_be_s3_key(Str argument);
