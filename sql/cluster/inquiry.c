#include "sql/cluster/inquiry.h"

#include <stdlib.h>

#include "runtime/base/clock.h"
#include "runtime/base/pulse.h"
#include "runtime/base/take.h"
#include "runtime/ipc/stream.h"
#include "runtime/ipc/wire.h"
#include "sql/cluster/greeting.h"
#include "sql/functions/moments.h"
#include "sql/outside/reach.h"

/* How soon a cancel is noticed. */
#define TICK_MS 20
/* After this much from one host, the others and the caller have their turn. */
#define MOST_BYTES_AT_ONCE MIB
#define LARGEST_SHORT_ANSWER (64 * MIB)

typedef enum { DIALLING, SECURING, GREETING, ASKING, ENDED } Stage;

/* The try at one replica. */
typedef struct {
    const HostAddress *host;
    Stream *stream;
    Stage stage;
    u64 deadline_ns;
    Str hello, transcript;
    u32 tables_sent;
    size_t table_bytes_sent;
    Str unsent; /* of the text, and then of the data */
    u64 input_sent, input_taken;
    bool has_ended_input;
    bool has_refused; /* the error is the host's answer, and not a failure to get one */
    ReadCounts counts;
} Try;

struct Inquiry {
    Context *context;
    const Passport *passport;
    HostAddresses replicas;
    const Question *question;
    Arena *try_arena;
    Try try;
    u32 tries;
    bool is_bound; /* to this replica */
    bool has_all_data;
    bool has_moved;
    WireBuffer *in, *out;
    Buffer output;
    size_t consumed;
    ReadCounts reported;
    Buffer refusals; /* of the replicas that have been tried */
    Error error;
    bool has_met_host;
    bool found_nobody;
};

static void allow(Try *try, f64 seconds)
{
    try->deadline_ns = seconds > 0 ? clock_now_ns() + (u64)(MIN(seconds, 1e9) * NS_PER_SECOND) : UINT64_MAX;
}

static void dial(Inquiry *inquiry)
{
    const Passport *passport = inquiry->passport;
    const HostAddress *host = &inquiry->replicas.items[inquiry->tries++];
    inquiry->try = (Try){ host, .unsent = inquiry->question->text };
    wire_clear(inquiry->in);
    wire_clear(inquiry->out);
    inquiry->output.size = inquiry->consumed = 0;
    StreamTarget target = { NULL, host->name, host->port, .is_secure = passport->is_secure, topology()->ca_file };
    if (host->is_self) {
        target = (StreamTarget){ WIRE_SOCKET };
    } else if (passport->is_outside) {
        NumericHosts numbers = reach_resolve(inquiry->try_arena, str_of(host->name), host->port);
        target.numbers.items = numbers.items;
        target.numbers.count = numbers.count;
    }
    inquiry->try.stream = stream_dial(inquiry->try_arena, &target);
    allow(&inquiry->try, (f64)inquiry->context->settings->connect_timeout_with_failover_ms / 1000);
}

static void greet(Inquiry *inquiry)
{
    const Passport *passport = inquiry->passport;
    WireBuffer *out = inquiry->out;
    u32 version = WIRE_VERSION;
    u8 nonce[NONCE_SIZE];
    arc4random_buf(nonce, sizeof nonce);
    size_t body = wire_open(out, WIRE_HELLO);
    wire_add(out, FIELD_VERSION, WIRE_BYTES_OF(version));
    wire_add(out, FIELD_USER, passport->user);
    if (passport->is_vouched)
        wire_add(out, FIELD_NONCE, WIRE_BYTES_OF(nonce));
    else
        wire_add(out, FIELD_PASSWORD, passport->password);
    wire_close(out, body);
    inquiry->try.hello = str_copy(inquiry->try_arena, (Str){ out->bytes + body, out->end - body });
    inquiry->try.stage = GREETING;
}

static void add_pair(WireBuffer *out, WireKind kind, Str name, Str value)
{
    size_t body = wire_open(out, kind);
    wire_append(out, name);
    wire_append(out, (Str){ "", 1 });
    wire_append(out, value);
    wire_close(out, body);
}

