/* A response starts only once the request is read whole, since few clients listen while they upload. */
#include "actors/gateway/http_exchange.h"

#include "actors/gateway/console/console.h"
#include "actors/gateway/gateway.h"
#include "actors/gateway/http_login.h"
#include "actors/gateway/http_options.h"
#include "actors/gateway/http_response.h"
#include "runtime/base/take.h"
#include "sql/formats/compression.h"
#include "sql/formats/value/bytes.h"

/* For all of the URL and headers. */
#define HEAD_TIMEOUT_NS (30 * NS_PER_SECOND)
/* A longer head has to wait for a time when the gateway has memory to spare. */
#define USUAL_HEAD (32 * KIB)
/* Output is held back up to this size, so that an early error still gets its status. */
#define HELD_BACK REQUEST_LONGEST_WAIT
/* So little of the body is copied, to go in one write with what precedes it. */
#define COPIED_BODY (16 * KIB)
#define LEAST_PROGRESS_INTERVAL_NS (10 * NS_PER_MS)
#define LONGEST_TIMEOUT_SECONDS 1e6

typedef enum { READING_HEAD, LOGGING_IN, READING_BODY, AWAITING_RESULT, SENDING_BODY, ENDING } Phase;

struct Exchange {
    Arena *arena;
    const struct sockaddr *peer;
    SessionHold *hold;
    void (*changed)(void *owner);
    void *owner;
    Phase phase;
    u64 moved_ns; /* when it last had no need to wait for the client */
    HttpMessage message;
    Str upload; /* what the request has not yet taken */

    const ConsolePage *page;
    Request *request; /* NULL if it runs no query */
    bool is_logged_in;
    ExceptionTag tag;
    u64 next_progress_ns;

    Buffer out; /* goes before any more of the body */
    size_t out_sent;
    bool has_status;
    bool is_streaming;
    bool closes;
    Str fixed_body;      /* if it is not the request's output */
    size_t body_to_send; /* of the whole, or of the chunk that has been announced */
};

Exchange *exchange_create(const struct sockaddr *peer, SessionHold *hold, void changed(void *owner), void *owner)
{
    Arena *arena = arena_create();
    Exchange *exchange =
        ARENA_NEW(arena, Exchange, arena, peer, hold, changed, owner, READING_HEAD, clock_now_ns(), .out = { arena });
    http_message_start(&exchange->message, arena);
    return exchange;
}

void exchange_destroy(Exchange *exchange)
{
    if (exchange->request)
        request_close(exchange->request);
    arena_destroy(exchange->arena);
}

static const Settings *settings_of(Exchange *exchange)
{
    return exchange->request ? request_settings(exchange->request) : &default_settings;
}

static bool is_chunked(const Exchange *exchange)
{
    return exchange->is_streaming && !exchange->message.is_version_1_0;
}

static void add_status(Exchange *exchange, enum http_status status)
{
    if (!exchange->has_status)
        http_add_status(&exchange->out, status);
    exchange->has_status = true;
}

/* `size` is that of the body, unless it streams. */
static void end_headers(Exchange *exchange, const char *content_type, size_t size)
{
    const HttpMessage *message = &exchange->message;
    Buffer *out = &exchange->out;
    exchange->closes |=
        !message->keeps_alive || message->stage != HTTP_COMPLETE || (exchange->is_streaming && !is_chunked(exchange));
    http_add_header(out, "Content-Type", content_type);
    http_add_header(out, "Connection", exchange->closes ? "Close" : "Keep-Alive");
    if (is_chunked(exchange))
        http_add_header(out, "Transfer-Encoding", "chunked");
    if (!exchange->is_streaming)
        buffer_printf(out, "Content-Length: %zu\r\n", size);
    buffer_add_text(out, "\r\n");
    exchange->body_to_send = exchange->is_streaming ? 0 : size;
    exchange->phase = message->method == HTTP_HEAD ? ENDING : SENDING_BODY;
}

static void answer_with(Exchange *exchange, const char *content_type, Str body)
{
    exchange->fixed_body = body;
    end_headers(exchange, content_type, body.size);
}

static void refuse(Exchange *exchange, enum http_status status, const char *complaint)
{
    add_status(exchange, status);
    answer_with(exchange, HTTP_PLAIN_TEXT, str_format(exchange->arena, "%s.\n", complaint));
}

