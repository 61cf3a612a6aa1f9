#include "sql/outside/web/remote_file.h"

#include <stdlib.h>
#include <time.h>

#include "sql/formats/container/origin.h"
#include "sql/syntax/secrets.h"

#define PROBE_BYTES (64 * KIB)
#define LONGEST_TAIL (64 * KIB)
#define ALL_TAILS_BYTES (32 * MIB)
#define FILES_AT_ONCE 16

static HttpCall ranged_call(Arena *arena, Site *site, Str url, u64 offset, u64 size)
{
    HttpCall call = { site, "GET", url };
    LIST_ADD(arena, &call.headers,
             (HttpHeader){ STR("Range"), str_format(arena, "bytes=%lu-%lu", offset, offset + size - 1) });
    return call;
}

/* The size of the whole file, if the reply holds just the range that was asked for, cut at the file's end. Else 0. */
static u64 size_of_whole(Arena *arena, const HttpReply *reply, u64 offset, u64 size)
{
    const char *slash = strchr(reply->range.data, '/');
    u64 whole = slash ? strtoull(slash + 1, NULL, 10) : 0;
    if (reply->status != 206 || whole <= offset || whole > INT64_MAX || reply->received != MIN(size, whole - offset))
        return 0;
    Str expected = str_format(arena, "bytes %lu-%lu/%lu", offset, offset + reply->received - 1, whole);
    return str_equal(reply->range, expected) ? whole : 0;
}

/* A listing and a header may differ in their quotes. */
static Str bare_tag(Str etag)
{
    return etag.size > 2 && etag.data[0] == '"' ? str_slice(etag, 1, etag.size - 2) : etag;
}

static bool is_same_version(const RemoteFile *file, const HttpReply *reply)
{
    if (file->etag.size)
        return str_equal(bare_tag(file->etag), bare_tag(reply->etag));
    return !file->modified.size || str_equal(file->modified, reply->modified);
}

static void check_range(Arena *arena, const RemoteRead *read, const HttpCall *call)
{
    const RemoteFile *file = read->file;
    if (call->reply.status != 416)
        http_need_success(arena, call);
    u64 whole = size_of_whole(arena, &call->reply, read->offset, read->size);
    bool is_all = call->reply.status == 200 && read->size == file->size && call->reply.received == file->size;
    bool is_same = call->reply.status != 416 && is_same_version(file, &call->reply);
    if (is_same && (is_all || whole == file->size))
        return;
    const char *url = secrets_mask_url(arena, file->url).data;
    if (!is_same || whole)
        fail(file->site->is_s3 ? S3_OBJECT_CHANGED_DURING_READ : CANNOT_READ_ALL_DATA,
             "%s changed while it was being read", url);
    fail(file->site->is_s3 ? S3_ERROR : CANNOT_READ_ALL_DATA, "%s gave other bytes than the %zu from %lu on", url,
         read->size, read->offset);
}

static void take_range(HttpCall *call, Str bytes)
{
    const RemoteRead *read = call->data;
    if (bytes.size > read->size - call->reply.received)
        fail(call->site->is_s3 ? S3_ERROR : CANNOT_READ_ALL_DATA, "the reply is longer than the range asked for");
    memcpy(read->into + call->reply.received, bytes.data, bytes.size);
}

void remote_file_read(Context *context, const RemoteRead *reads, u32 count)
{
    Arena *arena = arena_child(context->arena);
    HttpCall *calls = ARENA_ARRAY(arena, HttpCall, count);
    for (u32 i = 0; i < count; i++) {
        calls[i] = ranged_call(arena, reads[i].file->site, reads[i].file->url, reads[i].offset, reads[i].size);
        calls[i].take = take_range;
        calls[i].data = (void *)&reads[i];
    }
    http_run(context, arena, calls, count);
    for (u32 i = 0; i < count; i++)
        check_range(arena, &reads[i], &calls[i]);
    arena_destroy(arena);
}

