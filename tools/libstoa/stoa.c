/* The client's side of the conversation in runtime/ipc/wire.h. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/base/clock.h"
#include "tools/libstoa/connection.h"

#define USUAL_ADDRESS "tcp://localhost"
#define USUAL_CONNECT_TIMEOUT_MS 10000
#define USUAL_SILENCE_TIMEOUT_MS 300000
#define NEVER UINT64_MAX

_Static_assert(sizeof(StoaProgress) == sizeof(WireProgress), "progress is copied whole");

static void add_text(WireBuffer *out, WireKind kind, const char *text)
{
    if (text && *text)
        wire_add(out, kind, str_of(text));
}

static void add_pairs(WireBuffer *out, WireKind kind, const StoaPair *pairs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t body = wire_open(out, kind);
        wire_append(out, (Str){ pairs[i].name, strlen(pairs[i].name) + 1 });
        wire_append(out, str_of(pairs[i].value));
        wire_close(out, body);
    }
}

static bool close_description(Link *link, size_t body)
{
    wire_close(&link->out, body);
    if (!link->out.has_overflowed)
        return true;
    wire_clear(&link->out);
    return link_fail(link, BAD_ARGUMENTS, "The settings and parameters take more than %zu bytes", WIRE_LARGEST_BODY);
}

/* Frames gather in the link's buffer until it is full, or an answer is awaited. */
static bool queue(Link *link, WireKind kind, Str body)
{
    if (wire_room(&link->out) < sizeof(WireHeader) + body.size && !link_flush(link))
        return false;
    wire_add(&link->out, kind, body);
    return true;
}

#define COPY_TEXT(text, from) snprintf(text, sizeof(text), "%.*s", STR_ARG(from))

static void take_end(StoaConnection *connection, Str fields)
{
    StoaStatus *status = &connection->status;
    for (WireFrame field; wire_next(&fields, &field);) {
        if (field.kind == FIELD_CODE && field.body.size == sizeof(u32))
            status->error.code = (int)load_u32(field.body.data);
        else if (field.kind == FIELD_MESSAGE)
            COPY_TEXT(status->error.message, field.body);
        else if (field.kind == FIELD_ID)
            COPY_TEXT(status->id, field.body);
        else if (field.kind == FIELD_DATABASE)
            COPY_TEXT(status->database, field.body);
        else if (field.kind == FIELD_SESSION_HAS_CHANGED && field.body.size)
            connection->has_changed_session = field.body.data[0];
    }
    if (connection->has_timed_out && status->error.code == QUERY_WAS_CANCELLED)
        link_fail(&connection->link, TIMEOUT_EXCEEDED, "The query took longer than the client's timeout");
    connection->stage = STAGE_IDLE;
    link_rest(&connection->link);
}

/* Returns the frame's body if that is output. */
static Str take_frame(StoaConnection *connection, WireFrame frame)
{
    if (frame.kind == WIRE_OUTPUT)
        return frame.body;
    if (frame.kind == WIRE_END) {
        take_end(connection, frame.body);
    } else if (frame.kind == WIRE_FORMAT) {
        COPY_TEXT(connection->status.format, frame.body);
    } else if (frame.kind == WIRE_TAKEN && frame.body.size == sizeof(u64)) {
        connection->taken = MIN(load_u64(frame.body.data), connection->sent);
    } else if (frame.kind == WIRE_PROGRESS && frame.body.size >= sizeof(StoaProgress)) {
        memcpy(&connection->status.progress, frame.body.data, sizeof(StoaProgress));
        if (connection->on_progress)
            connection->on_progress(&connection->status.progress, connection->context);
    } else {
        link_break(&connection->link, UNEXPECTED_PACKET_FROM_SERVER, "it sent a frame that makes no sense");
    }
    return (Str){ 0 };
}

static void cancel_if_due(StoaConnection *connection)
{
    if (connection->has_cancelled)
        return;
    connection->has_timed_out = clock_now_ns() >= connection->deadline_ns;
    if (!connection->has_timed_out && !connection->wants_cancel)
        return;
    connection->has_cancelled = true;
    connection->deadline_ns = NEVER;
    queue(&connection->link, WIRE_CANCEL, (Str){ 0 });
}