static void ask(Inquiry *inquiry)
{
    const Query *query = inquiry->context->query;
    const Question *question = inquiry->question;
    WireBuffer *out = inquiry->out;
    u32 depth = query->provenance.depth + 1;
    size_t body = wire_open(out, WIRE_QUERY);
    wire_add(out, FIELD_DEPTH, WIRE_BYTES_OF(depth));
    wire_add(out, FIELD_INITIAL_ID, query->provenance.depth ? query->provenance.initial_id : query->id);
    wire_add(out, FIELD_TIMEZONE, str_of(zone_name(context_zone(inquiry->context, NULL))));
    if (question->database.size)
        wire_add(out, FIELD_DATABASE, question->database);
    if (inquiry->passport->has_roles)
        wire_add(out, FIELD_ROLE, STR(""));
    FOR_EACH (role, inquiry->passport->roles)
        wire_add(out, FIELD_ROLE, *role);
    FOR_EACH (setting, question->settings)
        add_pair(out, FIELD_SETTING, setting->name, setting->value);
    /* A SELECT's text has their values already, so one that does not fit is seldom missed. */
    FOR_EACH (parameter, query->parameters) {
        size_t field_size = sizeof(WireHeader) + parameter->name.size + 1 + parameter->value.size;
        if (out->end - body + field_size <= WIRE_LARGEST_BODY)
            add_pair(out, FIELD_PARAMETER, parameter->name, parameter->value);
    }
    wire_close(out, body);
    inquiry->try.stage = ASKING;
}

static void add_table_piece(Inquiry *inquiry)
{
    Try *try = &inquiry->try;
    const ExternalTable *table = &inquiry->question->tables.items[try->tables_sent];
    if (!try->table_bytes_sent)
        add_pair(inquiry->out, WIRE_TABLE, table->name, table->structure);
    size_t size = MIN(table->data.size - try->table_bytes_sent, WIRE_LARGEST_BODY / 2);
    wire_add(inquiry->out, WIRE_TABLE_BYTES, str_slice(table->data, try->table_bytes_sent, size));
    try->table_bytes_sent += size;
    if (try->table_bytes_sent == table->data.size) {
        try->tables_sent++;
        try->table_bytes_sent = 0;
    }
}

/* Into an empty buffer. */
static void add_next_frames(Inquiry *inquiry)
{
    Try *try = &inquiry->try;
    if (try->tables_sent < inquiry->question->tables.count) {
        add_table_piece(inquiry);
        return;
    }
    size_t room = MIN(WIRE_WINDOW - (try->input_sent - try->input_taken), WIRE_LARGEST_BODY / 2);
    Str piece = str_take(&try->unsent, MIN(room, try->unsent.size));
    if (piece.size)
        wire_add(inquiry->out, WIRE_INPUT, piece);
    try->input_sent += piece.size;
    if (!try->unsent.size && !try->has_ended_input && inquiry->has_all_data) {
        wire_add(inquiry->out, WIRE_INPUT_END, STR(""));
        try->has_ended_input = true;
    }
}

static void transmit(Inquiry *inquiry)
{
    WireBuffer *out = inquiry->out;
    for (size_t size = 1; size; out->start += size) {
        if (out->start == out->end) {
            wire_clear(out);
            if (inquiry->try.stage == ASKING)
                add_next_frames(inquiry);
        }
        if (out->has_overflowed)
            fail(BAD_ARGUMENTS, "The query's settings, parameters or names are too long to send");
        Str bytes = { out->bytes + out->start, out->end - out->start };
        size = bytes.size ? stream_send(inquiry->try.stream, bytes) : 0;
        inquiry->has_moved |= size > 0;
    }
}

static _Noreturn void fail_protocol(void)
{
    fail(NETWORK_ERROR, "It does not speak Stoa's protocol on that port");
}

static void hear_end(Inquiry *inquiry, Str fields)
{
    Try *try = &inquiry->try;
    u32 code = UNKNOWN_EXCEPTION;
    Str message = STR(""), proof = STR("");
    for (WireFrame field; wire_next(&fields, &field);) {
        if (field.kind == FIELD_CODE && field.body.size == sizeof code)
            code = load_u32(field.body.data);
        else if (field.kind == FIELD_MESSAGE)
            message = field.body;
        else if (field.kind == FIELD_PROOF)
            proof = field.body;
    }
    try->has_refused = code;
    if (code)
        fail((ErrorCode)code, "%.*s", STR_ARG(message));
    if (try->stage == ASKING && !try->has_ended_input)
        fail_protocol();
    if (try->stage == ASKING) {
        try->stage = ENDED;
        return;
    }
    if (inquiry->passport->is_vouched &&
        (!try->transcript.size || !topology_is_proof(CALLED_PURPOSE, try->transcript, proof)))
        fail(AUTHENTICATION_FAILED, "It does not have the cluster's secret");
    topology_note_health(try->host, true);
    ask(inquiry);
}

