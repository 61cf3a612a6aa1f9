#include "sql/outside/web/signature.h"

#include <ctype.h>
#include <nettle/base16.h>
#include <nettle/hmac.h>
#include <nettle/sha2.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/base/buffer.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define READ_BYTES (256 * KIB)

typedef struct {
    u8 bytes[SHA256_DIGEST_SIZE];
} Digest;

static Str in_hex(Arena *arena, Digest digest)
{
    char text[BASE16_ENCODE_LENGTH(sizeof digest)];
    base16_encode_update(text, sizeof digest, digest.bytes);
    return str_copy(arena, (Str){ text, sizeof text });
}

static Digest digest_of_text(Str text)
{
    struct sha256_ctx state;
    Digest digest;
    sha256_init(&state);
    sha256_update(&state, text.size, (const u8 *)text.data);
    sha256_digest(&state, sizeof digest, digest.bytes);
    return digest;
}

static Digest digest_of_body(Arena *arena, const HttpBody *body)
{
    struct sha256_ctx state;
    Digest digest;
    sha256_init(&state);
    u8 *bytes = arena_alloc(arena, MIN(READ_BYTES, body->size));
    for (u64 done = 0; done < body->size; done += READ_BYTES) {
        size_t size = MIN(READ_BYTES, body->size - done);
        body->read(body->data, bytes, size, body->start + done);
        sha256_update(&state, size, bytes);
    }
    sha256_digest(&state, sizeof digest, digest.bytes);
    return digest;
}

static Digest keyed_digest(const void *key, size_t key_size, Str text)
{
    struct hmac_sha256_ctx state;
    Digest digest;
    hmac_sha256_set_key(&state, key_size, key);
    hmac_sha256_update(&state, text.size, (const u8 *)text.data);
    hmac_sha256_digest(&state, sizeof digest, digest.bytes);
    return digest;
}

/* The key is chained through each part of the scope. */
static Digest sign(Arena *arena, Str secret, Str scope, Str text)
{
    Str first = str_format(arena, "AWS4%.*s", STR_ARG(secret));
    Digest key = keyed_digest(first.data, first.size, str_take_until(&scope, '/'));
    while (scope.size)
        key = keyed_digest(&key, sizeof key, str_take_until(&scope, '/'));
    return keyed_digest(&key, sizeof key, text);
}

static int compare_headers(const void *a, const void *b)
{
    return str_compare(((const HttpHeader *)a)->name, ((const HttpHeader *)b)->name);
}

static void put_in_order(Arena *arena, HttpHeaders headers)
{
    FOR_EACH (header, headers) {
        char *name = arena_copy(arena, header->name.data, header->name.size);
        for (size_t i = 0; i < header->name.size; i++)
            name[i] = (char)tolower((u8)name[i]);
        header->name.data = name;
    }
    qsort(headers.items, headers.count, sizeof *headers.items, compare_headers);
}

/* With one space for each run of them. */
static void add_value(Buffer *out, Str value)
{
    for (size_t i = 0; i < value.size; i++)
        if (value.data[i] != ' ' || (i && value.data[i - 1] != ' '))
            buffer_add_byte(out, value.data[i]);
}

void signature_add(Arena *arena, const HttpCall *call, HttpHeaders *headers, time_t now)
{
    const Site *site = call->site;
    char moment[sizeof "20130524T000000Z"];
    strftime(moment, sizeof moment, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &(struct tm){ 0 }));
    Str origin = url_origin(call->url);
    Str query = str_slice(call->url, origin.size, call->url.size - origin.size);
    Str path = str_take_until(&query, '?');
    str_take_until(&origin, '/');
    Str payload = in_hex(arena, digest_of_body(arena, &call->body));
    LIST_ADD(arena, headers, (HttpHeader){ STR("host"), str_slice(origin, 1, origin.size - 1) });
    LIST_ADD(arena, headers, (HttpHeader){ STR("x-amz-content-sha256"), payload });
    LIST_ADD(arena, headers, (HttpHeader){ STR("x-amz-date"), str_copy(arena, str_of(moment)) });
    if (site->token.size)
        LIST_ADD(arena, headers, (HttpHeader){ STR("x-amz-security-token"), site->token });
    put_in_order(arena, *headers);

    Buffer request = { arena };
    Buffer names = { arena };
    buffer_printf(&request, "%s\n%.*s\n%.*s\n", call->method, STR_ARG(path), STR_ARG(query));
    FOR_EACH (header, *headers) {
        buffer_printf(&request, "%.*s:", STR_ARG(header->name));
        add_value(&request, header->value);
        buffer_add_byte(&request, '\n');
        buffer_printf(&names, "%s%.*s", names.size ? ";" : "", STR_ARG(header->name));
    }
    buffer_printf(&request, "\n%s\n%s", buffer_finish(&names).data, payload.data);
    Str scope = str_format(arena, "%.8s/%s/s3/aws4_request", moment, site->region);
    Str text = str_format(arena, ALGORITHM "\n%s\n%s\n%s", moment, scope.data,
                          in_hex(arena, digest_of_text(buffer_finish(&request))).data);
    Str value = str_format(arena, ALGORITHM " Credential=%.*s/%s,SignedHeaders=%s,Signature=%s", STR_ARG(site->key_id),
                           scope.data, names.data, in_hex(arena, sign(arena, site->secret, scope, text)).data);
    LIST_ADD(arena, headers, (HttpHeader){ STR("authorization"), value });
}

bool signature_set_region(Site *site, Str region)
{
    bool is_name = region.size && region.size < sizeof site->region;
    for (size_t i = 0; i < region.size; i++)
        is_name &= isalnum((u8)region.data[i]) || region.data[i] == '-' || region.data[i] == '_';
    if (is_name)
        snprintf(site->region, sizeof site->region, "%.*s", STR_ARG(region));
    return is_name;
}
