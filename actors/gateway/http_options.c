#include "actors/gateway/http_options.h"

#include <arpa/inet.h>
#include <stdlib.h>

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

/* Its data is NULL if there is none. */
static Str look_up(struct MHD_Connection *connection, enum MHD_ValueKind kind, const char *name)
{
    Str value = { 0 };
    MHD_lookup_connection_value_n(connection, kind, name, strlen(name), &value.data, &value.size);
    return value;
}

static Str parameter(const HttpOptions *options, const char *name)
{
    return look_up(options->connection, MHD_GET_ARGUMENT_KIND, name);
}

static Str header(const HttpOptions *options, const char *name)
{
    return look_up(options->connection, MHD_HEADER_KIND, name);
}

static Str header_or_parameter(const HttpOptions *options, const char *header_name, const char *parameter_name)
{
    Str value = header(options, header_name);
    return value.size ? value : parameter(options, parameter_name);
}

static bool is_on(const HttpOptions *options, const char *name)
{
    Str value = parameter(options, name);
    return str_is(value, "1") || str_equal_ignoring_case(value, STR("true"));
}

bool http_has_query_parameter(struct MHD_Connection *connection)
{
    return look_up(connection, MHD_GET_ARGUMENT_KIND, "query").data;
}

static bool is_loopback_v4(const void *address)
{
    return *(const u8 *)address == IN_LOOPBACKNET;
}

static bool names_loopback(Str host)
{
    if (str_starts_with(host, STR("[::1]")))
        return true;
    char name[INET6_ADDRSTRLEN];
    struct in_addr address;
    LABEL_SET(name, str_take_until(&host, ':'));
    return strcasecmp(name, "localhost") == 0 || (inet_pton(AF_INET, name, &address) && is_loopback_v4(&address));
}

/* A browser on this host sends requests for any page that it shows. A page can also point its own name at loopback,
 * and so appear to have the server's origin. */
static bool comes_from_foreign_page(const HttpOptions *options)
{
    Str host = header(options, "Host");
    Str origin = header(options, "Origin");
    Str site = header(options, "Sec-Fetch-Site");
    if (!origin.data && !site.data && !str_starts_with(header(options, "User-Agent"), STR("Mozilla/")))
        return false;
    if (!host.size || !names_loopback(host) || (site.data && !str_is(site, "same-origin") && !str_is(site, "none")))
        return true;
    Str own_origin = str_format(request_arena(options->request), "http://%.*s", STR_ARG(host));
    return origin.data && !str_equal_ignoring_case(origin, own_origin);
}

static void read_basic_login(const HttpOptions *options, Str *user, Str *password)
{
    Arena *arena = request_arena(options->request);
    char *secret = NULL;
    char *name = MHD_basic_auth_get_username_password(options->connection, &secret);
    if (!name)
        fail(AUTHENTICATION_FAILED, "The Authorization header is not a valid Basic login");
    arena_defer(arena, MHD_free, name);
    arena_defer(arena, MHD_free, secret);
    *user = str_of(name);
    *password = str_of(secret);
}

