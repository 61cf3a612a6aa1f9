/* HTTP requests on behalf of a query, whose settings bound their waits and retries. */
#pragma once

#include "sql/context.h"

typedef struct {
    Str name;
    Str value;
} HttpHeader;

typedef LIST(HttpHeader) HttpHeaders;

/* What all requests to one place have in common. */
typedef struct {
    HttpHeaders headers;
    bool is_s3; /* then every failure of the far side is an S3_ERROR */
    Str key_id; /* requests are signed unless it is empty */
    Str secret;
    Str token;
    char region[32]; /* a reply may correct it */
} Site;

/* Bytes that can be read again. */
typedef struct {
    void (*read)(void *data, void *into, size_t size, u64 offset);
    void *data;
    u64 start;
    u64 size;
} HttpBody;

#define UPLOAD_MARK_HEADER "x-amz-meta-stoa-upload"

/* A header that is missing is empty. */
typedef struct {
    long status;
    Str etag;
    Str modified;
    Str range;
    Str location; /* made absolute */
    Str region;
    Str upload_mark;
    u64 received; /* bytes of the body so far */
    Str text;     /* the body, unless take() got it */
    i64 length;   /* as the head gives it, or -1 */
    bool offers_ranges;
} HttpReply;

typedef struct HttpCall HttpCall;
struct HttpCall {
    Site *site;
    const char *method;
    Str url;
    HttpHeaders headers;
    HttpBody body;
    bool is_once_only; /* a second try could have its effect twice */
    /* Gets the body of a success, from reply.received on. That goes back to 0 with each try. It may fail. */
    void (*take)(HttpCall *call, Str bytes);
    void *data;
    HttpReply reply;
};

/* Runs them side by side until each has a whole reply, which lives in `arena`. Any status may come back.
 * Fails if one gets no reply. */
void http_run(Context *context, Arena *arena, HttpCall *calls, u32 count);
/* Names the request and what the far side said. */
_Noreturn void http_fail(Arena *arena, const HttpCall *call);
void http_need_success(Arena *arena, const HttpCall *call);
/* "https://host:port", or nothing if the URL does not start so. */
Str url_origin(Str url);

static inline bool http_succeeded(const HttpReply *reply)
{
    return reply->status >= 200 && reply->status < 300;
}