static void hear(Inquiry *inquiry, WireFrame frame)
{
    Try *try = &inquiry->try;
    if (frame.kind == WIRE_END) {
        hear_end(inquiry, frame.body);
    } else if (frame.kind == WIRE_CHALLENGE) {
        if (try->stage != GREETING || !inquiry->passport->is_vouched || try->transcript.size)
            fail_protocol();
        try->transcript = greeting_transcript(inquiry->try_arena, try->hello, frame.body);
        Proof proof = topology_prove(CALLER_PURPOSE, try->transcript);
        wire_add(inquiry->out, WIRE_PROOF, WIRE_BYTES_OF(proof));
    } else if (frame.kind == WIRE_OUTPUT && try->stage == ASKING) {
        buffer_add_str(&inquiry->output, frame.body);
    } else if (frame.kind == WIRE_TAKEN && frame.body.size == sizeof(u64)) {
        try->input_taken = MAX(try->input_taken, MIN(load_u64(frame.body.data), try->input_sent));
    } else if (frame.kind == WIRE_PROGRESS && frame.body.size == sizeof(WireProgress)) {
        WireProgress progress;
        memcpy(&progress, frame.body.data, sizeof progress);
        try->counts = (ReadCounts){ progress.read_rows, progress.read_bytes, progress.total_rows_to_read };
    } else if (frame.kind != WIRE_FORMAT) {
        fail_protocol();
    }
}

static void drop_consumed(Inquiry *inquiry)
{
    Buffer *output = &inquiry->output;
    output->size -= inquiry->consumed;
    if (inquiry->consumed && output->size)
        memmove(output->data, output->data + inquiry->consumed, output->size);
    inquiry->consumed = 0;
}

static void receive(Inquiry *inquiry)
{
    Try *try = &inquiry->try;
    WireBuffer *in = inquiry->in;
    for (size_t total = 0, size = 1; size && total < MOST_BYTES_AT_ONCE && try->stage != ENDED; total += size) {
        wire_compact(in);
        if (wire_is_garbled(in))
            fail_protocol();
        size = stream_receive(try->stream, in->bytes + in->end, wire_room(in));
        in->end += size;
        for (WireFrame frame; try->stage != ENDED && wire_take(in, &frame);)
            hear(inquiry, frame);
        inquiry->has_moved |= size > 0;
        if (size && try->stage == ASKING)
            allow(try, inquiry->context->settings->receive_timeout);
    }
}

static void take_step(void *argument)
{
    Inquiry *inquiry = argument;
    Try *try = &inquiry->try;
    if (!try->stream)
        dial(inquiry);
    /* Read before the socket is looked at, so that time for which this process stood still is not the host's. */
    u64 now_ns = clock_now_ns();
    bool is_open = stream_is_open(try->stream);
    if (try->stage == DIALLING && stream_has_connected(try->stream)) {
        try->stage = SECURING;
        allow(try, (f64)inquiry->context->settings->handshake_timeout_ms / 1000);
    }
    if (try->stage == SECURING && is_open)
        greet(inquiry);
    if (is_open) {
        drop_consumed(inquiry);
        receive(inquiry);
    }
    if (try->stage == GREETING || try->stage == ASKING)
        transmit(inquiry);
    static const char *const limits[] = { "connect_timeout_with_failover_ms", "handshake_timeout_ms",
                                          "handshake_timeout_ms", "receive_timeout" };
    if (try->stage != ENDED && now_ns > try->deadline_ns && !inquiry->has_moved)
        fail(SOCKET_TIMEOUT, "It did not answer within %s", limits[try->stage]);
}

/* A host whose process died says ABORTED. */
static bool suits_another_replica(ErrorCode code)
{
    return code == ABORTED || code == UNKNOWN_TABLE || code == UNKNOWN_DATABASE ||
           code == TOO_MANY_SIMULTANEOUS_QUERIES || code == REPLICA_IS_NOT_IN_QUORUM || code == NO_ZOOKEEPER;
}

static void give_up_try(Inquiry *inquiry, const Error *error)
{
    Try *try = &inquiry->try;
    Str host = host_address_text(inquiry->refusals.arena, *try->host);
    arena_reset(inquiry->try_arena);
    try->stream = NULL;
    inquiry->has_moved = true;
    ErrorCode code = error->code;
    bool is_lost = !try->has_refused && (code == NETWORK_ERROR || code == SOCKET_TIMEOUT || code == DNS_ERROR);
    if (is_lost)
        topology_note_health(try->host, false);
    inquiry->has_met_host |= !is_lost;
    bool may_move = !inquiry->is_bound && (is_lost || suits_another_replica(code));
    buffer_printf(&inquiry->refusals, "%s%s: %s", inquiry->refusals.size ? "; " : "", host.data, error->message);
    if (may_move && inquiry->tries < inquiry->replicas.count)
        return;
    try->stage = ENDED;
    inquiry->found_nobody = may_move && !inquiry->has_met_host;
    if (may_move && is_lost)
        error_set(&inquiry->error, ALL_CONNECTION_TRIES_FAILED, "No replica of a shard could answer. %s",
                  buffer_finish(&inquiry->refusals).data);
    else
        error_set(&inquiry->error, code, "%s%s: %s", is_lost ? "Lost " : "On ", host.data, error->message);
}

