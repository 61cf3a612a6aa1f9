#include "actors/gateway/native/dialogue.h"

#include "actors/gateway/native/describe.h"
#include "actors/gateway/native/outbox.h"
#include "actors/gateway/native/server_packets.h"
#include "actors/gateway/native/upload.h"
#include "runtime/base/take.h"

/* What the gateway holds of one query's text, and again of its external tables: this much, and this part of the memory
 * limit. */
#define LONGEST_QUERY (256 * MIB)
#define MEMORY_SHARE 16

#define HELLO_PATIENCE_NS (10 * NS_PER_SECOND)
#define QUERY_PATIENCE_NS (300 * NS_PER_SECOND)
#define IDLE_PATIENCE_NS (3600 * NS_PER_SECOND)
#define DOUBT_PATIENCE_NS NS_PER_SECOND
/* Clients give up on a server that says nothing for some minutes. */
#define HEARTBEAT_NS (5 * NS_PER_SECOND)

typedef enum {
    AWAITS_HELLO,
    LOGS_IN,
    FINDS_DATABASE,
    IS_IDLE, /* blocks that come now are the rest of an INSERT that has failed */
    GATHERS_TABLES,
    RUNS,
    UPLOADS,
    HAS_UPLOADED,
    IS_OVER,
} Stage;

struct Dialogue {
    Arena *arena;
    void (*changed)(void *owner);
    void *owner;
    Stage stage;
    u64 began_ns;
    Credentials credentials;
    Str database;
    u32 revision;
    Session session;
    PacketReader *reader;
    Outbox outbox;
    size_t bytes_to_drop;

    /* Of the current query. */
    Request *request;
    Upload *upload;
    bool was_cancelled;
    Reported reported;

    /* Of the current call. */
    Str *input;
    bool is_overdue;
    bool needs_input;
};

static size_t longest_query(void)
{
    return board->memory_limit ? MIN(LONGEST_QUERY, board->memory_limit / MEMORY_SHARE) : LONGEST_QUERY;
}

Dialogue *dialogue_create(Arena *arena, const struct sockaddr *peer, void changed(void *owner), void *owner)
{
    return ARENA_NEW(arena, Dialogue, arena, changed, owner, .began_ns = clock_now_ns(), .credentials.peer = peer,
                     .session = session_initial(), packet_reader_create(arena, longest_query()),
                     { { arena_child(arena) } });
}

static void note_change(void *data)
{
    Dialogue *dialogue = data;
    dialogue->changed(dialogue->owner);
}

static void open_request(Dialogue *dialogue)
{
    static const RequestEvents events = { note_change };
    dialogue->request = request_create(&events, dialogue);
    dialogue->was_cancelled = false;
    dialogue->reported = (Reported){ 0 };
}

static void close_request(Dialogue *dialogue, Stage next)
{
    if (dialogue->upload)
        dialogue->bytes_to_drop = upload_bytes_due(dialogue->upload);
    if (dialogue->request)
        request_close(dialogue->request);
    dialogue->request = NULL;
    dialogue->upload = NULL;
    outbox_drop_record(&dialogue->outbox);
    dialogue->stage = next;
}

static void welcome(Dialogue *dialogue)
{
    close_request(dialogue, IS_IDLE);
    write_hello(&dialogue->outbox.bytes, dialogue->revision);
}

static void log_in(Dialogue *dialogue)
{
    Request *request = dialogue->request;
    if (!request_log_in(request, &dialogue->credentials))
        return;
    explicit_bzero((char *)dialogue->credentials.password.data, dialogue->credentials.password.size);
    request_use_session(request, &dialogue->session);
    if (!dialogue->database.size || str_is(dialogue->database, dialogue->session.database)) {
        welcome(dialogue);
        return;
    }
    Buffer use = { request_arena(request) };
    buffer_add_text(&use, "USE ");
    buffer_add_quoted(&use, dialogue->database, '`');
    request_add_bare_text(request, buffer_finish(&use));
    request_end_input(request);
    dialogue->stage = FINDS_DATABASE;
}

static void take_hello(Dialogue *dialogue, const ClientHello *hello)
{
    dialogue->revision = hello->revision;
    dialogue->database = str_copy(dialogue->arena, hello->database);
    dialogue->credentials.user = str_copy(dialogue->arena, hello->user);
    dialogue->credentials.password = str_copy(dialogue->arena, hello->password);
    open_request(dialogue);
    dialogue->stage = LOGS_IN;
}

