#include "actors/gateway/request.h"

#include <arpa/inet.h>

#include "actors/gateway/dispatch.h"
#include "actors/gateway/gateway.h"
#include "actors/gateway/login.h"
#include "storage/catalog/catalog.h"

/* What a request gathers while the gateway is short of memory. The rest waits in its socket. */
#define SHORT_HEAD (16 * KIB)

Request *request_create(const RequestEvents *events, void *owner)
{
    Arena *arena = arena_create();
    Request *request = ARENA_ZEROED(arena, Request, 1);
    request->arena = arena;
    request->events = events;
    request->owner = owner;
    request->head.arena = arena;
    request->backlog.arena = arena;
    request->awaited_output = REQUEST_LONGEST_WAIT;
    request->query.default_format = STR(DEFAULT_FORMAT);
    request->query.session = session_initial();
    request->query.settings = default_settings;
    return request;
}

void request_close(Request *request)
{
    dispatch_cancel(request, &(Error){ QUERY_WAS_CANCELLED, "The client has gone" });
    request->events = NULL;
    request->session = NULL;
    if (request->stage == REQUEST_ENDED)
        arena_destroy(request->arena);
}

Arena *request_arena(Request *request)
{
    return request->arena;
}

static Str copy_label(Request *request, Str text, const char *what)
{
    if (text.size > LONGEST_LABEL)
        fail(BAD_ARGUMENTS, "The %s is longer than %d bytes", what, LONGEST_LABEL);
    for (size_t i = 0; i < text.size; i++) {
        if ((u8)text.data[i] < ' ' || text.data[i] == 0x7f)
            fail(BAD_ARGUMENTS, "The %s holds a control character", what);
    }
    return str_copy(request->arena, text);
}

void request_use_session(Request *request, Session *session)
{
    login_enter_session(request, session);
    request->session = session;
    request->query.session = *session;
    request->query.settings = session->settings;
}

void request_join_session(Request *request, Str name, u64 timeout_ns, bool must_exist)
{
    name = copy_label(request, name, "session's id");
    request->named_session = sessions_join(request->query.user, name, timeout_ns, must_exist);
    request_use_session(request, sessions_state(request->named_session));
}

void request_hold_session(Request *request, SessionHold *hold)
{
    sessions_hold(hold, request->named_session);
}

void request_set_client(Request *request, Interface interface, const struct sockaddr *peer, Str name)
{
    char address[INET6_ADDRSTRLEN] = "";
    if (peer && peer->sa_family == AF_INET)
        inet_ntop(AF_INET, &((const struct sockaddr_in *)peer)->sin_addr, address, sizeof address);
    else if (peer && peer->sa_family == AF_INET6)
        inet_ntop(AF_INET6, &((const struct sockaddr_in6 *)peer)->sin6_addr, address, sizeof address);
    name.size = MIN(name.size, LONGEST_LABEL);
    request->client.interface = interface;
    request->client.address = str_copy(request->arena, str_of(address));
    request->client.name = str_copy(request->arena, name);
}

void request_set_id(Request *request, Str id)
{
    request->query.id = copy_label(request, id, "query's id");
}

void request_set_database(Request *request, Str database)
{
    LABEL_SET(request->query.session.database, copy_label(request, database, "database's name"));
}

void request_set_default_format(Request *request, Str format)
{
    request->query.default_format = copy_label(request, format, "format's name");
}

void request_add_parameter(Request *request, Str name, Str value)
{
    Arena *arena = request->arena;
    LIST_ADD(arena, &request->query.parameters, (Parameter){ str_copy(arena, name), str_copy(arena, value) });
}

void request_add_external_table(Request *request, Str name, Str chunks)
{
    LIST_ADD(request->arena, &request->query.external_tables, (ExternalTable){ name, .data = chunks });
}

NativeClient *request_native_client(Request *request)
{
    return &request->query.native;
}

Envelope *request_envelope(Request *request)
{
    return &request->query.envelope;
}

void request_add_bare_text(Request *request, Str text)
{
    buffer_add_str(&request->head, text);
    request->query.envelope.bare_size = request->head.size;
}

