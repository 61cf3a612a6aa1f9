#include "actors/gateway/conversation.h"

#include "actors/gateway/referral.h"

/* Less output than this waits for a tick or the end, so that a short query is answered in one write. */
#define OUTPUT_WORTH_SENDING (64 * KIB)
/* Left free after output, for the frames that follow it. */
#define ROOM_FOR_ENDING (4 * KIB)

struct Conversation {
    Arena *arena;
    const RequestEvents *events;
    void *owner;
    bool has_greeted;
    bool is_logged_in;
    const struct sockaddr *address;
    Str greeting; /* HELLO's fields, while its password is being checked */
    Handshake handshake;
    Session session;
    Session first_session;

    Request *request;
    Ring held; /* input that the request had no room for */
    bool input_has_ended;
    bool owes_input_end;
    bool has_told_format;
    u64 taken, acknowledged;
};

typedef struct {
    Conversation *conversation;
    Str fields;
    SettingChanges changes;
} Description;

static void close_request(void *argument)
{
    Conversation *conversation = argument;
    if (conversation->request)
        request_close(conversation->request);
    conversation->request = NULL;
}

static void end_conversation(void *argument)
{
    Conversation *conversation = argument;
    close_request(conversation);
    request_end_session(&conversation->session);
}

Conversation *conversation_create(Arena *arena, const struct sockaddr *address, const RequestEvents *events,
                                  void *owner)
{
    Conversation *conversation =
        ARENA_NEW(arena, Conversation, arena, events, owner, .address = address, .session = session_initial());
    arena_defer(arena, end_conversation, conversation);
    return conversation;
}

static bool next_field(Description *description, WireFrame *field)
{
    if (wire_next(&description->fields, field))
        return true;
    if (description->fields.size)
        fail(BAD_ARGUMENTS, "A field from the client is cut short");
    return false;
}

static void take_setting(Description *description, WireFrame field)
{
    if (field.kind != FIELD_SETTING)
        fail(NOT_IMPLEMENTED, "The client sent a field of kind %u, which this server does not know", field.kind);
    Arena *arena = request_arena(description->conversation->request);
    Str name = str_copy(arena, str_take_until(&field.body, 0));
    LIST_ADD(arena, &description->changes, (SettingChange){ name, str_copy(arena, field.body) });
}

static void describe_session(void *argument)
{
    Description *description = argument;
    Conversation *conversation = description->conversation;
    WireFrame field;
    bool has_version = next_field(description, &field) && field.kind == FIELD_VERSION && field.body.size == sizeof(u32);
    u32 version = has_version ? load_u32(field.body.data) : 0;
    if (version != WIRE_VERSION)
        fail(NOT_IMPLEMENTED, "The client speaks version %u of the protocol, and the server %d", version, WIRE_VERSION);
    Str database = { 0 };
    Credentials credentials = { .peer = conversation->address };
    while (next_field(description, &field)) {
        if (field.kind == FIELD_USER)
            credentials.user = field.body;
        else if (field.kind == FIELD_PASSWORD)
            credentials.password = field.body;
        else if (field.kind == FIELD_NONCE)
            credentials.is_vouched = true;
        else if (field.kind == FIELD_DATABASE)
            database = field.body;
        else
            take_setting(description, field);
    }
    if (credentials.is_vouched &&
        !handshake_check(&conversation->handshake, conversation->request, conversation->greeting))
        return;
    if (!request_log_in(conversation->request, &credentials))
        return;
    request_use_session(conversation->request, &conversation->session);
    if (database.size) {
        request_set_database(conversation->request, database); /* checks the name */
        LABEL_SET(conversation->session.database, database);
    }
    if (description->changes.count)
        settings_apply(&conversation->session.settings, description->changes);
    conversation->first_session = conversation->session;
    conversation->is_logged_in = true;
    /* The request was only for logging in, and its end is the answer. */
    request_fail(conversation->request, &(Error){ ERROR_NONE });
}

