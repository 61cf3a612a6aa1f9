/* The HTTP endpoint: ties each exchange on a libmicrohttpd connection to a request. A connection is suspended whenever
 * it has to wait for its request, which is what slows down a client that uploads faster than the query reads. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <unistd.h>

#include "actors/gateway/gateway.h"
#include "actors/gateway/http_options.h"
#include "actors/gateway/http_response.h"
#include "runtime/base/memory.h"
#include "runtime/io/io.h"

/* This bounds a URL with its headers. The library clears all of it for every request, so more would slow each one. */
#define CONNECTION_MEMORY (288 * KIB)
/* Many clients fail rather than reconnect when a kept connection has closed, and an idle one costs little. */
#define KEEP_ALIVE_SECONDS 3600
/* A request whose client neither sends nor reads holds a query's place. */
#define STALLED_SECONDS 30
#define SPARE_DESCRIPTORS 128
#define HANG_UP_CHECK_NS (50 * NS_PER_MS)
/* Output is held back up to this size, so that an early error still gets its status. */
#define HELD_BACK REQUEST_LONGEST_WAIT
#define STREAM_BLOCK (64 * KIB)

typedef struct Exchange {
    LIST_ENTRY(Exchange) link;
    struct MHD_Connection *connection;
    Request *request;
    ExceptionTag tag;
    bool needs_separator; /* between the URL's part of the statement and the body's */
    bool is_uploaded;
    bool is_suspended;
    bool is_streaming;
    bool waits_for_end;
    /* Output that may not go out yet and does not fit in the request's ring. */
    IoFile spool;
    u64 spooled;
    Error spool_error;
    Str last_chunk; /* what is left to send of an error in mid-stream */
} Exchange;

static struct MHD_Daemon *library;
static const char *spool_folder;
static LIST_HEAD(, Exchange) exchanges;
static bool has_work;
static u64 next_hang_up_check_ns;
static u64 library_wakes_ns = GATEWAY_NO_TIMEOUT;

static void suspend(Exchange *exchange)
{
    exchange->is_suspended = true;
    MHD_suspend_connection(exchange->connection);
}

static void resume(Exchange *exchange)
{
    if (!exchange->is_suspended)
        return;
    exchange->is_suspended = false;
    MHD_resume_connection(exchange->connection);
    has_work = true;
}

static void write_spool(void *argument)
{
    Exchange *exchange = argument;
    if (!exchange->spool.path) {
        int file = open(spool_folder, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (file < 0)
            fail_errno(CANNOT_OPEN_FILE, "Cannot create a file in %s to hold the result", spool_folder);
        arena_defer_close(request_arena(exchange->request), file);
        exchange->spool = (IoFile){ file, "the file that holds the result" };
    }
    do {
        Str bytes = request_peek(exchange->request);
        io_write(exchange->spool, bytes.data, bytes.size, exchange->spooled);
        exchange->spooled += bytes.size;
        request_consume(exchange->request, bytes.size);
    } while (!request_has_ended(exchange->request) && request_await_output(exchange->request, HELD_BACK));
}

static void spool_output(Exchange *exchange)
{
    exchange->waits_for_end = true;
    if (!exchange->spool_error.code && !guard(write_spool, exchange, &exchange->spool_error))
        request_fail(exchange->request, &exchange->spool_error);
}

/* Whether the response can start, or go on. The library cannot answer during an upload, so until then, as with
 * wait_end_of_query, output is set aside. */
static bool can_respond(Exchange *exchange)
{
    Request *request = exchange->request;
    if (request_has_ended(request))
        return true;
    if (!request_await_output(request, exchange->is_streaming ? 1 : HELD_BACK))
        return false;
    if (exchange->is_uploaded && !exchange->waits_for_end)
        return true;
    spool_output(exchange);
    return false;
}

static void request_changed(void *owner)
{
    Exchange *exchange = owner;
    if (can_respond(exchange) || !exchange->is_uploaded)
        resume(exchange);
}

static bool take_back_output(void *owner)
{
    Exchange *exchange = owner;
    exchange->spooled = 0;
    return !exchange->is_streaming;
}

static size_t copy_out(char *buffer, size_t capacity, Str bytes)
{
    size_t size = MIN(capacity, bytes.size);
    memcpy(buffer, bytes.data, size);
    return size;
}

static ssize_t read_stream(void *owner, uint64_t position, char *buffer, size_t capacity)
{
    Exchange *exchange = owner;
    Request *request = exchange->request;
    if (!can_respond(exchange)) {
        suspend(exchange);
        return 0;
    }
    size_t size = copy_out(buffer, capacity, request_peek(request));
    request_consume(request, size);
    if (size)
        return (ssize_t)size;
    const Error *error = &request_status(request)->error;
    if (!error->code)
        return MHD_CONTENT_READER_END_OF_STREAM;
    Str *chunk = &exchange->last_chunk;
    if (!chunk->data)
        *chunk = http_exception_chunk(request_arena(request), &exchange->tag, error);
    size = copy_out(buffer, capacity, *chunk);
    *chunk = str_slice(*chunk, size, chunk->size - size);
    return size ? (ssize_t)size : MHD_CONTENT_READER_END_WITH_ERROR;
}

static struct MHD_Response *make_body(Exchange *exchange)
{
    if (exchange->spooled)
        return MHD_create_response_from_fd64(exchange->spooled, fcntl(exchange->spool.descriptor, F_DUPFD_CLOEXEC, 0));
    if (request_has_ended(exchange->request)) {
        Str output = request_peek(exchange->request);
        return MHD_create_response_from_buffer(output.size, (void *)output.data, MHD_RESPMEM_PERSISTENT);
    }
    exchange->is_streaming = true;
    return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK, read_stream, exchange, NULL);
}