Settings *request_settings(Request *request)
{
    return &request->query.settings;
}

void request_fail(Request *request, const Error *error)
{
    dispatch_cancel(request, error);
}

static Str id_of(Request *request)
{
    if (!request->query.id.size)
        request->query.id = random_query_id(request->arena);
    return request->query.id;
}

static void submit(Request *request, bool has_input)
{
    ENSURE(request->query.user.size);
    id_of(request);
    request->query.text = buffer_finish(&request->head);
    request->query.has_input = has_input;
    dispatch_submit(request);
}

void request_end_session(const Session *session)
{
    if (!session->temporary_id)
        return;
    Request *request = request_create(NULL, NULL);
    request->query.user = STR(DEFAULT_USER);
    request->is_internal = true;
    request->query.session.temporary_id = session->temporary_id;
    buffer_printf(&request->head, "DROP DATABASE IF EXISTS " SESSION_DATABASE_PREFIX "%lu", session->temporary_id);
    submit(request, false);
}

static void wake_reader(Attempt *attempt)
{
    if (ring_reader_is_due(&attempt->input))
        event_notify(&attempt->query.changed);
}

static size_t stream(Attempt *attempt, Str bytes)
{
    size_t taken = 0;
    do {
        taken += ring_write(&attempt->input, str_slice(bytes, taken, bytes.size - taken));
        wake_reader(attempt);
    } while (taken < bytes.size && ring_await_room(&attempt->input));
    return taken;
}

size_t request_write(Request *request, Str bytes)
{
    size_t taken = 0;
    if (request->stage == REQUEST_GATHERING) {
        size_t capacity = gateway_is_short_of_memory() ? SHORT_HEAD : JOB_USUAL_TEXT;
        taken = MIN(bytes.size, capacity - MIN(capacity, request->head.size));
        buffer_add(&request->head, bytes.data, taken);
        request->query.envelope.is_cut_early = taken < bytes.size;
        if (taken < bytes.size)
            submit(request, true);
    }
    if (request->stage == REQUEST_RUNNING)
        taken += stream(&request->job->attempt, str_slice(bytes, taken, bytes.size - taken));
    return request->stage == REQUEST_ENDED ? bytes.size : taken;
}

void request_end_input(Request *request)
{
    if (request->stage == REQUEST_GATHERING) {
        submit(request, false);
    } else if (request->stage == REQUEST_RUNNING) {
        ring_end(&request->job->attempt.input);
        wake_reader(&request->job->attempt);
    }
}

bool request_await_output(Request *request, size_t size)
{
    if (request->holds_output)
        return request->stage == REQUEST_ENDED;
    request->awaited_output = size;
    if (request->stage != REQUEST_RUNNING)
        return request->stage == REQUEST_ENDED;
    return ring_await_bytes(&request->job->attempt.output, size);
}

Str request_peek(Request *request)
{
    if (request->stage == REQUEST_RUNNING)
        return ring_peek(&request->job->attempt.output);
    return request->backlog.unread.size ? request->backlog.unread : STR("");
}

void request_consume(Request *request, size_t size)
{
    if (request->stage != REQUEST_RUNNING) {
        backlog_consume(&request->backlog, size);
        return;
    }
    Attempt *attempt = &request->job->attempt;
    request->may_retry &= !size;
    ring_consume(&attempt->output, size);
    if (ring_writer_is_due(&attempt->output))
        event_notify(&attempt->query.changed);
}

void request_hold_output(Request *request)
{
    request->holds_output = true;
    if (request->stage == REQUEST_RUNNING)
        job_tell_gateway(request->job);
}

void request_forbid_retry(Request *request)
{
    request->may_retry = false;
}

const RequestStatus *request_status(Request *request)
{
    request->status.id = id_of(request);
    request->status.user = request->query.user;
    if (request->stage == REQUEST_RUNNING)
        dispatch_refresh_status(request);
    return &request->status;
}

bool request_has_ended(const Request *request)
{
    return request->stage == REQUEST_ENDED;
}