/* Sends what is queued, and waits for at most one frame. Returns any output. */
static Str exchange(StoaConnection *connection)
{
    Link *link = &connection->link;
    cancel_if_due(connection);
    WireFrame frame;
    Str output = { 0 };
    if (link_flush(link) && link_receive(link, &frame, connection->deadline_ns))
        output = take_frame(connection, frame);
    if (!link->is_open)
        connection->stage = STAGE_IDLE;
    return output;
}

static void abandon(StoaConnection *connection)
{
    connection->wants_cancel = true;
    while (connection->stage != STAGE_IDLE)
        exchange(connection);
    connection->undecoded = (StoaBytes){ 0 };
}

bool connection_refuse(StoaConnection *connection, ErrorCode code, const char *format, ...)
{
    StoaError error = connection->status.error;
    if (!error.code) {
        error.code = code;
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error.message, sizeof error.message, format, arguments);
        va_end(arguments);
    }
    abandon(connection);
    connection->status.error = error;
    return false;
}

static bool send_input(StoaConnection *connection, Str bytes)
{
    while (bytes.size && connection->stage == STAGE_WRITING) {
        cancel_if_due(connection);
        size_t size = MIN(bytes.size, WIRE_LARGEST_BODY);
        bool may_send = !connection->has_cancelled && connection->sent + size <= connection->taken + WIRE_WINDOW;
        if (may_send && queue(&connection->link, WIRE_INPUT, str_slice(bytes, 0, size))) {
            connection->sent += size;
            bytes = str_slice(bytes, size, bytes.size - size);
        } else if (exchange(connection).size) {
            return connection_refuse(connection, BAD_ARGUMENTS, "A statement with a result takes no data");
        }
    }
    return !connection->status.error.code;
}

static bool keep_text(Pool *pool, const char **text)
{
    return !*text || (*text = pool_text(pool, str_of(*text)));
}

static bool keep_options(StoaConnection *connection, const StoaOptions *options)
{
    Link *link = &connection->link;
    WireBuffer *out = &link->out;
    u32 version = WIRE_VERSION;
    size_t body = wire_open(out, WIRE_HELLO);
    wire_add(out, FIELD_VERSION, WIRE_BYTES_OF(version));
    add_text(out, FIELD_USER, options->user);
    add_text(out, FIELD_PASSWORD, options->password);
    add_text(out, FIELD_DATABASE, options->database);
    add_pairs(out, FIELD_SETTING, options->settings, options->setting_count);
    if (!close_description(link, body))
        return false;
    Pool *kept = &connection->kept;
    connection->greeting = (Str){ pool_text(kept, (Str){ out->bytes, out->end }), out->end };
    connection->options = (StoaOptions){
        options->address ? options->address : USUAL_ADDRESS,
        options->ca_file,
        options->accepts_any_certificate,
        .connect_timeout_ms = options->connect_timeout_ms ? options->connect_timeout_ms : USUAL_CONNECT_TIMEOUT_MS,
        .silence_timeout_ms = options->silence_timeout_ms ? options->silence_timeout_ms : USUAL_SILENCE_TIMEOUT_MS,
    };
    bool is_kept = connection->greeting.data && keep_text(kept, &connection->options.address) &&
                   keep_text(kept, &connection->options.ca_file);
    return is_kept || link_fail(link, MEMORY_LIMIT_EXCEEDED, "There is no memory for a connection");
}

static bool log_in(StoaConnection *connection)
{
    Link *link = &connection->link;
    const StoaOptions *options = &connection->options;
    if (!link_dial(link, options, options->connect_timeout_ms))
        return false;
    link->silence_timeout_ms = options->connect_timeout_ms;
    wire_clear(&link->out);
    wire_append(&link->out, connection->greeting);
    connection->stage = STAGE_READING;
    connection->has_cancelled = true; /* a login takes no cancel */
    connection->has_timed_out = false;
    connection->deadline_ns = NEVER;
    while (connection->stage != STAGE_IDLE)
        exchange(connection);
    link->silence_timeout_ms = options->silence_timeout_ms;
    if (connection->status.error.code)
        link_hang_up(link);
    return link->is_open;
}

