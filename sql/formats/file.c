#include "sql/formats/file.h"

#include "sql/access/access.h"
#include "sql/formats/compression.h"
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

static bool is_named(Str format)
{
    return format.size && !str_is_one_of(format, "auto");
}

static const Format *choose_format(Context *context, Str path, Str name)
{
    Str plain = path;
    compression_of_path(&plain);
    if (is_named(name))
        return format_find(context, name);
    const char *dot = plain.size ? memrchr(plain.data, '.', plain.size) : NULL;
    Str extension = str_between(dot ? dot + 1 : str_end(plain), str_end(plain));
    for (const Format *const *each = format_list(); *each && extension.size; each++) {
        const Format *format = *each;
        if (str_is_one_of(extension, format->extensions) || str_is_one_of(extension, format->name) ||
            str_is_one_of(extension, format->aliases))
            return format;
    }
    fail(CANNOT_DETECT_FORMAT, "Cannot tell the format of '%.*s' from its extension. Name it, as in file(path, CSV)",
         STR_ARG(path));
}

static Source *scan_nothing(Context *context, const Relation *relation, const ScanRequest *request)
{
    return ARENA_NEW(context->shared, Source);
}

const Relation *file_relation(Context *context, Str path, Str format, Fields fields)
{
    access_need(context, PRIVILEGE_READ_ON_FILE, EVERYTHING);
    InputFiles files = path_list_files(context, path);
    if (!files.count && !fields.count)
        fail(CANNOT_EXTRACT_TABLE_STRUCTURE, "Cannot infer a structure: no file matches '%.*s'", STR_ARG(path));
    Input *input = ARENA_NEW(context->shared, Input, files.items, files.count);
    const Format *chosen = choose_format(context, files.count ? files.items[0].path : path, format);
    bool may_be_misnamed =
        files.count && !is_named(format) && !fields.count && chosen == format_find(context, STR("TSV"));
    if (may_be_misnamed && text_is_misnamed_csv(context, input))
        chosen = format_find(context, STR("CSV"));
    Relation *relation = (Relation *)format_relation(context, chosen, input, fields);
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

Sink *file_sink(Context *context, Str path, Str format, Fields fields)
{
    access_need(context, PRIVILEGE_WRITE_ON_FILE, EVERYTHING);
    if (path_has_glob(path))
        fail(DATABASE_ACCESS_DENIED, "Cannot write to '%.*s': a path with a glob can only be read", STR_ARG(path));
    const Format *chosen = choose_format(context, path, format);
    if (!chosen->write)
        fail(FORMAT_IS_NOT_SUITABLE_FOR_OUTPUT, "Format %s can only be read", chosen->name);
    context->host->forbid_retry(context);
    Output *output = output_to_file(context, path, chosen);
    Sink *inner = chosen->write(context, chosen, fields, output);
    FileSink *sink = ARENA_NEW(context->shared, FileSink, *inner, inner, output);
    sink->sink.open = open_inner;
    sink->sink.finish = finish;
    return &sink->sink;
}
