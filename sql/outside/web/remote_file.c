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

/* Only one reply at a time can go to the spill file. */
static void hold_if_short(HttpCall *call, Str bytes)
{
    call->reply.is_declined = call->reply.received + bytes.size > PROBE_BYTES;
    if (!call->reply.is_declined)
        hold_bytes(call, bytes);
}

static void download(Context *context, Arena *arena, HttpCall *calls, u32 count)
{
    for (u32 i = 0; i < count; i++) {
        calls[i].take = count > 1 ? hold_if_short : hold_bytes;
        calls[i].data = ARENA_NEW(arena, OriginFiller, context, { arena }, PROBE_BYTES);
    }
    http_run(context, arena, calls, count);
}

static i64 time_of(Str modified)
{
    struct tm moment = { 0 };
    return strptime(modified.data, "%a, %d %b %Y %H:%M:%S GMT", &moment) ? timegm(&moment) : 0;
}

/* From the reply to a request for its first bytes. */
static void describe(Context *context, Arena *arena, HttpCall call, InputFile *file)
{
    Arena *shared = context->shared;
    const HttpReply *reply = &call.reply;
    u64 whole = reply->is_declined ? 0 : size_of_whole(arena, reply, 0, PROBE_BYTES);
    bool has_strong_tag = reply->etag.size && !str_starts_with(reply->etag, STR("W/"));
    /* Ranges can be joined only if a change between them would show. An empty file has none. */
    bool has_ranges = whole > reply->received && (has_strong_tag || reply->modified.size);
    bool is_partial = reply->status == 206 && (!whole || whole > reply->received);
    if ((is_partial && !has_ranges) || reply->status == 416 || reply->is_declined) {
        call = (HttpCall){ call.site, "GET", call.url };
        download(context, arena, &call, 1);
        if (reply->status == 206)
            http_fail(arena, &call);
    }
    http_need_success(arena, &call);
    if (!reply->received)
        origin_filler_clear(call.data);
    const Origin *body = origin_filler_finish(call.data, NULL);
    file->size = has_ranges ? whole : body->size;
    file->modified = time_of(reply->modified);
    file->remote =
        ARENA_NEW(shared, RemoteFile, call.site, str_copy(shared, call.url), file->size,
                  has_strong_tag ? str_copy(shared, reply->etag) : STR(""), str_copy(shared, reply->modified),
                  has_ranges ? (Str){ body->memory, body->size } : STR(""), .held = has_ranges ? NULL : body);
}

/* Once the server is seen to give ranges, it is asked about several files at once. */
void remote_files_probe(Context *context, Site *site, const Str *urls, u32 count, bool may_be_missing, InputFile *files)
{
    Arena *arena = arena_child(context->arena);
    for (u32 first = 0, most = 1; first < count; arena_reset(arena)) {
        HttpCall calls[FILES_AT_ONCE] = { 0 };
        u32 taken = MIN(most, count - first);
        for (u32 i = 0; i < taken; i++)
            calls[i] = ranged_call(arena, site, urls[first + i], 0, PROBE_BYTES);
        download(context, arena, calls, taken);
        for (u32 i = 0; i < taken; i++, first++) {
            if (calls[i].reply.status == 404 && may_be_missing)
                continue;
            describe(context, arena, calls[i], &files[first]);
            most = calls[i].reply.status == 206 ? FILES_AT_ONCE : 1;
        }
    }
    arena_destroy(arena);
}
