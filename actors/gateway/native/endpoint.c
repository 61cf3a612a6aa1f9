/* The native protocol's endpoint: moves bytes between connections and their dialogues, in turns of a bounded size. */
#include "actors/gateway/library_endpoint.h"
#include "actors/gateway/line.h"
#include "actors/gateway/native/dialogue.h"
#include "actors/gateway/peer.h"
#include "runtime/base/buffer.h"

/* A connection receives the larger amount once it has filled the smaller. */
#define SMALL_RECEIPT (4 * KIB)
#define LARGE_RECEIPT (256 * KIB)
#define CALLS_PER_TURN 8
#define FIRST_BYTE_NS (10 * NS_PER_SECOND)
/* Closing with bytes unread would reset the connection, and the client could lose its exception. */
#define LINGER_NS (2 * NS_PER_SECOND)

typedef struct {
    Member member;
    Peer *peer;
    Dialogue *dialogue; /* NULL before the first bytes, and while it lingers */
    bool is_lingering;
    bool receives_much;
    Buffer input; /* in an arena of its own */
    size_t taken;
    DialogueStep step;
    u64 quiet_since_ns;
} Connection;

typedef enum { MOVED, WAITS, ENDED, HANDED_OVER } Outcome;

static void take_turn(Member *member);

static Line line = LINE_INITIALIZER(line, take_turn);

static void end_dialogue(Connection *connection)
{
    if (connection->dialogue)
        dialogue_end(connection->dialogue);
    connection->dialogue = NULL;
}

static void close_connection(Connection *connection)
{
    end_dialogue(connection);
    line_remove(&connection->member);
    peer_close(connection->peer);
}

static Outcome outcome_of(ssize_t size)
{
    return size > 0 ? MOVED : size ? ENDED : WAITS;
}

static Str held_input(const Connection *connection)
{
    const Buffer *input = &connection->input;
    return input->size ? (Str){ input->data + connection->taken, input->size - connection->taken } : STR("");
}

static Outcome receive(Connection *connection)
{
    Buffer *input = &connection->input;
    Str held = connection->is_lingering ? STR("") : held_input(connection);
    if (connection->taken && held.size)
        memmove(input->data, held.data, held.size);
    input->size = held.size;
    connection->taken = 0;
    size_t capacity = connection->receives_much ? LARGE_RECEIPT : SMALL_RECEIPT;
    ssize_t size = peer_receive(connection->peer, buffer_reserve(input, capacity), capacity);
    input->size += MAX(size, 0);
    connection->receives_much |= size == SMALL_RECEIPT;
    return outcome_of(size);
}

static void linger(Connection *connection)
{
    end_dialogue(connection);
    peer_stop_sending(connection->peer);
    connection->is_lingering = true;
    line_set_due(&connection->member, clock_now_ns() + LINGER_NS);
}

static Outcome greet(Connection *connection)
{
    Outcome outcome = receive(connection);
    if (outcome != MOVED)
        return outcome;
    Str first = held_input(connection);
    if (library_recognises(first)) {
        line_remove(&connection->member);
        library_adopt(connection->peer, first);
        return HANDED_OVER;
    }
    if (first.data[0] >= 'A' && first.data[0] <= 'Z') {
        peer_send(connection->peer,
                  STR("HTTP/1.0 400 Bad Request\r\n\r\n"
                      "This port is for the native protocol. HTTP is on the server's --http-port.\r\n"));
        linger(connection);
        return MOVED;
    }
    Peer *peer = connection->peer;
    connection->dialogue = dialogue_create(peer_arena(peer), peer_address(peer), line_wake, connection);
    return MOVED;
}

static void advance_dialogue(Connection *connection, bool is_overdue)
{
    Str input = held_input(connection);
    u64 patience_before_ns = connection->step.patience_ns;
    connection->step = dialogue_advance(connection->dialogue, &input, is_overdue);
    connection->taken = connection->input.size - input.size;
    if (connection->step.patience_ns != patience_before_ns)
        connection->quiet_since_ns = clock_now_ns();
}

static Outcome converse(Connection *connection)
{
    advance_dialogue(connection, false);
    DialogueStep step = connection->step;
    if (step.is_over && !step.output.size) {
        linger(connection);
        return MOVED;
    }
    ssize_t sent = peer_send(connection->peer, step.output);
    if (sent > 0)
        dialogue_sent(connection->dialogue, sent);
    Outcome received = step.needs_input ? receive(connection) : WAITS;
    return sent == PEER_ENDED ? ENDED : received == WAITS ? outcome_of(sent) : received;
}

static Outcome wait_for_client(Connection *connection, u64 now)
{
    u64 patience_ns = connection->step.patience_ns;
    u64 due_ns = !connection->dialogue ? connection->member.due_ns
                 : patience_ns         ? connection->quiet_since_ns + patience_ns
                                       : GATEWAY_NO_TIMEOUT;
    if (now <= due_ns) {
        line_set_due(&connection->member, due_ns);
        return WAITS;
    }
    if (!connection->dialogue || connection->step.is_over)
        return ENDED;
    advance_dialogue(connection, true);
    return MOVED;
}

typedef struct {
    Connection *connection;
    Outcome outcome;
} TurnState;

static void run_turn(void *data)
{
    TurnState *turn = data;
    Connection *connection = turn->connection;
    u64 now = clock_now_ns();
    for (u32 calls = 0; calls < CALLS_PER_TURN && turn->outcome == MOVED; calls++) {
        turn->outcome = connection->is_lingering ? receive(connection)
                        : connection->dialogue   ? converse(connection)
                                                 : greet(connection);
        if (turn->outcome == MOVED)
            connection->quiet_since_ns = now;
    }
    if (connection->is_lingering && now > connection->member.due_ns)
        turn->outcome = ENDED;
    else if (turn->outcome == WAITS)
        turn->outcome = wait_for_client(connection, now);
}

static void shrink(Connection *connection)
{
    if (held_input(connection).size || (connection->dialogue && dialogue_is_busy(connection->dialogue)))
        return;
    arena_reset(connection->input.arena);
    connection->input = (Buffer){ connection->input.arena };
    connection->taken = 0;
    connection->receives_much = false;
}

static void take_turn(Member *member)
{
    Connection *connection = (Connection *)member;
    TurnState turn = { connection, MOVED };
    Error ignored;
    if (!guard(run_turn, &turn, &ignored) || turn.outcome == ENDED)
        close_connection(connection);
    else if (turn.outcome == MOVED)
        line_wake(member);
    else if (turn.outcome == WAITS)
        shrink(connection);
}

static void adopt(Peer *peer)
{
    Arena *arena = peer_arena(peer);
    Connection *connection = ARENA_NEW(arena, Connection, .peer = peer, .input = { arena_child(arena) });
    line_add(&line, &connection->member, clock_now_ns() + FIRST_BYTE_NS);
    peer_watch(peer, (Watcher){ line_wake, connection });
}

static void start(Actor *self)
{
    FOR_EACH (listener, server_listeners) {
        if (listener->protocol == PROTOCOL_NATIVE)
            peers_listen(self->arena, listener, adopt);
    }
}

static u64 advance(void)
{
    return line_advance(&line);
}

static bool is_busy(void)
{
    Member *member;
    TAILQ_FOREACH (member, &line.members, all) {
        const Dialogue *dialogue = ((Connection *)member)->dialogue;
        if (dialogue && dialogue_is_busy(dialogue))
            return true;
    }
    return false;
}

const Endpoint native_endpoint = { start, advance, is_busy };
