#include "sql/outside/web/stores.h"

#include <ctype.h>

#include "sql/cluster/topology.h"
#include "sql/engines/table_functions.h"
#include "sql/formats/value/bytes.h"

bool store_is_called(const Node *call)
{
    return str_is_one_of(call->name, "url s3 urlCluster s3Cluster");
}

/* The asking host reads every file itself, which gives the same rows. */
static const Node *without_cluster(Context *context, const Node *call)
{
    if (call->arguments.count < 2)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s takes a cluster, and then a URL", call->name.data);
    topology_cluster(context->arena, outside_value(context, call->arguments.items[0]));
    Str name = str_copy(context->shared, str_slice(call->name, 0, call->name.size - strlen("Cluster")));
    return node_call(context->shared, name, call->arguments.items + 1, call->arguments.count - 1);
}

FileArguments store_arguments(Context *context, const Node *call, bool has_structure, Caller caller)
{
    if (str_is_one_of(call->name, "urlCluster s3Cluster"))
        call = without_cluster(context, call);
    return (str_is_one_of(call->name, "s3") ? s3_store_arguments : url_store_arguments)(context, call, has_structure,
                                                                                        caller);
}

FileArguments store_file(Context *context, OutsideArguments arguments)
{
    FileArguments file = file_arguments(STR(""), outside_text(context, arguments, "format"),
                                        outside_text(context, arguments, "structure"),
                                        outside_text(context, arguments, "compression_method"));
    if (file.format.size)
        format_find(context, file.format);
    return file;
}

InputFiles store_found_files(InputFiles files, bool skips_empty)
{
    InputFiles found = { files.items };
    FOR_EACH (file, files)
        if (file->remote && (file->size || !skips_empty))
            found.items[found.count++] = *file;
    return found;
}

Str store_header_value(Str value, const char *what)
{
    for (size_t i = 0; i < value.size; i++)
        if (iscntrl((u8)value.data[i]))
            fail(BAD_ARGUMENTS, "%s cannot hold a control character", what);
    return value.size ? bytes_trim(value) : STR("");
}

static void add_header(Context *context, HttpHeaders *headers, Str name, Str value)
{
    bool is_name = name.size;
    for (size_t i = 0; i < name.size; i++)
        is_name &= isalnum((u8)name.data[i]) || (name.data[i] && strchr("!#$%&'*+-.^_`|~", name.data[i]));
    if (!is_name)
        fail(BAD_ARGUMENTS, "A header's name is made of letters, digits and dashes");
    if (str_is_one_of(name, "Host Range If-Range Content-Length Transfer-Encoding Connection Expect Upgrade"))
        fail(BAD_ARGUMENTS, "Stoa sets the header %s itself", name.data);
    LIST_ADD(context->shared, headers, (HttpHeader){ name, store_header_value(value, "A header's value") });
}

HttpHeaders store_headers(Context *context, OutsideArguments arguments)
{
    HttpHeaders headers = { 0 };
    if (outside_find(arguments, "headers.header.name"))
        add_header(context, &headers, outside_need(context, arguments, "headers.header.name"),
                   outside_need(context, arguments, "headers.header.value"));
    const Node *call = outside_find(arguments, "headers");
    for (u32 i = 0; call && i < MAX(call->arguments.count, 1); i++) {
        const Node *pair = node_is_call(call, "headers") && call->arguments.count ? call->arguments.items[i] : call;
        if (!node_is_call(pair, "equals") || pair->arguments.count != 2)
            fail(BAD_ARGUMENTS, "Headers are written headers('name' = 'value', ...)");
        add_header(context, &headers, outside_value(context, pair->arguments.items[0]),
                   outside_value(context, pair->arguments.items[1]));
    }
    return headers;
}
