#include "sql/outside/web/object_writer.h"

#include <sys/random.h>

#include "runtime/base/buffer.h"
#include "runtime/base/log.h"
#include "sql/formats/value/percent.h"
#include "sql/outside/web/xml.h"

#define SMALLEST_PART (5 * MIB)
#define LARGEST_PART (2 * GIB)
#define MOST_PARTS 10000
/* Parts double in size after this many, so that there are enough for the largest object. */
#define PARTS_OF_A_SIZE 1000
#define PARTS_AT_ONCE 4
#define ABORT_TIMEOUT_SECONDS 2

struct ObjectWriter {
    Bucket *bucket;
    Str key;
    bool replaces;
    Str mark; /* tells our object from another's, if the reply that made it was lost */
    Str id;   /* empty until it has parts */
    LIST(Str) etags;
    bool is_finished;
};

Str object_unique_name(Arena *arena)
{
    u64 bits[2];
    if (getrandom(bits, sizeof bits, 0) != sizeof bits)
        fail_errno(LOGICAL_ERROR, "Cannot draw random bytes");
    return str_format(arena, "%016lx%016lx", bits[0], bits[1]);
}

typedef struct {
    Arena *arena;
    const ObjectWriter *writer;
} Abandoning;

/* The query may have been cancelled, so this is brief, and runs as one of its own. */
static void send_abort(void *data)
{
    Abandoning *task = data;
    task->arena = arena_create();
    Query *query = ARENA_NEW(task->arena, Query, .settings = default_settings);
    query->settings.http_max_tries = 1;
    query->settings.s3_request_timeout_ms = ABORT_TIMEOUT_SECONDS * 1000UL;
    Context context = { query, &query->settings, task->arena, task->arena };
    bucket_delete(&context, task->writer->bucket, task->writer->key, task->writer->id);
}

static void abort_unfinished(void *resource)
{
    const ObjectWriter *writer = resource;
    if (!writer->id.size || writer->is_finished)
        return;
    Abandoning task = { NULL, writer };
    Error error;
    if (!guard(send_abort, &task, &error))
        log_warning("an unfinished upload is left: %s", error.message);
    if (task.arena)
        arena_destroy(task.arena);
}

ObjectWriter *object_writer_create(Context *context, Bucket *bucket, Str key, bool replaces)
{
    Arena *shared = context->shared;
    ObjectWriter *writer =
        ARENA_NEW(shared, ObjectWriter, bucket, str_copy(shared, key), replaces, object_unique_name(shared));
    arena_defer(context->arena, abort_unfinished, writer);
    return writer;
}

u64 object_writer_part_bytes(const Context *context, const ObjectWriter *writer)
{
    u64 first = MIN(MAX(context->settings->s3_min_upload_part_size, SMALLEST_PART), LARGEST_PART);
    return MIN(first << writer->etags.count / PARTS_OF_A_SIZE, LARGEST_PART);
}

static HttpCall first_call(Arena *arena, const ObjectWriter *writer, const char *method, const char *query)
{
    HttpCall call = bucket_call(arena, writer->bucket, method, writer->key, query);
    LIST_ADD(arena, &call.headers, (HttpHeader){ STR(UPLOAD_MARK_HEADER), writer->mark });
    return call;
}

Str object_writer_begin(Context *context, ObjectWriter *writer)
{
    if (writer->id.size)
        return writer->id;
    Arena *arena = arena_child(context->arena);
    HttpCall call = first_call(arena, writer, "POST", "uploads=");
    http_run(context, arena, &call, 1);
    XmlLeaves leaves;
    if (!xml_read(arena, call.reply.text, "InitiateMultipartUploadResult", &leaves) ||
        !xml_find(leaves, "UploadId").size)
        http_fail(arena, &call);
    writer->id = str_copy(context->shared, xml_find(leaves, "UploadId"));
    arena_destroy(arena);
    return writer->id;
}

/* Only the last part of all may be short. */
static void send_parts(Context *context, ObjectWriter *writer, HttpBody rest, bool is_last)
{
    Arena *arena = arena_child(context->arena);
    for (Str id = object_writer_begin(context, writer); rest.size; arena_reset(arena)) {
        HttpCall calls[PARTS_AT_ONCE];
        u32 count = 0;
        for (u64 size = object_writer_part_bytes(context, writer); count < PARTS_AT_ONCE && rest.size; count++) {
            u32 number = writer->etags.count + count + 1;
            if (number > MOST_PARTS)
                fail(TOO_MANY_BYTES, "An object has at most %d parts. Raise s3_min_upload_part_size", MOST_PARTS);
            Str query = str_format(arena, "partNumber=%u&uploadId=%s", number, percent_encode(arena, id, false).data);
            calls[count] = bucket_call(arena, writer->bucket, "PUT", writer->key, query.data);
            calls[count].body = rest;
            calls[count].body.size = rest.size < (is_last ? size : size + SMALLEST_PART) ? rest.size : size;
            rest.start += calls[count].body.size;
            rest.size -= calls[count].body.size;
        }
        http_run(context, arena, calls, count);
        for (u32 i = 0; i < count; i++) {
            Str etag = calls[i].reply.etag;
            if (!http_succeeded(&calls[i].reply) || !etag.size || strpbrk(etag.data, "<>&"))
                http_fail(arena, &calls[i]);
            LIST_ADD(context->shared, &writer->etags, str_copy(context->shared, etag));
        }
    }
    arena_destroy(arena);
}

void object_writer_add(Context *context, ObjectWriter *writer, HttpBody bytes)
{
    send_parts(context, writer, bytes, false);
}

static void read_text(void *text, void *into, size_t size, u64 offset)
{
    memcpy(into, (const char *)text + offset, size);
}

static HttpCall completing_call(Arena *arena, const ObjectWriter *writer)
{
    Buffer text = { arena };
    buffer_add_text(&text, "<CompleteMultipartUpload xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">");
    for (u32 i = 0; i < writer->etags.count; i++)
        buffer_printf(&text, "<Part><PartNumber>%u</PartNumber><ETag>%s</ETag></Part>", i + 1,
                      writer->etags.items[i].data);
    buffer_add_text(&text, "</CompleteMultipartUpload>");
    Str query = str_format(arena, "uploadId=%s", percent_encode(arena, writer->id, false).data);
    HttpCall call = bucket_call(arena, writer->bucket, "POST", writer->key, query.data);
    call.body = (HttpBody){ read_text, text.data, 0, text.size };
    return call;
}

bool object_writer_finish(Context *context, ObjectWriter *writer, HttpBody rest)
{
    Arena *arena = arena_child(context->arena);
    HttpCall call = first_call(arena, writer, "PUT", NULL);
    call.body = rest;
    if (writer->id.size || rest.size > object_writer_part_bytes(context, writer)) {
        send_parts(context, writer, rest, true);
        call = completing_call(arena, writer);
    }
    if (!writer->replaces)
        LIST_ADD(arena, &call.headers, (HttpHeader){ STR("If-None-Match"), STR("*") });
    http_run(context, arena, &call, 1);
    /* A completion sends its status before it knows its outcome. */
    writer->is_finished =
        http_succeeded(&call.reply) &&
        (!writer->id.size || xml_read(arena, call.reply.text, "CompleteMultipartUploadResult", &(XmlLeaves){ 0 }));
    if (call.reply.status == 404 || call.reply.status == 412)
        writer->is_finished =
            str_equal(bucket_examine(context, arena, writer->bucket, writer->key).upload_mark, writer->mark);
    if (!writer->is_finished && call.reply.status != 412)
        http_fail(arena, &call);
    arena_destroy(arena);
    return writer->is_finished;
}
