#include "sql/outside/web/bucket.h"

#include <stdlib.h>

#include "sql/formats/value/bytes.h"
#include "sql/formats/value/percent.h"
#include "sql/outside/web/signature.h"
#include "sql/outside/web/xml.h"

#define USUAL_REGION "us-east-1"
#define MOST_KEYS_A_PAGE 10000
#define MOST_EMPTY_PAGES 10000

/* The dot before the label that marks an address in which the host names the bucket, or NULL. */
static const char *find_service(Str host)
{
    static const char *const marks[] = { ".s3.", ".s3-", ".cos.", ".obs.", ".oss-", ".storage.googleapis.com" };
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *found = memmem(host.data, host.size, marks[i], strlen(marks[i]));
        if (found)
            return found;
    }
    return NULL;
}

static Str region_of(Str host)
{
    const char *end = memmem(host.data, host.size, ".amazonaws.com", strlen(".amazonaws.com"));
    const char *dot = end ? memrchr(host.data, '.', end - host.data) : NULL;
    Str label = end ? str_between(dot ? dot + 1 : host.data, end) : STR("s3");
    if (str_starts_with(label, STR("s3-")))
        label = str_between(label.data + 3, end);
    return str_is(label, "s3") ? STR(USUAL_REGION) : label;
}

static void check_key(Str key)
{
    if (key.size && memchr(key.data, 0, key.size))
        fail(BAD_ARGUMENTS, "An object's key cannot hold a zero byte");
    for (Str rest = key; rest.size;)
        if (str_is_one_of(str_take_until(&rest, '/'), ". .."))
            fail(BAD_ARGUMENTS, "The key '%.*s' has a part that is . or .., which servers read in different ways",
                 STR_ARG(key));
}

Bucket *bucket_of(Arena *arena, Str url, Site site, Str *key)
{
    Str origin = url_origin(url);
    Str rest = str_between(url.data + MIN(origin.size + 1, url.size), str_end(url));
    Str host = origin;
    Str scheme = str_take_until(&host, ':');
    host = host.size ? str_between(host.data + 2, str_end(host)) : host;
    if (!str_is_one_of(scheme, "http https s3") || !host.size || memchr(host.data, '@', host.size))
        fail(BAD_ARGUMENTS, "An address in S3 is like https://host/bucket/key or s3://bucket/key");
    Bucket *bucket = ARENA_NEW(arena, Bucket, site);
    const char *service = find_service(host);
    if (str_is_one_of(scheme, "s3")) {
        bucket->name = str_copy(arena, host);
        bucket->url = str_format(arena, "https://%s.s3%s%s.amazonaws.com", bucket->name.data, site.region[0] ? "." : "",
                                 site.region);
    } else if (service) {
        bucket->name = str_copy(arena, str_between(host.data, service));
        bucket->url = str_copy(arena, origin);
    } else {
        bucket->name = str_copy(arena, str_take_until(&rest, '/'));
        bucket->url = str_format(arena, "%.*s/%s", STR_ARG(origin), bucket->name.data);
    }
    if (!bucket->name.size || bucket->name.data[0] == '.' ||
        !str_equal(percent_encode(arena, bucket->name, false), bucket->name))
        fail(BAD_ARGUMENTS, "'%s' cannot be the name of a bucket", bucket->name.data);
    bucket->site.is_s3 = true;
    if (!site.region[0] && !signature_set_region(&bucket->site, region_of(host)))
        signature_set_region(&bucket->site, STR(USUAL_REGION));
    *key = percent_decode(arena, rest);
    check_key(*key);
    return bucket;
}

HttpCall bucket_call(Arena *arena, Bucket *bucket, const char *method, Str key, const char *query)
{
    Str url = str_format(arena, "%s/%s%s%s", bucket->url.data, percent_encode(arena, key, true).data, query ? "?" : "",
                         query ? query : "");
    return (HttpCall){ &bucket->site, method, url };
}

