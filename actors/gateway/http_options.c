#include "actors/gateway/http_options.h"

#include <stdlib.h>

#include "sql/access/hosts.h"
#include "sql/formats/compression.h"
#include "sql/formats/form.h"
#include "sql/formats/value/bytes.h"

#define USUAL_SESSION_SECONDS 60
#define LONGEST_SESSION_SECONDS 3600

/* Every other parameter is a setting, or starts with param_. */
static const char *const own_parameters[] = {
    "buffer_size",
    "client_protocol_version",
    "close_session",
    "compress",
    "database",
    "decompress",
    "default_format",
    "password",
    "query",
    "query_id",
    "quota_key",
    "role",
    "session_check",
    "session_id",
    "session_timeout",
    "stacktrace",
    "user",
    "wait_end_of_query",
};

static Str header_or_argument(const HttpMessage *message, const char *header_name, const char *argument_name)
{
    Str value = http_header(message, header_name);
    return value.size ? value : http_argument(message, argument_name);
}

static bool is_on(const HttpMessage *message, const char *name)
{
    return str_is_one_of(http_argument(message, name), "1 true");
}

static u64 number_argument(const HttpMessage *message, const char *name, u64 usual, u64 most, ErrorCode refusal)
{
    Str text = http_argument(message, name);
    char *end = NULL;
    u64 number = text.size ? strtoull(text.data, &end, 10) : usual;
    if ((end && end != str_end(text)) || number > most)
        fail(refusal, "%s is '%.*s', but must be a whole number from 0 to %lu", name, STR_ARG(text), most);
    return number;
}

static void join_session(Request *request, const HttpMessage *message, SessionHold *hold)
{
    Str name = http_argument(message, "session_id");
    if (!name.size)
        return;
    u64 seconds = number_argument(message, "session_timeout", USUAL_SESSION_SECONDS, LONGEST_SESSION_SECONDS,
                                  INVALID_SESSION_TIMEOUT);
    if (is_on(message, "close_session"))
        seconds = 0;
    request_join_session(request, name, seconds * NS_PER_SECOND, is_on(message, "session_check"));
    if (seconds && !http_argument(message, "session_timeout").size)
        request_hold_session(request, hold);
}

static bool is_own_parameter(Str name)
{
    for (size_t i = 0; i < COUNT_OF(own_parameters); i++) {
        if (str_is(name, own_parameters[i]))
            return true;
    }
    return false;
}

static void apply_arguments(Request *request, const HttpMessage *message)
{
    Arena *arena = request_arena(request);
    Envelope *envelope = request_envelope(request);
    Str prefix = STR("param_");
    SettingChanges changes = { 0 };
    FOR_EACH (argument, message->arguments) {
        Str name = argument->name, value = argument->value;
        if (str_is(name, "role") && value.size)
            request_add_role(request, value);
        else if (is_own_parameter(name))
            continue;
        else if (str_starts_with(name, prefix))
            request_add_parameter(request, str_slice(name, prefix.size, name.size - prefix.size), value);
        else if (envelope->form_boundary.size && form_field_describes_table(name))
            LIST_ADD(arena, &envelope->form_fields, (Parameter){ str_copy(arena, name), str_copy(arena, value) });
        else
            LIST_ADD(arena, &changes, (SettingChange){ name, value });
    }
    if (changes.count)
        settings_apply(request_settings(request), changes);
}

static void check_method(Request *request, const HttpMessage *message)
{
    if (message->method == HTTP_POST) {
        if (!message->has_body && !http_header(message, "Content-Length").data)
            fail(HTTP_LENGTH_REQUIRED, "A POST needs Content-Length or chunked Transfer-Encoding");
        return;
    }
    if (message->method != HTTP_GET && message->method != HTTP_HEAD)
        fail(NOT_IMPLEMENTED, "The HTTP method %s is not supported: use GET or POST", http_method_str(message->method));
    Settings *settings = request_settings(request);
    if (!settings->readonly)
        settings->readonly = 2;
}

static void describe_body(Request *request, const HttpMessage *message)
{
    Envelope *envelope = request_envelope(request);
    envelope->layers[0] = compression_of_name(http_header(message, "Content-Encoding"));
    envelope->layers[1] = is_on(message, "decompress") ? COMPRESSION_FRAMES : COMPRESSION_NONE;
    envelope->form_boundary = str_copy(request_arena(request), form_boundary(http_header(message, "Content-Type")));
}

static bool accepts(Str codings, Compression compression)
{
    while (codings.size) {
        Str weight = str_take_until(&codings, ',');
        if (!str_is_one_of(bytes_trim(str_take_until(&weight, ';')), compression_name(compression)))
            continue;
        str_take_until(&weight, '=');
        return !weight.size || strtod(weight.data, NULL) > 0;
    }
    return false;
}

Compression http_answer_compression(const HttpMessage *message, const Settings *settings)
{
    static const Compression preferred[] = { COMPRESSION_ZSTD, COMPRESSION_BROTLI, COMPRESSION_LZ4, COMPRESSION_GZIP,
                                             COMPRESSION_DEFLATE };
    if (is_on(message, "compress"))
        return COMPRESSION_FRAMES;
    Str codings = http_header(message, "Accept-Encoding");
    for (size_t i = 0; i < COUNT_OF(preferred) && settings->enable_http_compression; i++) {
        if (accepts(codings, preferred[i]))
            return preferred[i];
    }
    return COMPRESSION_NONE;
}

void http_name_request(Request *request, const HttpMessage *message)
{
    Str id = header_or_argument(message, "X-ClickHouse-Query-Id", "query_id");
    if (id.size)
        request_set_id(request, id);
}

/* A driver that reads Native within this host and takes any coding is quickest with none. */
static bool is_best_left_plain(Request *request, const HttpMessage *message, const struct sockaddr *peer)
{
    struct in6_addr address = host_address(peer);
    Str codings = http_header(message, "Accept-Encoding");
    return request_native_client(request)->revision && host_is_loopback(&address) && !is_on(message, "compress") &&
           accepts(codings, COMPRESSION_ZSTD) && accepts(codings, COMPRESSION_LZ4);
}

void http_describe_request(Request *request, const HttpMessage *message, Str statement, const struct sockaddr *peer,
                           SessionHold *hold)
{
    join_session(request, message, hold);
    Str database = header_or_argument(message, "X-ClickHouse-Database", "database");
    if (database.size)
        request_set_database(request, database);
    Str format = header_or_argument(message, "X-ClickHouse-Format", "default_format");
    if (format.size)
        request_set_default_format(request, format);
    request_native_client(request)->revision =
        number_argument(message, "client_protocol_version", 0, UINT32_MAX, BAD_ARGUMENTS);
    check_method(request, message);
    if (message->has_body)
        describe_body(request, message);
    apply_arguments(request, message);
    if (!is_best_left_plain(request, message, peer))
        request_envelope(request)->answer = http_answer_compression(message, request_settings(request));
    if (is_on(message, "wait_end_of_query") || request_settings(request)->http_wait_end_of_query)
        request_hold_output(request);
    request_add_bare_text(request, statement);
    if (statement.data && message->has_body)
        request_add_bare_text(request, STR("\n"));
}
