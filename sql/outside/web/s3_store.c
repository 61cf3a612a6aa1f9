/* s3(address [, NOSIGN | key, secret [, token]] [, format [, structure [, compression]]] [, headers(...)]) */
#include <stdlib.h>

#include "sql/analysis/name_map.h"
#include "sql/formats/glob.h"
#include "sql/formats/value/bytes.h"
#include "sql/outside/web/remote_file.h"
#include "sql/outside/web/signature.h"
#include "sql/outside/web/stores.h"
#include "sql/outside/web/upload.h"
#include "sql/syntax/secrets.h"

typedef struct {
    FileStore store;
    Bucket *bucket;
} S3Store;

typedef struct {
    Context *context;
    Bucket *bucket;
    NameMap exact;
    GlobPatterns wild;
    InputFiles files;
} Search;

static InputFile file_of(const Search *search, Str key)
{
    return (InputFile){ str_format(search->context->shared, "%s/%.*s", search->bucket->name.data, STR_ARG(key)) };
}

static void add_named(Search *search, GlobPatterns keys)
{
    Context *context = search->context;
    Str *urls = ARENA_ARRAY(context->arena, Str, keys.count);
    for (u32 i = 0; i < keys.count; i++) {
        urls[i] = bucket_call(context->arena, search->bucket, "GET", keys.items[i], NULL).url;
        LIST_ADD(context->shared, &search->files, file_of(search, keys.items[i]));
    }
    remote_files_probe(context, &search->bucket->site, urls, keys.count, context->settings->s3_ignore_file_doesnt_exist,
                       search->files.items);
}

static void add_if_matching(void *data, const ListedObject *object)
{
    Search *search = data;
    Arena *shared = search->context->shared;
    context_check(search->context);
    bool matches = name_map_get(&search->exact, object->key);
    for (u32 i = 0; !matches && i < search->wild.count; i++)
        matches = glob_matches_path(search->wild.items[i], object->key);
    if (!matches || str_ends_with(object->key, STR("/")))
        return;
    InputFile file = file_of(search, object->key);
    file.size = object->size;
    file.modified = object->modified;
    file.remote = ARENA_NEW(shared, RemoteFile, &search->bucket->site,
                            bucket_call(shared, search->bucket, "GET", object->key, NULL).url, object->size,
                            str_copy(shared, object->etag));
    LIST_ADD(shared, &search->files, file);
}

static void add_listed(Search *search, Str pattern, GlobPatterns keys)
{
    FOR_EACH (key, keys) {
        if (strpbrk(key->data, "*?"))
            LIST_ADD(search->context->arena, &search->wild, *key);
        else
            name_map_set(&search->exact, *key, key);
    }
    Str prefix = str_slice(pattern, 0, strcspn(pattern.data, "*?{"));
    bool is_flat = !strchr(str_end(prefix), '/') && !strstr(str_end(prefix), "**");
    bucket_list(search->context, search->bucket, prefix, is_flat, add_if_matching, search);
    if (!search->files.count && search->context->settings->s3_throw_on_zero_files_match)
        fail(FILE_DOESNT_EXIST, "No object matches '%s'", pattern.data);
}

/* Keys that are spelled out must exist, and need no leave to list the bucket. */
static InputFiles list_objects(Context *context, FileStore *store, Str pattern)
{
    Search search = { context, ((S3Store *)store)->bucket, { context->arena } };
    GlobPatterns keys = glob_expand(context->arena, pattern, MOST_EXPANSIONS);
    if (strpbrk(pattern.data, "*?") || (path_has_glob(pattern) && strstr(pattern.data, "..")))
        add_listed(&search, pattern, keys);
    else
        add_named(&search, keys);
    return path_sort_files(store_found_files(search.files, context->settings->s3_skip_empty_files));
}