StoaConnection *stoa_connect(const StoaOptions *options, StoaError *error)
{
    StoaConnection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        *error = (StoaError){ MEMORY_LIMIT_EXCEEDED, "There is no memory for a connection" };
        return NULL;
    }
    bool is_ready = link_init(&connection->link, &connection->status.error) && keep_options(connection, options) &&
                    log_in(connection);
    *error = connection->status.error;
    if (is_ready)
        return connection;
    stoa_close(connection);
    return NULL;
}

void stoa_close(StoaConnection *connection)
{
    if (!connection)
        return;
    link_destroy(&connection->link);
    pool_free(&connection->block);
    pool_free(&connection->kept);
    free(connection);
}

/* A statement that counts on an earlier USE or SET would do something else in a new session. */
static bool reconnect(StoaConnection *connection)
{
    if (!connection->has_changed_session)
        return log_in(connection);
    link_hang_up(&connection->link);
    return link_fail(&connection->link, SESSION_NOT_FOUND,
                     "The statement was not sent: the connection was lost, and with it the session's changes");
}

bool stoa_start(StoaConnection *connection, const StoaQuery *query)
{
    Link *link = &connection->link;
    connection->on_progress = NULL;
    abandon(connection);
    connection->wants_cancel = false;
    connection->status = (StoaStatus){ 0 };
    if (!link_is_alive(link) && !reconnect(connection))
        return false;

    /* Anything still queued was for a statement that has ended. */
    WireBuffer *out = &link->out;
    wire_clear(out);
    size_t body = wire_open(out, WIRE_QUERY);
    add_text(out, FIELD_ID, query->id);
    add_text(out, FIELD_DATABASE, query->database);
    add_text(out, FIELD_FORMAT, query->format);
    add_pairs(out, FIELD_SETTING, query->settings, query->setting_count);
    add_pairs(out, FIELD_PARAMETER, query->parameters, query->parameter_count);
    if (!close_description(link, body))
        return false;

    Str sql = query->sql_size ? (Str){ query->sql, query->sql_size } : str_of(query->sql ? query->sql : "");
    connection->stage = STAGE_WRITING;
    connection->has_cancelled = connection->has_timed_out = false;
    connection->needs_line_break = !str_ends_with(sql, STR("\n"));
    connection->deadline_ns = query->timeout_ms ? clock_now_ns() + query->timeout_ms * NS_PER_MS : NEVER;
    connection->sent = connection->taken = 0;
    connection->on_progress = query->on_progress;
    connection->context = query->context;
    return send_input(connection, sql);
}

bool stoa_write(StoaConnection *connection, const void *data, size_t size)
{
    if (connection->status.error.code)
        return false;
    if (connection->stage != STAGE_WRITING)
        return connection_refuse(connection, BAD_ARGUMENTS, "No statement is waiting for data");
    Str separator = connection->needs_line_break ? STR("\n") : STR("");
    connection->needs_line_break = false;
    return send_input(connection, separator) && send_input(connection, (Str){ data, size });
}

StoaStep stoa_read(StoaConnection *connection, StoaBytes *bytes)
{
    if (connection->stage == STAGE_WRITING) {
        /* An INSERT that was cancelled before its end must not get the chance to commit. */
        cancel_if_due(connection);
        if (!connection->has_cancelled)
            queue(&connection->link, WIRE_INPUT_END, (Str){ 0 });
        connection->stage = STAGE_READING;
    }
    Str output = { 0 };
    while (connection->stage != STAGE_IDLE && !output.size)
        output = exchange(connection);
    *bytes = (StoaBytes){ output.data, output.size };
    if (output.size)
        return STOA_MORE;
    return connection->status.error.code ? STOA_FAILED : STOA_DONE;
}

void stoa_cancel(StoaConnection *connection)
{
    connection->wants_cancel = true;
    sem_post(&connection->link.wake);
}

const StoaStatus *stoa_status(const StoaConnection *connection)
{
    return &connection->status;
}