/* Any page may ask, since a page of another origin gets nowhere without a password that it sends itself. */
static void answer_preflight(Exchange *exchange)
{
    add_status(exchange, HTTP_STATUS_OK);
    buffer_add_text(&exchange->out, "Allow: GET, HEAD, POST, OPTIONS\r\n"
                                    "Access-Control-Allow-Origin: *\r\n"
                                    "Access-Control-Allow-Methods: GET, POST\r\n"
                                    "Access-Control-Allow-Headers: *\r\n"
                                    "Access-Control-Max-Age: 86400\r\n");
    answer_with(exchange, "", STR(""));
}

static void answer_without_query(Exchange *exchange)
{
    const ConsolePage *page = exchange->page;
    if (exchange->message.method == HTTP_OPTIONS) {
        answer_preflight(exchange);
    } else if (page) {
        add_status(exchange, HTTP_STATUS_OK);
        for (u32 i = 0; console_headers[i].name; i++)
            http_add_header(&exchange->out, console_headers[i].name, console_headers[i].value);
        answer_with(exchange, page->content_type, str_of(page->body));
    } else if (str_is_one_of(exchange->message.path, "/ /ping /replicas_status")) {
        add_status(exchange, HTTP_STATUS_OK);
        answer_with(exchange, HTTP_PLAIN_TEXT, STR("Ok.\n"));
    } else {
        refuse(exchange, HTTP_STATUS_NOT_FOUND, "There is no such page. Send queries to /, or try /play or /ping");
    }
}

static void answer_query(Exchange *exchange)
{
    Request *request = exchange->request;
    const HttpMessage *message = &exchange->message;
    const RequestStatus *status = request_status(request);
    Buffer *out = &exchange->out;
    add_status(exchange, status->error.code ? http_status_of(status->error.code) : HTTP_STATUS_OK);
    http_add_query_headers(out, status, &exchange->tag);
    if (exchange->is_logged_in && http_header(message, "Origin").data)
        buffer_add_text(out, "Access-Control-Allow-Origin: *\r\nAccess-Control-Expose-Headers: *\r\n");
    /* A page that sends its own login does not want the browser to ask for another. */
    if (status->error.code == REQUIRED_PASSWORD && !http_header(message, "X-ClickHouse-User").data)
        http_add_header(out, "WWW-Authenticate", "Basic realm=\"Stoa\"");
    if (status->error.code) {
        Compression compression = http_answer_compression(message, request_settings(request));
        http_add_encoding(out, compression);
        answer_with(exchange, HTTP_PLAIN_TEXT,
                    compression_pack(exchange->arena, compression, error_for_client(exchange->arena, &status->error)));
        return;
    }
    size_t size = request_peek(request).size;
    if (size)
        http_add_encoding(out, request_envelope(request)->answer);
    exchange->is_streaming = !status->has_ended;
    request_forbid_retry(request);
    const char *content_type = status->content_type[0] ? status->content_type : HTTP_PLAIN_TEXT;
    end_headers(exchange, exchange->page ? exchange->page->content_type : content_type, size);
}

static void pass_on_change(void *argument)
{
    Exchange *exchange = argument;
    exchange->changed(exchange->owner);
}

static void route(Exchange *exchange)
{
    static const RequestEvents events = { pass_on_change };
    const HttpMessage *message = &exchange->message;
    bool only_looks = message->method == HTTP_GET || message->method == HTTP_HEAD;
    exchange->page = only_looks ? console_find_page(message->path) : NULL;
    bool is_query = exchange->page ? exchange->page->statement != NULL
                                   : str_is_one_of(message->path, "/ /query") && message->method != HTTP_OPTIONS &&
                                         (!only_looks || message->arguments.count);
    if (is_query) {
        exchange->request = request_create(&events, exchange);
        request_set_client(exchange->request, INTERFACE_HTTP, exchange->peer, http_header(message, "User-Agent"));
        exchange->tag = http_exception_tag();
    }
    exchange->phase = LOGGING_IN;
}

static void describe(void *argument)
{
    Exchange *exchange = argument;
    const HttpMessage *message = &exchange->message;
    http_name_request(exchange->request, message);
    Credentials credentials = http_credentials(exchange->arena, message, exchange->peer);
    exchange->is_logged_in = request_log_in(exchange->request, &credentials);
    if (exchange->is_logged_in)
        http_describe_request(exchange->request, message,
                              exchange->page ? str_of(exchange->page->statement) : http_argument(message, "query"),
                              exchange->peer, exchange->hold);
    if (exchange->page)
        request_settings(exchange->request)->log_queries = false;
}