static enum MHD_Result respond(Exchange *exchange)
{
    const Error *error = &request_status(exchange->request)->error;
    if (!error->code && exchange->spooled)
        spool_output(exchange);
    if (!error->code)
        error = &exchange->spool_error;
    if (error->code)
        return http_send_error(exchange->connection, exchange->request, &exchange->tag, error);
    return http_send_result(exchange->connection, exchange->request, &exchange->tag, make_body(exchange));
}

static Exchange *begin_exchange(struct MHD_Connection *connection, const char *method)
{
    static const RequestEvents events = { request_changed, take_back_output };
    Exchange *exchange = memory_take(sizeof *exchange);
    *exchange = (Exchange){
        .connection = connection,
        .request = request_create(&events, exchange),
        .tag = http_exception_tag(),
        .needs_separator = http_has_query_parameter(connection),
    };
    if (LIST_EMPTY(&exchanges))
        next_hang_up_check_ns = clock_now_ns() + HANG_UP_CHECK_NS;
    LIST_INSERT_HEAD(&exchanges, exchange, link);
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, (unsigned)STALLED_SECONDS);
    HttpOptions options = { connection, exchange->request, method };
    Error error;
    if (!guard(http_describe_request, &options, &error))
        request_fail(exchange->request, &error);
    exchange->waits_for_end = options.waits_for_end;
    return exchange;
}

static void end_exchange(void *unused, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason)
{
    Exchange *exchange = *state;
    *state = NULL;
    if (!exchange || exchange == (void *)connection)
        return;
    if (reason == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, (unsigned)KEEP_ALIVE_SECONDS);
    LIST_REMOVE(exchange, link);
    request_close(exchange->request);
    memory_give_back(exchange, sizeof *exchange);
}

static void take_upload(Exchange *exchange, const char *bytes, size_t *size)
{
    if (exchange->needs_separator)
        request_write(exchange->request, STR("\n"));
    exchange->needs_separator = false;
    *size -= request_write(exchange->request, (Str){ bytes, *size });
    if (*size)
        suspend(exchange);
}

static bool is_query(struct MHD_Connection *connection, const char *path, const char *method)
{
    bool only_looks = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    bool has_parameters = MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, NULL, NULL) > 0;
    return strcmp(path, "/") == 0 && (!only_looks || has_parameters);
}

static enum MHD_Result serve_page(struct MHD_Connection *connection, const char *path)
{
    if (strcmp(path, "/") == 0 || strcmp(path, "/ping") == 0 || strcmp(path, "/replicas_status") == 0)
        return http_send_text(connection, MHD_HTTP_OK, "Ok.\n");
    return http_send_text(connection, MHD_HTTP_NOT_FOUND, "There is no such page. Send queries to /, or try /ping.\n");
}

/* Called once for the headers, then for each piece of the body, then with no body until a response is queued.
 * `*state` is the exchange, or the connection itself for a page that runs no query. */
