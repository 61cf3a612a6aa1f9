#include "sql/outside/web/exchange.h"

#if __has_include(<curl/header.h>)

#include <curl/curl.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/base/buffer.h"
#include "runtime/base/clock.h"
#include "runtime/base/library.h"
#include "runtime/base/pulse.h"
#include "sql/outside/reach.h"

#define TICK_MS 20
#define BUFFER_BYTES (256 * KIB)
#define LONGEST_TEXT (64 * MIB)
#define LONGEST_TIMEOUT_SECONDS 86400.0

#define CURL_FUNCTIONS(X)       \
    X(curl_global_init)         \
    X(curl_easy_init)           \
    X(curl_easy_setopt)         \
    X(curl_easy_getinfo)        \
    X(curl_easy_header)         \
    X(curl_easy_strerror)       \
    X(curl_easy_cleanup)        \
    X(curl_multi_init)          \
    X(curl_multi_setopt)        \
    X(curl_multi_add_handle)    \
    X(curl_multi_remove_handle) \
    X(curl_multi_perform)       \
    X(curl_multi_poll)          \
    X(curl_multi_info_read)     \
    X(curl_url)                 \
    X(curl_url_set)             \
    X(curl_url_get)             \
    X(curl_url_cleanup)         \
    X(curl_free)

/* The header wraps these in macros that check their arguments' types. */
#undef curl_easy_setopt
#undef curl_easy_getinfo
#undef curl_multi_setopt

static struct {
    CURL_FUNCTIONS(LIBRARY_POINTER)
} curl;

static CURLM *connections;
static pid_t owner; /* a child must not speak on its parent's connections */

struct Exchange {
    Context *context;
    Arena *arena;
    HttpCall *call;
    CURL *handle;
    CURLU *url;
    Str host;
    Buffer text;
    u64 sent;
    bool has_head;
    bool has_ended;
    bool has_refused_address;
    CURLcode result;
    Error own_error; /* from a callback */
    u64 timeout_ns;
    u64 moved_ns;
    char message[CURL_ERROR_SIZE];
};

static void load_curl(void)
{
    static const char *const names[] = { CURL_FUNCTIONS(LIBRARY_NAME) NULL };
    /* The first shares the TLS library that Stoa has already. */
    static const char *const files[] = { "libcurl-gnutls.so.4", "libcurl.so.4", NULL };
    if (library_load("HTTP or S3", files, names, &curl))
        curl.curl_global_init(CURL_GLOBAL_DEFAULT);
    if (connections && owner == getpid())
        return;
    connections = curl.curl_multi_init();
    owner = getpid();
    if (!connections)
        fail(MEMORY_LIMIT_EXCEEDED, "Cannot start libcurl");
    curl.curl_multi_setopt(connections, CURLMOPT_MAXCONNECTS, 16L);
}

static Str header_of(const Exchange *exchange, const char *name)
{
    struct curl_header *header;
    if (curl.curl_easy_header(exchange->handle, name, 0, CURLH_HEADER, -1, &header) != CURLHE_OK)
        return STR("");
    return str_copy(exchange->arena, str_of(header->value));
}

