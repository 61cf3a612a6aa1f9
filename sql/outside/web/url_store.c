/* url(address [, format [, structure [, compression]]] [, headers(...)]) */
#include "sql/formats/glob.h"
#include "sql/formats/value/bytes.h"
#include "sql/formats/value/percent.h"
#include "sql/outside/web/remote_file.h"
#include "sql/outside/web/stores.h"
#include "sql/outside/web/upload.h"

typedef struct {
    FileStore store;
    Site site;
    Str url;
    const char *method; /* of a write */
} UrlStore;

static Str path_of(Arena *arena, Str url)
{
    const char *start = url.data + url_origin(url).size;
    return percent_decode(arena, str_between(start, start + strcspn(start, "?#")));
}

static InputFiles list_urls(Context *context, FileStore *store, Str path)
{
    UrlStore *self = (UrlStore *)store;
    const Settings *settings = context->settings;
    GlobPatterns urls = glob_expand(context->arena, self->url, settings->glob_expansion_max_elements);
    InputFiles files = { ARENA_ARRAY(context->shared, InputFile, urls.count), urls.count };
    for (u32 i = 0; i < urls.count; i++)
        files.items[i] = (InputFile){ path_of(context->shared, urls.items[i]) };
    remote_files_probe(context, &self->site, urls.items, urls.count,
                       urls.count > 1 && settings->http_skip_not_found_url_for_globs, files.items);
    return store_found_files(files, settings->engine_url_skip_empty_files);
}

static Upload *begin_request(Context *context, FileStore *store, Str path, const Format *format,
                             Compression compression)
{
    UrlStore *self = (UrlStore *)store;
    HttpCall request = { &self->site, self->method, self->url };
    bool has_type = false;
    FOR_EACH (header, self->site.headers)
        has_type |= str_is_one_of(header->name, "Content-Type");
    if (!has_type)
        LIST_ADD(context->shared, &request.headers, (HttpHeader){ STR("Content-Type"), str_of(format->content_type) });
    if (compression)
        LIST_ADD(context->shared, &request.headers,
                 (HttpHeader){ STR("Content-Encoding"), str_of(compression_name(compression)) });
    request.headers.capacity = 0;
    return upload_to_url(context, request);
}

FileArguments url_store_arguments(Context *context, const Node *call, bool has_structure, Caller caller)
{
    const Signature signature = { "url()", PRIVILEGE_URL,
                                  has_structure ? "url|endpoint format structure compression_method|compression"
                                                : "url|endpoint format compression_method|compression",
                                  "structure http_method|method description " HEADER_KEYS, "url" };
    OutsideArguments arguments = outside_arguments(context, &signature, call, caller);
    Str url = outside_need(context, arguments, "url");
    if ((!str_starts_with(url, STR("http://")) && !str_starts_with(url, STR("https://"))) ||
        strlen(url.data) != url.size)
        fail(BAD_ARGUMENTS, "url() takes an address that starts with http:// or https://");
    Str method = outside_text(context, arguments, "http_method");
    if (method.size && !str_is(method, "POST") && !str_is(method, "PUT"))
        fail(BAD_ARGUMENTS, "url() writes with the method POST or PUT");
    FileArguments file = store_file(context, arguments);
    file.path = path_of(context->shared, url);
    file.store = &ARENA_NEW(context->shared, UrlStore, { list_urls, begin_request },
                            { store_headers(context, arguments) }, url, method.size ? method.data : "POST")
                      ->store;
    return file;
}