static void finish_greeting(Dialogue *dialogue)
{
    if (dialogue->stage == LOGS_IN)
        log_in(dialogue);
    if (dialogue->stage != FINDS_DATABASE || !request_has_ended(dialogue->request))
        return;
    const Error *error = &request_status(dialogue->request)->error;
    if (error->code)
        fail_with(error);
    welcome(dialogue);
}

static void take_query(Dialogue *dialogue, const ClientQuery *query)
{
    if (dialogue->stage != IS_IDLE)
        fail(UNEXPECTED_PACKET_FROM_CLIENT, "The client has sent a query before the end of its blocks");
    open_request(dialogue);
    dialogue->upload = upload_create(dialogue->request, longest_query());
    request_set_client(dialogue->request, INTERFACE_TCP, dialogue->credentials.peer, query->client_name);
    describe_request(dialogue->request, &dialogue->session, dialogue->revision, query);
    dialogue->stage = GATHERS_TABLES;
}

static void cancel(Dialogue *dialogue)
{
    if (!dialogue->request)
        return;
    request_fail(dialogue->request, &(Error){ QUERY_WAS_CANCELLED, "The client has cancelled the query" });
    /* EndOfStream would tell an INSERT's client that its rows are stored. */
    dialogue->was_cancelled = dialogue->stage == RUNS || dialogue->stage == GATHERS_TABLES;
    if (dialogue->stage == GATHERS_TABLES)
        dialogue->stage = RUNS;
}

static void take_block(Dialogue *dialogue, const ClientPacket *packet)
{
    bool is_last = packet->kind == PACKET_LAST_BLOCK;
    if (dialogue->stage == GATHERS_TABLES) {
        upload_add_to_tables(dialogue->upload, packet);
        if (!is_last)
            return;
        request_await_output(dialogue->request, 1);
        request_end_input(dialogue->request);
        dialogue->stage = RUNS;
    } else if (dialogue->stage == UPLOADS) {
        upload_add_to_input(dialogue->upload, packet);
        /* Only the next packet shows where a compressed block ends, so each is answered as it starts. */
        if (packet->kind == PACKET_BLOCK_BYTES)
            *dialogue->input = (Str){ packet->bytes.data, packet->bytes.size + dialogue->input->size };
        else
            write_block_answer(&dialogue->outbox.bytes, dialogue->revision);
        if (is_last)
            dialogue->stage = HAS_UPLOADED;
    }
}

/* While a query runs, all but a Cancel waits. So does all that would add to an outbox that the client does not empty.
 */
static bool can_take_packet(Dialogue *dialogue)
{
    Stage stage = dialogue->stage;
    dialogue->bytes_to_drop -= str_take(dialogue->input, dialogue->bytes_to_drop).size;
    if (stage == LOGS_IN || stage == FINDS_DATABASE)
        return false;
    if (dialogue->upload && !upload_flush(dialogue->upload, dialogue->input))
        return false;
    if (stage == RUNS || stage == HAS_UPLOADED)
        return !dialogue->input->size || dialogue->input->data[0] == CLIENT_CANCEL;
    return outbox_has_room(&dialogue->outbox);
}

/* Returns whether there was one. */
static bool take_packet(Dialogue *dialogue)
{
    dialogue->needs_input = can_take_packet(dialogue);
    if (!dialogue->needs_input)
        return false;
    ClientPacket packet = packet_read(dialogue->reader, dialogue->input, dialogue->is_overdue);
    if (packet.kind == PACKET_HELLO)
        take_hello(dialogue, &packet.hello);
    else if (packet.kind == PACKET_QUERY)
        take_query(dialogue, &packet.query);
    else if (packet.kind == PACKET_PING)
        buffer_add_varint(&dialogue->outbox.bytes, SERVER_PONG);
    else if (packet.kind == PACKET_TABLE_STATUS)
        write_table_status(&dialogue->outbox.bytes, packet.table_names);
    else if (packet.kind == PACKET_CANCEL)
        cancel(dialogue);
    else if (packet.kind != PACKET_NONE)
        take_block(dialogue, &packet);
    return packet.kind != PACKET_NONE;
}

/* Older clients take no Progress while they insert, nor before they are asked for blocks: by then nothing is read. */
static void report_progress(Dialogue *dialogue)
{
    const RequestStatus *status = request_status(dialogue->request);
    if (status->has_ended || dialogue->stage != RUNS || dialogue->outbox.is_inside_record ||
        !outbox_has_room(&dialogue->outbox))
        return;
    u64 silence_ns = status->elapsed_ns - MIN(status->elapsed_ns, dialogue->reported.elapsed_ns);
    if (silence_ns / 1000 >= request_settings(dialogue->request)->interactive_delay)
        write_progress(&dialogue->outbox.bytes, dialogue->revision, status, &dialogue->reported,
                       silence_ns >= HEARTBEAT_NS);
}