static void describe_query(void *argument)
{
    Description *description = argument;
    Conversation *conversation = description->conversation;
    Request *request = conversation->request;
    request_use_session(request, &conversation->session);
    for (WireFrame field; next_field(description, &field);) {
        if (field.kind == FIELD_ID) {
            request_set_id(request, field.body);
        } else if (field.kind == FIELD_DATABASE) {
            request_set_database(request, field.body);
        } else if (field.kind == FIELD_FORMAT) {
            request_set_default_format(request, field.body);
            request_native_client(request)->wants_header = str_is(field.body, "Native");
        } else if (field.kind == FIELD_PARAMETER) {
            Str name = str_take_until(&field.body, 0);
            request_add_parameter(request, name, field.body);
        } else if (!referral_take_field(request, field)) {
            take_setting(description, field);
        }
    }
    if (description->changes.count)
        settings_apply(request_settings(request), description->changes);
    referral_finish(request);
}

static void describe(Conversation *conversation, void step(void *), Str fields)
{
    Error error;
    if (!guard(step, &(Description){ conversation, fields }, &error))
        request_fail(conversation->request, &error);
}

static void begin(Conversation *conversation)
{
    conversation->request = request_create(conversation->events, conversation->owner);
    request_set_client(conversation->request, INTERFACE_NNG, conversation->address, STR("libstoa"));
    conversation->held = (Ring){ 0 };
    conversation->input_has_ended = conversation->owes_input_end = false;
    conversation->taken = conversation->acknowledged = 0;
    conversation->has_told_format = false;
}

static bool take_input(Conversation *conversation, Str bytes)
{
    Ring *held = &conversation->held;
    size_t taken = ring_size(held) ? 0 : request_write(conversation->request, bytes);
    conversation->taken += taken;
    Str rest = str_slice(bytes, taken, bytes.size - taken);
    if (!rest.size)
        return true;
    if (!held->bytes)
        ring_init(held, arena_alloc(request_arena(conversation->request), WIRE_WINDOW), WIRE_WINDOW);
    return ring_write(held, rest) == rest.size;
}

void conversation_go_on(Conversation *conversation)
{
    if (!conversation->request)
        return;
    if (!conversation->is_logged_in && !request_has_ended(conversation->request))
        describe(conversation, describe_session, conversation->greeting);
    while (ring_size(&conversation->held)) {
        Str bytes = ring_peek(&conversation->held);
        size_t taken = request_write(conversation->request, bytes);
        ring_consume(&conversation->held, taken);
        conversation->taken += taken;
        if (taken < bytes.size)
            return;
    }
    if (conversation->owes_input_end)
        request_end_input(conversation->request);
    conversation->owes_input_end = false;
}

/* Input and cancels may cross with the end of their query, and are then dropped. */
static bool hear_frame(Conversation *conversation, WireFrame frame)
{
    Request *request = conversation->request;
    if (!conversation->is_logged_in) {
        if (frame.kind == WIRE_PROOF)
            return request && handshake_hear_proof(&conversation->handshake, request, frame.body);
        if (conversation->has_greeted || frame.kind != WIRE_HELLO)
            return false;
        conversation->has_greeted = true;
        begin(conversation);
        conversation->greeting = str_copy(request_arena(conversation->request), frame.body);
        return true;
    }
    switch (frame.kind) {
    case WIRE_QUERY:
        if (request)
            return false;
        begin(conversation);
        describe(conversation, describe_query, frame.body);
        return true;
    case WIRE_INPUT:
        return !request || (!conversation->input_has_ended && take_input(conversation, frame.body));
    case WIRE_TABLE:
    case WIRE_TABLE_BYTES:
        if (request)
            referral_hear_table(request, frame);
        return true;
    case WIRE_INPUT_END:
        conversation->owes_input_end |= !conversation->input_has_ended;
        conversation->input_has_ended = true;
        return true;
    case WIRE_CANCEL:
        if (request)
            request_fail(request, &(Error){ QUERY_WAS_CANCELLED, "The client cancelled the query" });
        return true;
    default:
        return false;
    }
}