/* This and the next steps return whether they have changed anything. */
static bool log_in(Exchange *exchange)
{
    Request *request = exchange->request;
    Error error;
    if (request && !request_has_ended(request) && !guard(describe, exchange, &error))
        request_fail(request, &error);
    bool is_refused = request && request_has_ended(request);
    if (request && !is_refused && !exchange->is_logged_in)
        return false;
    exchange->phase = READING_BODY;
    if (!exchange->message.has_body || !str_is_one_of(http_header(&exchange->message, "Expect"), "100-continue"))
        return true;
    if (is_refused)
        answer_query(exchange);
    else if (!exchange->message.is_version_1_0)
        buffer_add_text(&exchange->out, "HTTP/1.1 100 Continue\r\n\r\n");
    return true;
}

static bool read_message(Exchange *exchange, Str *input)
{
    HttpMessage *message = &exchange->message;
    if (!input->size)
        return false;
    exchange->upload = http_message_read(message, input);
    if (message->stage == HTTP_MALFORMED) {
        if (exchange->request)
            request_close(exchange->request);
        exchange->request = NULL;
        refuse(exchange, message->status, message->complaint);
    } else if (message->stage == HTTP_IN_HEAD && message->head.size > USUAL_HEAD && gateway_is_short_of_memory()) {
        refuse(exchange, HTTP_STATUS_SERVICE_UNAVAILABLE, "The server is too busy for so long a URL or header");
    } else if (message->stage == HTTP_IN_BODY && exchange->phase == READING_HEAD) {
        route(exchange);
    }
    return true;
}

static u64 progress_interval_ns(Exchange *exchange)
{
    u64 interval_ms = MIN(settings_of(exchange)->http_headers_progress_interval_ms, UINT32_MAX);
    return MAX(interval_ms * NS_PER_MS, LEAST_PROGRESS_INTERVAL_NS);
}

static void end_upload(Exchange *exchange)
{
    if (!exchange->request) {
        answer_without_query(exchange);
        return;
    }
    request_end_input(exchange->request);
    exchange->phase = AWAITING_RESULT;
    exchange->next_progress_ns = settings_of(exchange)->send_progress_in_http_headers
                                     ? clock_now_ns() + progress_interval_ns(exchange)
                                     : GATEWAY_NO_TIMEOUT;
}

static bool read_body(Exchange *exchange, Str *input)
{
    Request *request = exchange->request;
    Str *upload = &exchange->upload;
    if (upload->size) {
        str_take(upload, request ? request_write(request, *upload) : upload->size);
        /* A query that answers as it reads must not wait for room while its client waits to be read. */
        if (upload->size && request_await_output(request, HELD_BACK))
            request_hold_output(request);
        return !upload->size;
    }
    if (exchange->message.stage != HTTP_COMPLETE)
        return read_message(exchange, input);
    end_upload(exchange);
    return true;
}

static bool await_result(Exchange *exchange)
{
    if (request_await_output(exchange->request, HELD_BACK)) {
        answer_query(exchange);
        return true;
    }
    u64 now = clock_now_ns();
    if (now < exchange->next_progress_ns)
        return false;
    exchange->next_progress_ns = now + progress_interval_ns(exchange);
    add_status(exchange, HTTP_STATUS_OK);
    http_add_counts(&exchange->out, "X-ClickHouse-Progress", request_status(exchange->request));
    return true;
}

static Str next_of_body(Exchange *exchange)
{
    Str bytes = exchange->fixed_body.data ? exchange->fixed_body : request_peek(exchange->request);
    return str_take(&bytes, exchange->body_to_send);
}

static void pass_body(Exchange *exchange, size_t size)
{
    if (exchange->fixed_body.data)
        str_take(&exchange->fixed_body, size);
    else
        request_consume(exchange->request, size);
    exchange->body_to_send -= size;
    if (!exchange->body_to_send && is_chunked(exchange))
        buffer_add_text(&exchange->out, "\r\n");
}