static bool move_on(Inquiry *inquiry)
{
    inquiry->has_moved = false;
    Error error;
    while (inquiry->try.stage != ENDED && !guard(take_step, inquiry, &error))
        give_up_try(inquiry, &error);
    return inquiry->has_moved;
}

Inquiry *inquiry_start(Context *context, Arena *arena, const Passport *passport, HostAddresses replicas,
                       const Question *question)
{
    u64 deepest = context->settings->max_distributed_depth;
    if (deepest && context->query->provenance.depth >= deepest)
        fail(TOO_LARGE_DISTRIBUTED_DEPTH, "The query has been passed on as often as max_distributed_depth allows. "
                                          "Does a Distributed table lead back to itself?");
    return ARENA_NEW(arena, Inquiry, context, passport, replicas, question, arena_child(arena),
                     .has_all_data = !question->has_data, .in = ARENA_ARRAY(arena, WireBuffer, 1),
                     .out = ARENA_ARRAY(arena, WireBuffer, 1), .output = { arena }, .refusals = { arena });
}

void inquiries_advance(Context *context, Inquiry *const *inquiries, u32 count)
{
    context_check(context);
    pulse_beat();
    bool has_moved = false;
    for (u32 i = 0; i < count; i++)
        has_moved |= move_on(inquiries[i]);
    if (has_moved)
        return;
    Arena *scratch = arena_child(context->arena);
    LIST(struct pollfd) awaited = { 0 };
    for (u32 i = 0; i < count; i++) {
        const Inquiry *inquiry = inquiries[i];
        if (inquiry->try.stage != ENDED)
            LIST_ADD(scratch, &awaited, stream_awaited(inquiry->try.stream, inquiry->out->start < inquiry->out->end));
    }
    if (awaited.count)
        poll(awaited.items, awaited.count, TICK_MS);
    arena_destroy(scratch);
}

Str inquiry_output(const Inquiry *inquiry)
{
    const Buffer *output = &inquiry->output;
    return output->size ? (Str){ output->data + inquiry->consumed, output->size - inquiry->consumed } : STR("");
}

void inquiry_consume(Inquiry *inquiry, size_t size)
{
    inquiry->consumed += size;
    inquiry->is_bound = true;
}

static u64 growth(u64 *reported, u64 now)
{
    u64 more = now - MIN(now, *reported);
    *reported += more;
    return more;
}

ReadCounts inquiry_take_counts(Inquiry *inquiry)
{
    ReadCounts *reported = &inquiry->reported;
    const ReadCounts *now = &inquiry->try.counts;
    return (ReadCounts){ growth(&reported->rows, now->rows), growth(&reported->bytes, now->bytes),
                         growth(&reported->rows_expected, now->rows_expected) };
}

bool inquiry_wants_data(const Inquiry *inquiry)
{
    return inquiry->try.stage == ASKING && !inquiry->try.unsent.size;
}

void inquiry_send(Inquiry *inquiry, Str bytes)
{
    inquiry->try.unsent = bytes;
    inquiry->is_bound = true;
}

void inquiry_end_data(Inquiry *inquiry)
{
    inquiry->has_all_data = true;
}

bool inquiry_has_ended(const Inquiry *inquiry)
{
    return inquiry->try.stage == ENDED;
}

const Error *inquiry_error(const Inquiry *inquiry)
{
    return inquiry->error.code ? &inquiry->error : NULL;
}

bool inquiry_found_nobody(const Inquiry *inquiry)
{
    return inquiry->found_nobody;
}

Str inquiry_ask(Context *context, const Passport *passport, HostAddresses replicas, const Question *question)
{
    Arena *scratch = arena_child(context->arena);
    Inquiry *inquiry = inquiry_start(context, scratch, passport, replicas, question);
    while (!inquiry_has_ended(inquiry)) {
        inquiries_advance(context, &inquiry, 1);
        if (inquiry->output.size > LARGEST_SHORT_ANSWER)
            fail(TOO_MANY_BYTES, "Another host's answer is far longer than it should be");
    }
    if (inquiry_error(inquiry))
        fail_with(inquiry_error(inquiry));
    Str answer = str_copy(context->arena, inquiry_output(inquiry));
    arena_destroy(scratch);
    return answer;
}