bool conversation_hear(Conversation *conversation, WireBuffer *in)
{
    for (WireFrame frame; wire_take(in, &frame);) {
        if (!hear_frame(conversation, frame))
            return false;
    }
    wire_compact(in);
    return !wire_is_garbled(in);
}

static void add_progress(WireBuffer *out, const RequestStatus *status)
{
    const Progress *counts = &status->progress;
    WireProgress progress = {
        counts->read_rows,    counts->read_bytes,    counts->total_rows_to_read,
        counts->written_rows, counts->written_bytes, counts->result_rows,
        counts->result_bytes, status->elapsed_ns,    status->peak_memory_bytes,
    };
    wire_add(out, WIRE_PROGRESS, WIRE_BYTES_OF(progress));
}

static bool session_has_changed(const Conversation *conversation)
{
    const Session *now = &conversation->session;
    const Session *first = &conversation->first_session;
    return now->temporary_id || strcmp(now->database, first->database) != 0 || now->roles.is_made ||
           !str_equal(WIRE_BYTES_OF(now->settings), WIRE_BYTES_OF(first->settings));
}

static void add_end(Conversation *conversation, WireBuffer *out, const RequestStatus *status)
{
    u8 has_changed = conversation->is_logged_in && session_has_changed(conversation);
    u32 code = status->error.code;
    size_t body = wire_open(out, WIRE_END);
    wire_add(out, FIELD_CODE, WIRE_BYTES_OF(code));
    wire_add(out, FIELD_MESSAGE, str_of(status->error.message));
    wire_add(out, FIELD_ID, status->id);
    wire_add(out, FIELD_DATABASE, str_of(conversation->session.database));
    wire_add(out, FIELD_SESSION_HAS_CHANGED, WIRE_BYTES_OF(has_changed));
    if (conversation->is_logged_in && conversation->handshake.stage == HANDSHAKE_HAS_PROOF)
        handshake_add_proof(&conversation->handshake, out);
    conversation->handshake = (Handshake){ HANDSHAKE_NONE };
    wire_close(out, body);
}

/* Returns whether that was all there is for now. */
static bool add_output(Conversation *conversation, WireBuffer *out)
{
    Request *request = conversation->request;
    Str bytes = request_peek(request);
    if (conversation->is_logged_in && !conversation->has_told_format && (bytes.size || request_has_ended(request))) {
        wire_add(out, WIRE_FORMAT, str_of(request_status(request)->format));
        conversation->has_told_format = true;
    }
    size_t size = MIN(bytes.size, wire_room(out) - ROOM_FOR_ENDING);
    if (size) {
        wire_add(out, WIRE_OUTPUT, str_slice(bytes, 0, size));
        request_consume(request, size);
    }
    return size == bytes.size;
}

void conversation_speak(Conversation *conversation, WireBuffer *out, bool is_tick)
{
    Request *request = conversation->request;
    handshake_add_challenge(&conversation->handshake, out);
    if (!request || (!conversation->is_logged_in && !request_has_ended(request)))
        return;
    if (conversation->taken - conversation->acknowledged >= WIRE_WINDOW / 4) {
        conversation->acknowledged = conversation->taken;
        wire_add(out, WIRE_TAKEN, WIRE_BYTES_OF(conversation->taken));
    }
    if (!request_await_output(request, OUTPUT_WORTH_SENDING) && !is_tick)
        return;
    bool is_over = add_output(conversation, out) && request_has_ended(request);
    if (conversation->is_logged_in && (is_tick || is_over))
        add_progress(out, request_status(request));
    if (is_over) {
        add_end(conversation, out, request_status(request));
        close_request(conversation);
    }
}

bool conversation_has_query(const Conversation *conversation)
{
    return conversation->request;
}

bool conversation_is_logged_in(const Conversation *conversation)
{
    return conversation->is_logged_in;
}