static bool object_exists(Context *context, FileStore *store, Str key)
{
    Arena *arena = arena_child(context->arena);
    bool exists = bucket_examine(context, arena, ((S3Store *)store)->bucket, key).status != 404;
    arena_destroy(arena);
    return exists;
}

static Upload *begin_object(Context *context, FileStore *store, Str key, const Format *format, Compression compression)
{
    bool replaces = context->settings->s3_truncate_on_insert;
    if (!replaces && context->settings->s3_create_new_file_on_insert)
        key = file_unused_path(context, store, key);
    else if (!replaces && object_exists(context, store, key))
        fail(BAD_ARGUMENTS,
             "The object '%.*s' exists. Set s3_truncate_on_insert = 1 to replace it, or s3_create_new_file_on_insert = "
             "1 to write another beside it",
             STR_ARG(key));
    return upload_to_object(context, object_writer_create(context, ((S3Store *)store)->bucket, key, replaces));
}

static bool is_set(Context *context, OutsideArguments arguments, const char *key)
{
    Str value = outside_text(context, arguments, key);
    return value.size && !str_is_one_of(value, "0 false");
}

Bucket *s3_bucket_of(Context *context, OutsideArguments arguments, Str *key)
{
    if (is_set(context, arguments, "use_environment_credentials"))
        fail(NOT_IMPLEMENTED, "Stoa uses only the credentials that it is given");
    Site site = { store_headers(context, arguments) };
    if (!is_set(context, arguments, "no_sign_request") && is_set(context, arguments, "access_key_id")) {
        site.key_id = store_header_value(outside_need(context, arguments, "access_key_id"), "An access key's id");
        site.secret = outside_need(context, arguments, "secret_access_key");
        site.token = store_header_value(outside_text(context, arguments, "session_token"), "A session token");
    }
    Str region = outside_text(context, arguments, "region");
    if (region.size && !signature_set_region(&site, region))
        fail(BAD_ARGUMENTS, "A region is like eu-west-1");
    Str url = outside_need(context, arguments, "url");
    Str name = outside_text(context, arguments, "filename");
    if (name.size)
        url = str_format(context->arena, "%s%s%.*s", url.data, str_ends_with(url, STR("/")) ? "" : "/", STR_ARG(name));
    Bucket *bucket = bucket_of(context->shared, url, site, key);
    if (!key->size)
        fail(BAD_ARGUMENTS, "The address names the bucket '%s', but no key in it", bucket->name.data);
    return bucket;
}

/* The arguments that follow the address tell by their values whether they are credentials. */
static const char *credential_keys(Context *context, const Node *call)
{
    Nodes values = { 0 };
    FOR_EACH (argument, call->arguments)
        if (!outside_is_keyed(*argument) && !node_is_call(*argument, "headers"))
            LIST_ADD(context->arena, &values, *argument);
    Str second = values.count > 1 ? outside_value(context, values.items[1]) : STR("");
    if (str_is_one_of(second, "NOSIGN"))
        return "no_sign_request ";
    if (values.count < 3 || !secrets_may_be_s3_key(second))
        return "";
    bool has_token = values.count > 3 && secrets_may_be_s3_key(outside_value(context, values.items[3]));
    return has_token ? "access_key_id secret_access_key session_token " : "access_key_id secret_access_key ";
}

FileArguments s3_store_arguments(Context *context, const Node *call, bool has_structure, Caller caller)
{
    Str positional = str_format(context->arena, "url %sformat %scompression_method|compression",
                                credential_keys(context, call), has_structure ? "structure " : "");
    const Signature signature = { "s3()", PRIVILEGE_S3, positional.data, "structure " S3_KEYS " " HEADER_KEYS, "url" };
    OutsideArguments arguments = outside_arguments(context, &signature, call, caller);
    FileArguments file = store_file(context, arguments);
    file.store = &ARENA_NEW(context->shared, S3Store, { list_objects, begin_object, object_exists },
                            s3_bucket_of(context, arguments, &file.path))
                      ->store;
    return file;
}