void remote_file_keep_tails(Context *context, const Input *input, u32 position)
{
    RemoteRead reads[FILES_AT_ONCE] = { 0 };
    u32 count = 0;
    for (u32 i = position; i < MIN(input->file_count, position + FILES_AT_ONCE); i++) {
        RemoteFile *file = input->files[i].remote;
        size_t size = MIN(file->size, MIN(LONGEST_TAIL, ALL_TAILS_BYTES / input->file_count));
        if (size && !file->held && file->kept_offset + file->kept.size < file->size)
            reads[count++] = (RemoteRead){ file, arena_alloc(context->shared, size), size, file->size - size };
        if (!count)
            return;
    }
    remote_file_read(context, reads, count);
    for (u32 i = 0; i < count; i++) {
        RemoteFile *file = (RemoteFile *)reads[i].file;
        file->kept = (Str){ reads[i].into, reads[i].size };
        file->kept_offset = reads[i].offset;
    }
}

static void hold_bytes(HttpCall *call, Str bytes)
{
    OriginFiller *filler = call->data;
    if (!call->reply.received)
        origin_filler_clear(filler);
    origin_filler_add(filler, bytes);
}

/* Returns the body of a success. */
static const Origin *download(Context *context, Arena *arena, HttpCall *call)
{
    call->take = hold_bytes;
    call->data = ARENA_NEW(arena, OriginFiller, context, { arena }, PROBE_BYTES);
    http_run(context, arena, call, 1);
    if (!call->reply.received || !http_succeeded(&call->reply))
        origin_filler_clear(call->data);
    return origin_filler_finish(call->data, NULL);
}

static i64 time_of(Str modified)
{
    struct tm moment = { 0 };
    return strptime(modified.data, "%a, %d %b %Y %H:%M:%S GMT", &moment) ? timegm(&moment) : 0;
}

static Str strong_tag(const HttpReply *reply)
{
    return str_starts_with(reply->etag, STR("W/")) ? STR("") : reply->etag;
}

/* Ranges can be joined only if a change between them would show. */
static bool tells_version(const HttpReply *reply)
{
    return strong_tag(reply).size || reply->modified.size;
}

static RemoteFile *describe(Arena *shared, const HttpCall *call, u64 size, InputFile *file)
{
    file->size = size;
    file->modified = time_of(call->reply.modified);
    return file->remote = ARENA_NEW(shared, RemoteFile, call->site, str_copy(shared, call->url), size,
                                    str_copy(shared, strong_tag(&call->reply)), str_copy(shared, call->reply.modified));
}

/* Asks for its first bytes, and so learns whether the server gives ranges. Returns that. */
static bool probe(Context *context, Arena *arena, HttpCall call, bool may_be_missing, InputFile *file)
{
    const HttpReply *reply = &call.reply;
    call = ranged_call(arena, call.site, call.url, 0, PROBE_BYTES);
    const Origin *body = download(context, arena, &call);
    u64 whole = size_of_whole(arena, reply, 0, PROBE_BYTES);
    if (whole > body->size && tells_version(reply)) {
        describe(context->shared, &call, whole, file)->kept = (Str){ body->memory, body->size };
        return true;
    }
    /* An empty file has no first bytes. */
    if ((reply->status == 206 && (!whole || whole > body->size)) || reply->status == 416) {
        call = (HttpCall){ call.site, "GET", call.url };
        body = download(context, arena, &call);
        if (reply->status == 206)
            http_fail(arena, &call);
    }
    if (reply->status == 404 && may_be_missing)
        return false;
    http_need_success(arena, &call);
    describe(context->shared, &call, body->size, file)->held = body;
    return reply->status == 206;
}

/* Once the server is seen to give ranges, it is asked only for the heads of the others, several at once. */
void remote_files_probe(Context *context, Site *site, const Str *urls, u32 count, bool may_be_missing, InputFile *files)
{
    Arena *arena = arena_child(context->arena);
    bool gives_ranges = false;
    for (u32 first = 0; first < count; arena_reset(arena)) {
        HttpCall calls[FILES_AT_ONCE] = { 0 };
        u32 taken = gives_ranges ? MIN(FILES_AT_ONCE, count - first) : 1;
        for (u32 i = 0; i < taken; i++)
            calls[i] = (HttpCall){ site, "HEAD", urls[first + i] };
        if (gives_ranges)
            http_run(context, arena, calls, taken);
        for (u32 i = 0; i < taken; i++, first++) {
            const HttpReply *head = &calls[i].reply;
            if (head->status == 200 && head->offers_ranges && head->length > 0 && tells_version(head))
                describe(context->shared, &calls[i], head->length, &files[first]);
            else if (head->status != 404 || !may_be_missing)
                gives_ranges = probe(context, arena, calls[i], may_be_missing, &files[first]);
        }
    }
    arena_destroy(arena);
}
