/* A bucket of S3, or of a store that speaks its protocol. */
#pragma once

#include "sql/outside/web/http.h"

typedef struct {
    Site site;
    Str name;
    Str url; /* to which a slash and a key are added */
} Bucket;

/* From https://host/bucket/key, https://bucket.s3.region.amazonaws.com/key or s3://bucket/key. It guesses the region
 * unless `site` has one. `*key` is decoded, and may be empty. Makes no request, and loads no library. */
Bucket *bucket_of(Arena *arena, Str url, Site site, Str *key);
/* `query` is NULL, or canonical: see signature.h. */
HttpCall bucket_call(Arena *arena, Bucket *bucket, const char *method, Str key, const char *query);
/* Its reply to HEAD, which is a success or 404. */
HttpReply bucket_examine(Context *context, Arena *arena, Bucket *bucket, Str key);
/* Of an object, or with `upload_id` of an unfinished upload. It need not exist. */
void bucket_delete(Context *context, Bucket *bucket, Str key, Str upload_id);

typedef struct {
    Str key;
    Str etag;
    u64 size;
    i64 modified; /* seconds since 1970 */
} ListedObject;

/* Those whose keys start with `prefix`, and if `is_flat` have no slash after it. Each lasts for its call. */
void bucket_list(Context *context, Bucket *bucket, Str prefix, bool is_flat,
                 void take(void *data, const ListedObject *object), void *data);