static void end_query(Dialogue *dialogue)
{
    const RequestStatus *status = request_status(dialogue->request);
    Buffer *out = &dialogue->outbox.bytes;
    /* A query may need only the first of its rows. */
    if (dialogue->stage == UPLOADS && !status->error.code)
        return;
    outbox_drop_record(&dialogue->outbox);
    if (status->error.code && !(dialogue->was_cancelled && status->error.code == QUERY_WAS_CANCELLED)) {
        write_exception(out, &status->error);
    } else {
        if (dialogue->stage == RUNS)
            write_progress(out, dialogue->revision, status, &dialogue->reported, status->format[0]);
        buffer_add_varint(out, SERVER_END_OF_STREAM);
    }
    close_request(dialogue, IS_IDLE);
}

static void follow_query(Dialogue *dialogue)
{
    report_progress(dialogue);
    Collected collected;
    while ((collected = outbox_collect(&dialogue->outbox, dialogue->request)) == OUTBOX_HAS_ASKED) {
        dialogue->stage = UPLOADS;
        dialogue->was_cancelled = false;
    }
    if (collected == OUTBOX_HAS_ALL)
        end_query(dialogue);
}

static void advance(void *data)
{
    Dialogue *dialogue = data;
    bool has_taken = false;
    for (bool goes_on = true; goes_on; has_taken |= goes_on) {
        if (dialogue->stage == LOGS_IN || dialogue->stage == FINDS_DATABASE)
            finish_greeting(dialogue);
        else if (dialogue->stage >= RUNS)
            follow_query(dialogue);
        goes_on = take_packet(dialogue);
    }
    bool is_slow_to_greet = dialogue->stage == AWAITS_HELLO && clock_now_ns() - dialogue->began_ns > HELLO_PATIENCE_NS;
    if ((dialogue->is_overdue && !has_taken) || is_slow_to_greet)
        fail(SOCKET_TIMEOUT, "The client has kept the server waiting for too long");
}

static u64 patience_ns(const Dialogue *dialogue, DialogueStep step)
{
    Stage stage = dialogue->stage;
    if (stage == AWAITS_HELLO || stage == IS_OVER)
        return HELLO_PATIENCE_NS;
    if (step.needs_input && packet_reader_is_in_doubt(dialogue->reader))
        return DOUBT_PATIENCE_NS;
    if (step.output.size || (step.needs_input && (stage == GATHERS_TABLES || stage == UPLOADS)))
        return QUERY_PATIENCE_NS;
    return stage == IS_IDLE ? IDLE_PATIENCE_NS : 0;
}

typedef struct {
    Dialogue *dialogue;
    Error error;
} Farewell;

static void say_farewell(void *data)
{
    Farewell *farewell = data;
    write_exception(&farewell->dialogue->outbox.bytes, &farewell->error);
}

DialogueStep dialogue_advance(Dialogue *dialogue, Str *input, bool is_overdue)
{
    dialogue->input = input;
    dialogue->is_overdue = is_overdue;
    Farewell farewell = { dialogue };
    if (dialogue->stage != IS_OVER && !guard(advance, dialogue, &farewell.error)) {
        /* A pool that finds its connection closed opens another, but would take an exception for its next answer. */
        bool was_idle = dialogue->stage == IS_IDLE && is_overdue;
        close_request(dialogue, IS_OVER);
        if (!was_idle)
            guard(say_farewell, &farewell, &(Error){ 0 });
    }
    if (dialogue->stage == IS_IDLE)
        outbox_shrink(&dialogue->outbox);
    bool is_over = dialogue->stage == IS_OVER;
    DialogueStep step = { outbox_peek(&dialogue->outbox), dialogue->needs_input && !is_over, is_over };
    step.patience_ns = patience_ns(dialogue, step);
    return step;
}

void dialogue_sent(Dialogue *dialogue, size_t size)
{
    outbox_consume(&dialogue->outbox, size);
}

bool dialogue_is_busy(const Dialogue *dialogue)
{
    return (dialogue->request && dialogue->stage != GATHERS_TABLES) || outbox_peek(&dialogue->outbox).size;
}

void dialogue_end(Dialogue *dialogue)
{
    close_request(dialogue, IS_OVER);
    request_end_session(&dialogue->session);
}
