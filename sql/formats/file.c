#include "sql/formats/file.h"

#include "sql/access/access.h"
#include "sql/formats/detect.h"
#include "sql/formats/input.h"
#include "sql/formats/output.h"
#include "sql/formats/paths.h"
#include "sql/formats/text_format.h"
#include "sql/formats/value/bytes.h"
#include "sql/host.h"

/* A format's sink, whose file is published when it finishes. */
typedef struct {
    Sink sink;
    Sink *inner;
    Output *output;
} FileSink;

static Source *scan_nothing(Context *context, const Relation *relation, const ScanRequest *request)
{
    return ARENA_NEW(context->shared, Source);
}

static InputFiles list_files(Context *context, Str path)
{
    access_need(context, PRIVILEGE_READ_ON_FILE, EVERYTHING);
    const Settings *settings = context->settings;
    if (settings->engine_file_empty_if_not_exists && !path_has_glob(path) && !path_exists(context, path))
        return (InputFiles){ 0 };
    InputFiles listed = path_list_files(context, path);
    InputFiles files = { listed.items };
    FOR_EACH (file, listed) {
        if (file->size || !settings->engine_file_skip_empty_files)
            files.items[files.count++] = *file;
    }
    return files;
}

static const Format *format_to_read(Context *context, FileArguments file, Input *input)
{
    if (file.format.size)
        return format_find(context, file.format);
    if (!input->file_count)
        return format_find(context, STR("CSV"));
    const Format *format = format_detect(context, input);
    bool is_misnamed =
        !file.fields.count && format == format_find(context, STR("TSV")) && text_is_misnamed_csv(context, input);
    return is_misnamed ? format_find(context, STR("CSV")) : format;
}

const Relation *file_relation(Context *context, FileArguments file)
{
    InputFiles files = file.store ? file.store->list(context, file.store, file.path) : list_files(context, file.path);
    if (!files.count && !file.fields.count)
        fail(CANNOT_EXTRACT_TABLE_STRUCTURE, "Cannot infer a structure: no file matches '%.*s'", STR_ARG(file.path));
    Input *input = ARENA_NEW(context->shared, Input, files.items, files.count, .compression = file.compression);
    Relation *relation = (Relation *)format_relation(context, format_to_read(context, file, input), input, file.fields);
    if (!files.count)
        relation->scan = scan_nothing;
    return relation;
}

static void *open_inner(Context *context, Sink *sink)
{
    Sink *inner = ((FileSink *)sink)->inner;
    return inner->open ? inner->open(context, inner) : inner;
}

static void finish(Context *context, Sink *base)
{
    FileSink *sink = (FileSink *)base;
    if (sink->inner->finish)
        sink->inner->finish(context, sink->inner);
    output_publish(context, sink->output);
}

Str file_unused_path(Context *context, FileStore *store, Str path)
{
    const char *slash = memrchr(path.data, '/', path.size);
    Str stem = str_between(path.data, bytes_find(slash ? slash : path.data, str_end(path), '.', '.'));
    Str extensions = str_between(str_end(stem), str_end(path));
    for (u64 number = 1; store ? store->exists(context, store, path) : path_exists(context, path); number++)
        path = str_format(context->arena, "%.*s.%lu%.*s", STR_ARG(stem), number, STR_ARG(extensions));
    return path;
}

static Output *open_output(Context *context, FileArguments file, const Format *format)
{
    const Settings *settings = context->settings;
    Str path = file.path;
    Compression compression = input_compression(&(Input){ .compression = file.compression }, &(InputFile){ path });
    context->host->forbid_retry(context);
    if (file.store)
        return output_to_upload(context, path, file.store->create(context, file.store, path, format, compression),
                                compression);
    if (settings->engine_file_allow_create_multiple_files && !settings->engine_file_truncate_on_insert &&
        !format->can_append)
        path = file_unused_path(context, NULL, path);
    return output_to_file(context, path, format, compression, 0);
}

Sink *file_sink(Context *context, FileArguments file)
{
    if (!file.store)
        access_need(context, PRIVILEGE_WRITE_ON_FILE, EVERYTHING);
    Str path = file.path;
    if (path_has_glob(path))
        fail(DATABASE_ACCESS_DENIED, "Cannot write to '%.*s': a path with a glob can only be read", STR_ARG(path));
    const Format *format = file.format.size ? format_find(context, file.format) : format_of_path(path);
    if (!format)
        fail(CANNOT_DETECT_FORMAT,
             "Cannot tell the format of '%.*s' from its extension. Name it, as in file(path, CSV)", STR_ARG(path));
    if (!format->write)
        fail(FORMAT_IS_NOT_SUITABLE_FOR_OUTPUT, "Format %s can only be read", format->name);
    Output *output = open_output(context, file, format);
    Sink *inner = format->write(context, format, file.fields, output);
    FileSink *sink = ARENA_NEW(context->shared, FileSink, *inner, inner, output);
    sink->sink.open = open_inner;
    sink->sink.finish = finish;
    return &sink->sink;
}