static void log_in(const HttpOptions *options)
{
    Str user = header(options, "X-ClickHouse-User");
    Str password = header(options, "X-ClickHouse-Key");
    bool in_headers = user.size || password.size;
    bool in_url = parameter(options, "user").data || parameter(options, "password").data;
    bool is_basic = header(options, "Authorization").size;
    if (in_headers && (in_url || is_basic))
        fail(AUTHENTICATION_FAILED, "X-ClickHouse-User and X-ClickHouse-Key cannot be used with another form of login");
    if (in_url) {
        user = parameter(options, "user");
        password = parameter(options, "password");
    } else if (is_basic) {
        read_basic_login(options, &user, &password);
    }
    const struct sockaddr *peer =
        MHD_get_connection_info(options->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    request_log_in(options->request, &(Credentials){ user, password, peer, comes_from_foreign_page(options) });
}

static void refuse_what_is_unsupported(const HttpOptions *options)
{
    Str encoding = header(options, "Content-Encoding");
    if (encoding.size && !str_equal_ignoring_case(encoding, STR("identity")))
        fail(NOT_IMPLEMENTED, "Content-Encoding '%.*s' is not supported: send the request uncompressed",
             STR_ARG(encoding));
    if (is_on(options, "compress") || is_on(options, "decompress"))
        fail(NOT_IMPLEMENTED, "compress=1 and decompress=1 are not supported: turn the client's compression off");
    if (str_starts_with(header(options, "Content-Type"), STR("multipart/form-data")))
        fail(NOT_IMPLEMENTED, "Requests in multipart/form-data are not supported");
    if (parameter(options, "role").size)
        fail(NOT_IMPLEMENTED, "Roles are not supported");
}

static void join_session(const HttpOptions *options)
{
    Str name = parameter(options, "session_id");
    if (!name.size)
        return;
    Str timeout = parameter(options, "session_timeout");
    char *end = NULL;
    u64 seconds = timeout.size ? strtoull(timeout.data, &end, 10) : USUAL_SESSION_SECONDS;
    if ((end && *end) || seconds > LONGEST_SESSION_SECONDS)
        fail(INVALID_SESSION_TIMEOUT, "session_timeout is '%.*s', but must be from 0 to %d seconds", STR_ARG(timeout),
             LONGEST_SESSION_SECONDS);
    if (is_on(options, "close_session"))
        seconds = 0;
    request_join_session(options->request, name, seconds * NS_PER_SECOND, is_on(options, "session_check"));
}

typedef struct {
    Parameter *items;
    u32 count;
} Arguments;

static enum MHD_Result collect_argument(void *list, enum MHD_ValueKind kind, const char *name, size_t name_size,
                                        const char *value, size_t value_size)
{
    Arguments *arguments = list;
    arguments->items[arguments->count++] = (Parameter){ { name, name_size }, { value ? value : "", value_size } };
    return MHD_YES;
}

static bool is_own_parameter(Str name)
{
    for (size_t i = 0; i < COUNT_OF(own_parameters); i++) {
        if (str_is(name, own_parameters[i]))
            return true;
    }
    return false;
}

static void apply_settings_and_parameters(const HttpOptions *options)
{
    /* They are collected first because applying one may fail, which must not jump across the library. */
    int count = MHD_get_connection_values_n(options->connection, MHD_GET_ARGUMENT_KIND, NULL, NULL);
    Arguments arguments = { ARENA_ARRAY(request_arena(options->request), Parameter, count) };
    MHD_get_connection_values_n(options->connection, MHD_GET_ARGUMENT_KIND, collect_argument, &arguments);
    Str prefix = STR("param_");
    SettingChanges changes = { 0 };
    FOR_EACH (argument, arguments) {
        Str name = argument->name;
        if (str_starts_with(name, prefix))
            request_add_parameter(options->request, str_slice(name, prefix.size, name.size - prefix.size),
                                  argument->value);
        else if (name.size && !is_own_parameter(name))
            LIST_ADD(request_arena(options->request), &changes, (SettingChange){ name, argument->value });
    }
    if (changes.count)
        settings_apply(request_settings(options->request), changes);
}

static void check_method(const HttpOptions *options)
{
    const char *method = options->method;
    if (strcmp(method, "POST") == 0) {
        if (!header(options, "Content-Length").data && !header(options, "Transfer-Encoding").data)
            fail(HTTP_LENGTH_REQUIRED, "A POST needs Content-Length or chunked Transfer-Encoding");
        return;
    }
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        fail(NOT_IMPLEMENTED, "The HTTP method %s is not supported: use GET or POST", method);
    Settings *settings = request_settings(options->request);
    if (!settings->readonly)
        settings->readonly = 2;
}

void http_describe_request(void *argument)
{
    HttpOptions *options = argument;
    Request *request = options->request;
    Str id = header_or_parameter(options, "X-ClickHouse-Query-Id", "query_id");
    if (id.size)
        request_set_id(request, id);
    log_in(options);
    refuse_what_is_unsupported(options);
    join_session(options);
    Str database = header_or_parameter(options, "X-ClickHouse-Database", "database");
    if (database.size)
        request_set_database(request, database);
    Str format = header_or_parameter(options, "X-ClickHouse-Format", "default_format");
    if (format.size)
        request_set_default_format(request, format);
    check_method(options);
    apply_settings_and_parameters(options);
    options->waits_for_end = is_on(options, "wait_end_of_query");
    /* A URL is shorter than what a request gathers before it starts, so all of it is taken. */
    request_write(request, parameter(options, "query"));
}
