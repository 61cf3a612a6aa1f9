/* A backup as one object of S3, which is visible only once it is whole. */
#include "sql/formats/container/origin.h"
#include "sql/outside/web/remote_file.h"
#include "sql/outside/web/stores.h"
#include "sql/outside/web/upload.h"
#include "sql/statements/backup/location.h"

typedef struct {
    MediumWriter medium;
    Context *context;
    const Location *location;
    Upload *upload;
} S3Writer;

typedef struct {
    MediumReader medium;
    Origin origin;
    OriginReader bytes;
} S3Reader;

/* The text leaves out credentials, since it is shown and stored. */
void s3_medium_locate(Context *context, Location *location, const Node *call, const Location *beside)
{
    static const Signature signature = { "S3()", PRIVILEGE_S3, "url access_key_id secret_access_key session_token",
                                         "format structure " S3_KEYS, "url" };
    Arena *arena = context->arena;
    Node keyed = *call;
    Nodes written = call->arguments;
    bool has_collection = written.count && node_is_word(written.items[0]);
    if (has_collection && written.count == 2 && !outside_is_keyed(written.items[1])) {
        const Node *pair[] = { node_word(arena, STR("filename")), written.items[1] };
        keyed.arguments = (Nodes){ written.items, 1 };
        LIST_ADD(arena, &keyed.arguments, node_call(arena, STR("equals"), pair, 2));
    } else if (has_collection && written.count > 1) {
        fail(BAD_ARGUMENTS, "The place of a backup is written S3(collection, 'name')");
    }
    OutsideArguments arguments = outside_arguments(context, &signature, &keyed, CALLED_BY_USER);
    Bucket *bucket = location->bucket = s3_bucket_of(context, arguments, &location->path);
    while (str_ends_with(location->path, STR("/")))
        location->path.size--;
    if (!location->path.size)
        fail(BAD_ARGUMENTS, "A backup needs a name");
    if (beside && beside->bucket && !bucket->site.key_id.size && str_equal(bucket->url, beside->bucket->url))
        bucket->site = beside->bucket->site;
    if (has_collection)
        LIST_ADD(arena, &location->shown, written.items[0]);
    if (!has_collection || written.count > 1)
        LIST_ADD(arena, &location->shown,
                 node_string(arena, outside_need(context, arguments, has_collection ? "filename" : "url")));
}

static _Noreturn void fail_exists(const Location *location)
{
    fail(BACKUP_ALREADY_EXISTS, "The backup %s already exists", location->text.data);
}

static void append(MediumWriter *medium, Str bytes)
{
    const S3Writer *writer = (S3Writer *)medium;
    upload_write(writer->context, writer->upload, bytes);
}

static void publish(MediumWriter *medium)
{
    const S3Writer *writer = (S3Writer *)medium;
    if (!upload_finish(writer->context, writer->upload))
        fail_exists(writer->location);
}

MediumWriter *s3_medium_create(Context *context, const Location *location)
{
    if (bucket_examine(context, context->arena, location->bucket, location->path).status != 404)
        fail_exists(location);
    Upload *upload = upload_to_object(context, object_writer_create(context, location->bucket, location->path, false));
    return &ARENA_NEW(context->arena, S3Writer, { append, publish }, context, location, upload)->medium;
}

static void read_range(MediumReader *medium, void *into, size_t size, u64 offset)
{
    if (offset > medium->size || size > medium->size - offset)
        fail(BACKUP_DAMAGED, "The backup points past its own end");
    origin_read(&((S3Reader *)medium)->bytes, into, offset, size);
}

MediumReader *s3_medium_open(Context *context, const Location *location)
{
    Arena *arena = context->arena;
    InputFile *file = ARENA_NEW(arena, InputFile, location->text);
    Str url = bucket_call(arena, location->bucket, "GET", location->path, NULL).url;
    remote_files_probe(context, &location->bucket->site, &url, 1, true, file);
    if (!file->remote)
        return NULL;
    S3Reader *reader = ARENA_NEW(arena, S3Reader, { file->size, read_range }, origin_stored(file));
    reader->bytes = origin_open(context, arena, &reader->origin);
    return &reader->medium;
}