static void read_head(Exchange *exchange)
{
    HttpCall *call = exchange->call;
    HttpReply *reply = &call->reply;
    if (exchange->has_head)
        return;
    exchange->has_head = true;
    curl.curl_easy_getinfo(exchange->handle, CURLINFO_RESPONSE_CODE, &reply->status);
    reply->etag = header_of(exchange, "ETag");
    reply->modified = header_of(exchange, "Last-Modified");
    reply->range = header_of(exchange, "Content-Range");
    reply->region = header_of(exchange, "x-amz-bucket-region");
    reply->upload_mark = header_of(exchange, UPLOAD_MARK_HEADER);
    curl_off_t length = -1;
    curl.curl_easy_getinfo(exchange->handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    reply->length = length;
    reply->offers_ranges = str_is(header_of(exchange, "Accept-Ranges"), "bytes");
    bool has_end = length >= 0 || strcasestr(header_of(exchange, "Transfer-Encoding").data, "chunked");
    if (call->take && reply->status == 200 && !has_end &&
        !exchange->context->settings->http_allow_replies_without_length)
        fail(CANNOT_READ_ALL_DATA, "the reply has no length, so its end cannot be told from a cut connection. To "
                                   "take it all the same, set http_allow_replies_without_length = 1");
}

typedef struct {
    Exchange *exchange;
    char *bytes;
    size_t size;
} Passage;

static void take_bytes(void *data)
{
    const Passage *passage = data;
    Exchange *exchange = passage->exchange;
    HttpCall *call = exchange->call;
    read_head(exchange);
    if (call->take && http_succeeded(&call->reply))
        call->take(call, (Str){ passage->bytes, passage->size });
    else if (exchange->text.size + passage->size > LONGEST_TEXT)
        fail(TOO_MANY_BYTES, "the reply is over %zu MiB", LONGEST_TEXT / MIB);
    else
        buffer_add(&exchange->text, passage->bytes, passage->size);
    call->reply.received += passage->size;
}

static size_t on_bytes(char *bytes, size_t one, size_t size, void *data)
{
    Exchange *exchange = data;
    bool is_taken = guard(take_bytes, &(Passage){ exchange, bytes, size }, &exchange->own_error);
    exchange->moved_ns = clock_now_ns();
    return is_taken ? size : !size;
}

static void give_bytes(void *data)
{
    const Passage *passage = data;
    const HttpBody *body = &passage->exchange->call->body;
    body->read(body->data, passage->bytes, passage->size, body->start + passage->exchange->sent);
}

static size_t on_room(char *into, size_t one, size_t room, void *data)
{
    Exchange *exchange = data;
    size_t size = MIN(room, exchange->call->body.size - exchange->sent);
    if (size && !guard(give_bytes, &(Passage){ exchange, into, size }, &exchange->own_error))
        return CURL_READFUNC_ABORT;
    exchange->sent += size;
    exchange->moved_ns = clock_now_ns();
    return size;
}

static int on_rewind(void *data, curl_off_t offset, int origin)
{
    ((Exchange *)data)->sent = offset;
    return CURL_SEEKFUNC_OK;
}

static curl_socket_t on_address(void *data, curlsocktype purpose, struct curl_sockaddr *address)
{
    if (reach_allows_address(&address->addr))
        return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
    ((Exchange *)data)->has_refused_address = true;
    return CURL_SOCKET_BAD;
}

static void release(void *resource)
{
    Exchange *exchange = resource;
    if (exchange->handle) {
        curl.curl_multi_remove_handle(connections, exchange->handle);
        curl.curl_easy_cleanup(exchange->handle);
    }
    curl.curl_url_cleanup(exchange->url);
}

static Str url_part(const Exchange *exchange, CURLUPart part)
{
    char *text = NULL;
    if (curl.curl_url_get(exchange->url, part, &text, CURLU_DEFAULT_PORT) != CURLUE_OK)
        return STR("");
    arena_defer(exchange->arena, curl.curl_free, text);
    return str_of(text);
}

/* The parser that judges the host is the one that connects to it. */
static void take_url(Exchange *exchange, Str url)
{
    bool is_parsed = !memchr(url.data, 0, url.size) &&
                     curl.curl_url_set(exchange->url, CURLUPART_URL, str_copy(exchange->arena, url).data,
                                       exchange->call->site->is_s3 ? CURLU_PATH_AS_IS : 0) == CURLUE_OK;
    Str scheme = is_parsed ? url_part(exchange, CURLUPART_SCHEME) : STR("");
    if (!str_is(scheme, "http") && !str_is(scheme, "https"))
        fail(BAD_ARGUMENTS, "A URL is like http://host/path or https://host/path, with %%20 for a space");
    exchange->host = url_part(exchange, CURLUPART_HOST);
    reach_check_host(exchange->host, strtoul(url_part(exchange, CURLUPART_PORT).data, NULL, 10));
}

#define SET(option, value) curl.curl_easy_setopt(exchange->handle, option, value)

static void set_headers(Exchange *exchange, HttpHeaders headers)
{
    Arena *arena = exchange->arena;
    /* Without this, libcurl waits for leave to send a large body. */
    struct curl_slist *first = ARENA_NEW(arena, struct curl_slist, (char *)"Expect:");
    struct curl_slist *last = first;
    FOR_EACH (header, headers) {
        Str line = str_format(arena, "%.*s%s%.*s", STR_ARG(header->name), header->value.size ? ": " : ";",
                              STR_ARG(header->value));
        last = last->next = ARENA_NEW(arena, struct curl_slist, (char *)line.data);
    }
    SET(CURLOPT_HTTPHEADER, first);
}

static void set_method(Exchange *exchange)
{
    const HttpCall *call = exchange->call;
    SET(CURLOPT_CUSTOMREQUEST, call->method);
    SET(CURLOPT_NOBODY, (long)(strcmp(call->method, "HEAD") == 0));
    if (strcmp(call->method, "PUT") != 0 && strcmp(call->method, "POST") != 0)
        return;
    SET(CURLOPT_UPLOAD, 1L);
    SET(CURLOPT_UPLOAD_BUFFERSIZE, (long)BUFFER_BYTES);
    SET(CURLOPT_INFILESIZE_LARGE, (curl_off_t)call->body.size);
    SET(CURLOPT_READFUNCTION, on_room);
    SET(CURLOPT_READDATA, exchange);
    SET(CURLOPT_SEEKFUNCTION, on_rewind);
    SET(CURLOPT_SEEKDATA, exchange);
    /* libcurl sends a request again by itself if a connection that it has used before gives no reply. */
    SET(CURLOPT_FRESH_CONNECT, (long)call->is_once_only);
}

/* A timeout of 0 is a day. */
static f64 bounded(f64 seconds)
{
    return seconds > 0 ? MIN(seconds, LONGEST_TIMEOUT_SECONDS) : LONGEST_TIMEOUT_SECONDS;
}

static void set_connection(Exchange *exchange)
{
    const Settings *settings = exchange->context->settings;
    bool is_s3 = exchange->call->site->is_s3;
    f64 seconds = is_s3 ? (f64)settings->s3_request_timeout_ms / 1000 : settings->http_receive_timeout;
    exchange->timeout_ns = (u64)(bounded(seconds) * NS_PER_SECOND);
    SET(CURLOPT_CONNECTTIMEOUT_MS, (long)(bounded(settings->http_connection_timeout) * 1000) + 1);
    SET(CURLOPT_CURLU, exchange->url);
    SET(CURLOPT_PATH_AS_IS, (long)is_s3);
    SET(CURLOPT_PROXY, ""); /* whatever the environment says */
    SET(CURLOPT_NOSIGNAL, 1L);
    SET(CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(CURLOPT_USERAGENT, "Stoa");
    SET(CURLOPT_BUFFERSIZE, (long)BUFFER_BYTES);
    SET(CURLOPT_OPENSOCKETFUNCTION, on_address);
    SET(CURLOPT_OPENSOCKETDATA, exchange);
    if (reach_rules()->ca_file) {
        SET(CURLOPT_CAINFO, reach_rules()->ca_file);
        SET(CURLOPT_CAPATH, NULL);
    }
}

Exchange *exchange_start(Context *context, Arena *arena, HttpCall *call, Str url, HttpHeaders headers)
{
    load_curl();
    call->reply = (HttpReply){ 0 };
    Exchange *exchange = ARENA_NEW(arena, Exchange, context, arena, call, .text = { arena });
    exchange->handle = curl.curl_easy_init();
    exchange->url = curl.curl_url();
    arena_defer(arena, release, exchange);
    if (!exchange->handle || !exchange->url)
        fail(MEMORY_LIMIT_EXCEEDED, "Cannot start a request");
    take_url(exchange, url);
    set_connection(exchange);
    set_method(exchange);
    set_headers(exchange, headers);
    SET(CURLOPT_WRITEFUNCTION, on_bytes);
    SET(CURLOPT_WRITEDATA, exchange);
    SET(CURLOPT_ERRORBUFFER, exchange->message);
    SET(CURLOPT_PRIVATE, exchange);
    exchange->moved_ns = clock_now_ns();
    if (curl.curl_multi_add_handle(connections, exchange->handle) != CURLM_OK)
        fail(MEMORY_LIMIT_EXCEEDED, "Cannot start a request");
    return exchange;
}

void exchanges_advance(void)
{
    int count;
    pulse_rest();
    curl.curl_multi_poll(connections, NULL, 0, TICK_MS, NULL);
    pulse_resume();
    curl.curl_multi_perform(connections, &count);
    for (const CURLMsg *ending; (ending = curl.curl_multi_info_read(connections, &count));) {
        Exchange *exchange;
        curl.curl_easy_getinfo(ending->easy_handle, CURLINFO_PRIVATE, &exchange);
        exchange->has_ended = true;
        exchange->result = ending->data.result;
    }
}

static void finish_reply(void *data)
{
    Exchange *exchange = data;
    HttpReply *reply = &exchange->call->reply;
    read_head(exchange);
    reply->text = buffer_finish(&exchange->text);
    const char *location = NULL;
    curl.curl_easy_getinfo(exchange->handle, CURLINFO_REDIRECT_URL, &location);
    reply->location = str_copy(exchange->arena, str_of(location ? location : ""));
}

static const struct {
    CURLcode result;
    ErrorCode code;
    ExchangeState state;
} failures[] = {
    { CURLE_COULDNT_RESOLVE_HOST, DNS_ERROR, EXCHANGE_FAILED },
    { CURLE_PEER_FAILED_VERIFICATION, NETWORK_ERROR, EXCHANGE_FAILED },
    { CURLE_SSL_CACERT_BADFILE, NETWORK_ERROR, EXCHANGE_FAILED },
    { CURLE_UNSUPPORTED_PROTOCOL, NETWORK_ERROR, EXCHANGE_FAILED },
    { CURLE_OPERATION_TIMEDOUT, SOCKET_TIMEOUT, EXCHANGE_BROKEN },
    { CURLE_PARTIAL_FILE, CANNOT_READ_ALL_DATA, EXCHANGE_BROKEN },
};

static ExchangeState judge_failure(const Exchange *exchange, Error *error)
{
    if (exchange->has_refused_address && exchange->result == CURLE_COULDNT_CONNECT)
        reach_fail_address(exchange->host);
    size_t i = 0;
    while (i < COUNT_OF(failures) && failures[i].result != exchange->result)
        i++;
    ErrorCode code = i < COUNT_OF(failures) ? failures[i].code : NETWORK_ERROR;
    error_set(error, exchange->call->site->is_s3 ? S3_ERROR : code, "%s",
              exchange->message[0] ? exchange->message : curl.curl_easy_strerror(exchange->result));
    return i < COUNT_OF(failures) ? failures[i].state : EXCHANGE_BROKEN;
}

ExchangeState exchange_state(Exchange *exchange, Error *error)
{
    if (exchange->own_error.code) {
        *error = exchange->own_error;
        return EXCHANGE_FAILED;
    }
    if (!exchange->has_ended && clock_now_ns() - exchange->moved_ns <= exchange->timeout_ns)
        return EXCHANGE_RUNNING;
    if (!exchange->has_ended) {
        exchange->result = CURLE_OPERATION_TIMEDOUT;
        snprintf(exchange->message, sizeof exchange->message, "nothing came for %g seconds",
                 (f64)exchange->timeout_ns / NS_PER_SECOND);
    }
    if (exchange->result != CURLE_OK)
        return judge_failure(exchange, error);
    return guard(finish_reply, exchange, error) ? EXCHANGE_ANSWERED : EXCHANGE_FAILED;
}

#else

Exchange *exchange_start(Context *context, Arena *arena, HttpCall *call, Str url, HttpHeaders headers)
{
    fail(SUPPORT_IS_DISABLED, "This Stoa was built without libcurl, so it cannot use HTTP or S3");
}

void exchanges_advance(void)
{
}

ExchangeState exchange_state(Exchange *exchange, Error *error)
{
    return EXCHANGE_FAILED;
}

#endif