static enum MHD_Result handle(void *unused, struct MHD_Connection *connection, const char *path, const char *method,
                              const char *version, const char *upload, size_t *upload_size, void **state)
{
    if (!*state) {
        *state = is_query(connection, path, method) ? (void *)begin_exchange(connection, method) : connection;
        return MHD_YES;
    }
    if (*state == connection) {
        bool is_uploading = *upload_size > 0;
        *upload_size = 0;
        return is_uploading ? MHD_YES : serve_page(connection, path);
    }
    Exchange *exchange = *state;
    if (*upload_size) {
        take_upload(exchange, upload, upload_size);
        return MHD_YES;
    }
    if (!exchange->is_uploaded)
        request_end_input(exchange->request);
    exchange->is_uploaded = true;
    if (can_respond(exchange))
        return respond(exchange);
    suspend(exchange);
    return MHD_YES;
}

/* The library misses a hang-up while a connection is suspended, and one that arrives together with data. */
static void check_for_hang_up(Exchange *exchange)
{
    int socket = MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    struct pollfd watched = { socket, POLLRDHUP };
    if (poll(&watched, 1, 0) <= 0)
        return;
    int unread = 0;
    if (exchange->is_suspended)
        request_fail(exchange->request, &(Error){ QUERY_WAS_CANCELLED, "The client has hung up" });
    else if (!exchange->is_uploaded && ioctl(socket, FIONREAD, &unread) == 0 && !unread)
        shutdown(socket, SHUT_RDWR);
    if (request_has_ended(exchange->request))
        resume(exchange);
}

static void note_work(void *unused)
{
    has_work = true;
}

static void accept_all(void *listener)
{
    for (;;) {
        struct sockaddr_storage peer;
        socklen_t size = sizeof peer;
        int socket = accept4(*(int *)listener, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket >= 0)
            MHD_add_connection(library, socket, (struct sockaddr *)&peer, size);
        else if (errno != ECONNABORTED)
            break;
    }
    has_work = true;
}

static void start(Actor *self)
{
    http_response_setup();
    spool_folder = self->host->data_folder;
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    unsigned most_connections = MAX(MIN(files.rlim_cur, INT32_MAX), 2 * SPARE_DESCRIPTORS) - SPARE_DESCRIPTORS;
    struct MHD_OptionItem options[] = {
        { MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY }, { MHD_OPTION_CONNECTION_LIMIT, most_connections },
        { MHD_OPTION_CONNECTION_TIMEOUT, KEEP_ALIVE_SECONDS },     { MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1 },
        { MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)end_exchange },   { MHD_OPTION_END },
    };
    library = MHD_start_daemon(MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
                               handle, NULL, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (!library)
        fail_errno(NETWORK_ERROR, "Cannot start the HTTP server");
    static const Watcher library_watcher = { note_work };
    gateway_watch(MHD_get_daemon_info(library, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, EPOLLIN, &library_watcher);
    FOR_EACH (listener, server_listeners) {
        if (listener->protocol == PROTOCOL_HTTP && !listener->is_secure)
            gateway_watch(listener->socket, EPOLLIN | EPOLLET,
                          ARENA_NEW(self->arena, Watcher, accept_all, &listener->socket));
    }
}

static u64 advance(void)
{
    u64 now = clock_now_ns();
    if (now >= next_hang_up_check_ns) {
        Exchange *exchange;
        LIST_FOREACH (exchange, &exchanges, link)
            check_for_hang_up(exchange);
        next_hang_up_check_ns = now + HANG_UP_CHECK_NS;
    }
    if (has_work || now >= library_wakes_ns) {
        has_work = false;
        MHD_run(library);
        MHD_UNSIGNED_LONG_LONG timeout_ms;
        library_wakes_ns = MHD_get_timeout(library, &timeout_ms) ? now + timeout_ms * NS_PER_MS : GATEWAY_NO_TIMEOUT;
    }
    u64 wake_ns = LIST_EMPTY(&exchanges) ? library_wakes_ns : MIN(library_wakes_ns, next_hang_up_check_ns);
    return wake_ns == GATEWAY_NO_TIMEOUT ? wake_ns : wake_ns - MIN(wake_ns, now);
}

static bool is_busy(void)
{
    return !LIST_EMPTY(&exchanges);
}

const Endpoint http_endpoint = { start, advance, is_busy };