HttpReply bucket_examine(Context *context, Arena *arena, Bucket *bucket, Str key)
{
    HttpCall call = bucket_call(arena, bucket, "HEAD", key, NULL);
    http_run(context, arena, &call, 1);
    if (call.reply.status != 404)
        http_need_success(arena, &call);
    return call.reply;
}

void bucket_delete(Context *context, Bucket *bucket, Str key, Str upload_id)
{
    Arena *arena = arena_child(context->arena);
    Str query = str_format(arena, "uploadId=%s", percent_encode(arena, upload_id, false).data);
    HttpCall call = bucket_call(arena, bucket, "DELETE", key, upload_id.size ? query.data : NULL);
    http_run(context, arena, &call, 1);
    if (call.reply.status != 404)
        http_need_success(arena, &call);
    arena_destroy(arena);
}

static _Noreturn void fail_listing(const Bucket *bucket, const char *problem)
{
    fail(S3_ERROR, "The listing of the bucket '%s' %s", bucket->name.data, problem);
}

static XmlLeaves read_page(Context *context, Arena *arena, Bucket *bucket, Str prefix, bool is_flat, Str token)
{
    Str query =
        str_format(arena, "%s%s%s%slist-type=2&max-keys=%lu&prefix=%s", token.size ? "continuation-token=" : "",
                   percent_encode(arena, token, false).data, token.size ? "&" : "", is_flat ? "delimiter=%2F&" : "",
                   MIN(MAX(context->settings->s3_list_object_keys_size, 1), MOST_KEYS_A_PAGE),
                   percent_encode(arena, prefix, false).data);
    HttpCall call = bucket_call(arena, bucket, "GET", STR(""), query.data);
    http_run(context, arena, &call, 1);
    http_need_success(arena, &call);
    XmlLeaves leaves;
    if (!xml_read(arena, call.reply.text, "ListBucketResult", &leaves))
        fail_listing(bucket, "is damaged or cut short");
    return leaves;
}

/* `leaves` are the children of one Contents. */
static ListedObject object_of(const Bucket *bucket, XmlLeaves leaves)
{
    ListedObject object = { xml_find(leaves, "Key"), xml_find(leaves, "ETag") };
    Str size = xml_find(leaves, "Size");
    char *end;
    object.size = strtoull(size.data, &end, 10);
    if (!object.key.size || !byte_is_digit(size.data[0]) || *end || object.size > INT64_MAX)
        fail_listing(bucket, "has an object without a key or a size");
    struct tm moment = { 0 };
    if (strptime(xml_find(leaves, "LastModified").data, "%Y-%m-%dT%H:%M:%S", &moment))
        object.modified = timegm(&moment);
    return object;
}

void bucket_list(Context *context, Bucket *bucket, Str prefix, bool is_flat,
                 void take(void *data, const ListedObject *object), void *data)
{
    Arena *earlier = arena_child(context->arena);
    Str token = STR("");
    for (u32 empty_pages = 0;; empty_pages++) {
        Arena *arena = arena_child(context->arena);
        XmlLeaves page = read_page(context, arena, bucket, prefix, is_flat, token);
        for (u32 i = 0, first = 0; i < page.count; i++) {
            if (!str_is(page.items[i].name, "Contents"))
                continue;
            ListedObject object = object_of(bucket, (XmlLeaves){ page.items + first, i - first });
            take(data, &object);
            first = i + 1;
            empty_pages = 0;
        }
        bool is_last = str_is(xml_find(page, "IsTruncated"), "false");
        Str next = xml_find(page, "NextContinuationToken");
        if (!is_last && (!next.size || str_equal(next, token) || empty_pages == MOST_EMPTY_PAGES))
            fail_listing(bucket, "neither ends nor goes on");
        arena_destroy(earlier);
        earlier = arena;
        token = next;
        if (is_last)
            break;
    }
    arena_destroy(earlier);
}