static void announce_chunk(Exchange *exchange, size_t size)
{
    if (is_chunked(exchange))
        buffer_printf(&exchange->out, "%zx\r\n%s", size, size ? "" : "\r\n");
    exchange->body_to_send = size;
}

/* After an error the last, empty chunk is left out, so that no client takes the result for whole. */
static bool continue_stream(Exchange *exchange)
{
    Request *request = exchange->request;
    if (!request_await_output(request, 1))
        return false;
    size_t size = request_peek(request).size;
    const Error *error = size ? NULL : &request_status(request)->error;
    if (error && error->code) {
        Str text = http_exception_chunk(exchange->arena, &exchange->tag, error);
        exchange->fixed_body = compression_postscript(exchange->arena, request_envelope(request)->answer, text);
        exchange->closes = true;
        size = exchange->fixed_body.size;
    }
    announce_chunk(exchange, size);
    if (!size)
        exchange->phase = ENDING;
    return true;
}

static bool prepare_body(Exchange *exchange)
{
    if (!exchange->body_to_send && exchange->is_streaming && !exchange->fixed_body.data)
        return continue_stream(exchange);
    if (!exchange->body_to_send) {
        exchange->phase = ENDING;
        return true;
    }
    Str bytes = next_of_body(exchange);
    if (!exchange->out.size || bytes.size > COPIED_BODY)
        return false;
    buffer_add_str(&exchange->out, bytes);
    pass_body(exchange, bytes.size);
    return true;
}

static bool work(Exchange *exchange, Str *input)
{
    switch (exchange->phase) {
    case READING_HEAD:
        return read_message(exchange, input);
    case LOGGING_IN:
        return log_in(exchange);
    case READING_BODY:
        return read_body(exchange, input);
    case AWAITING_RESULT:
        return !exchange->out.size && await_result(exchange);
    case SENDING_BODY:
        return exchange->out.size < COPIED_BODY && prepare_body(exchange);
    default:
        return false;
    }
}

static u64 deadline_after(const Exchange *exchange, f64 seconds)
{
    return exchange->moved_ns +
           (u64)((seconds ? MIN(seconds, LONGEST_TIMEOUT_SECONDS) : LONGEST_TIMEOUT_SECONDS) * NS_PER_SECOND);
}

ExchangeStep exchange_advance(Exchange *exchange, Str *input)
{
    bool has_moved = false;
    while (work(exchange, input))
        has_moved = true;
    if (has_moved && exchange->phase != READING_HEAD)
        exchange->moved_ns = clock_now_ns();
    Str output = { exchange->out.data, exchange->out.size };
    str_take(&output, exchange->out_sent);
    if (!output.size && exchange->phase == SENDING_BODY)
        output = next_of_body(exchange);
    if (output.size)
        return (ExchangeStep){ EXCHANGE_HAS_OUTPUT, output,
                               deadline_after(exchange, settings_of(exchange)->http_send_timeout) };
    if (exchange->phase == READING_HEAD)
        return (ExchangeStep){ EXCHANGE_NEEDS_INPUT, .due_ns = exchange->moved_ns + HEAD_TIMEOUT_NS };
    if (exchange->phase == READING_BODY && !exchange->upload.size)
        return (ExchangeStep){ EXCHANGE_NEEDS_INPUT,
                               .due_ns = deadline_after(exchange, settings_of(exchange)->http_receive_timeout) };
    if (exchange->phase == ENDING)
        return (ExchangeStep){ exchange->closes ? EXCHANGE_CLOSES : EXCHANGE_DONE };
    return (ExchangeStep){ EXCHANGE_WAITS, .due_ns = exchange->phase == AWAITING_RESULT ? exchange->next_progress_ns
                                                                                        : GATEWAY_NO_TIMEOUT };
}

bool exchange_borrows_input(const Exchange *exchange)
{
    return exchange->upload.size;
}

void exchange_sent(Exchange *exchange, size_t size)
{
    exchange->moved_ns = clock_now_ns();
    if (!exchange->out.size) {
        pass_body(exchange, size);
        return;
    }
    exchange->out_sent += size;
    if (exchange->out_sent == exchange->out.size)
        exchange->out_sent = exchange->out.size = 0;
}

void exchange_hang_up(Exchange *exchange)
{
    if (exchange->request)
        request_fail(exchange->request, &(Error){ QUERY_WAS_CANCELLED, "The client has hung up" });
}
