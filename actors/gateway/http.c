/* The HTTP endpoint: moves bytes between connections and their exchanges, in turns of a bounded size. A connection
 * reads only what its exchange can take, which is what slows down a client that uploads faster than the query reads. */
#include <poll.h>

#include "actors/gateway/http_exchange.h"
#include "actors/gateway/http_response.h"
#include "actors/gateway/line.h"
#include "actors/gateway/peer.h"
#include "runtime/base/memory.h"

#define INPUT_BYTES (64 * KIB)
/* Then the others have their turns. */
#define CALLS_PER_TURN 16
/* Many clients fail rather than reconnect when a kept connection has closed, and an idle one costs little. */
#define KEEP_ALIVE_NS (3600 * NS_PER_SECOND)
/* Closing with bytes unread would reset the connection, and the client could lose its answer. */
#define LINGER_NS (2 * NS_PER_SECOND)
/* Some clients close their sending side once they have asked, and a short query still answers them. */
#define HANG_UP_GRACE_NS (50 * NS_PER_MS)

typedef struct {
    Member member;
    Peer *peer;
    bool is_lingering;
    bool may_have_hung_up;
    u64 hung_up_ns; /* 0 if it has not */
    char *buffer;   /* NULL unless it holds bytes that are needed */
    Str input;
    Exchange *exchange;
    SessionHold hold;
} Connection;

static void take_turn(Member *member);

static Line line = LINE_INITIALIZER(line, take_turn);
static u32 exchange_count;

static void note_socket_change(void *argument)
{
    Connection *connection = argument;
    connection->may_have_hung_up = true;
    line_wake(connection);
}

static void drop_buffer(Connection *connection)
{
    if (connection->buffer)
        memory_give_back(connection->buffer, INPUT_BYTES);
    connection->buffer = NULL;
}

static void end_exchange(Connection *connection)
{
    if (!connection->exchange)
        return;
    exchange_destroy(connection->exchange);
    connection->exchange = NULL;
    exchange_count--;
}

static void close_connection(Connection *connection)
{
    end_exchange(connection);
    sessions_hold(&connection->hold, NULL);
    drop_buffer(connection);
    line_remove(&connection->member);
    peer_close(connection->peer);
}

static void rest(Connection *connection, bool lingers)
{
    end_exchange(connection);
    line_note_use(&connection->member);
    line_set_due(&connection->member, clock_now_ns() + (lingers ? LINGER_NS : KEEP_ALIVE_NS));
    connection->is_lingering = lingers;
    if (lingers)
        peer_stop_sending(connection->peer);
}

static void watch_for_hang_up(Connection *connection)
{
    u64 now = clock_now_ns();
    if (connection->may_have_hung_up && !connection->hung_up_ns &&
        poll(&(struct pollfd){ peer_socket(connection->peer), POLLRDHUP }, 1, 0) > 0)
        connection->hung_up_ns = now;
    connection->may_have_hung_up = false;
    if (!connection->hung_up_ns)
        return;
    if (now < connection->hung_up_ns + HANG_UP_GRACE_NS) {
        line_set_due(&connection->member, MIN(connection->member.due_ns, connection->hung_up_ns + HANG_UP_GRACE_NS));
        return;
    }
    connection->hung_up_ns = 0;
    exchange_hang_up(connection->exchange);
    line_wake(connection);
}

/* This and the next return as peer_receive() does. */
static ssize_t receive(Connection *connection)
{
    if (!connection->buffer)
        connection->buffer = memory_take(INPUT_BYTES);
    ssize_t size = peer_receive(connection->peer, connection->buffer, INPUT_BYTES);
    connection->input = (Str){ connection->buffer, connection->is_lingering ? 0 : MAX(size, 0) };
    return size;
}

static ssize_t take_step(Connection *connection)
{
    if (!connection->exchange && (connection->is_lingering || !connection->input.size))
        return receive(connection);
    if (!connection->exchange) {
        connection->exchange =
            exchange_create(peer_address(connection->peer), &connection->hold, line_wake, connection);
        exchange_count++;
    }
    ExchangeStep step = exchange_advance(connection->exchange, &connection->input);
    if (step.need == EXCHANGE_DONE || step.need == EXCHANGE_CLOSES) {
        rest(connection, step.need == EXCHANGE_CLOSES);
        return 1;
    }
    line_set_due(&connection->member, step.due_ns);
    if (step.need == EXCHANGE_NEEDS_INPUT)
        return receive(connection);
    if (step.need == EXCHANGE_WAITS) {
        watch_for_hang_up(connection);
        return 0;
    }
    ssize_t sent = peer_send(connection->peer, step.output);
    if (sent > 0)
        exchange_sent(connection->exchange, sent);
    return sent;
}

static void take_turn(Member *member)
{
    Connection *connection = (Connection *)member;
    u64 began_ns = clock_now_ns();
    ssize_t moved = 1;
    for (u32 calls = 0; calls < CALLS_PER_TURN && moved > 0; calls++)
        moved = take_step(connection);
    /* One that waits for its query is never overdue here, since it has just done what was due. */
    if (moved == PEER_ENDED || (connection->member.due_ns < began_ns && (!moved || connection->is_lingering))) {
        close_connection(connection);
        return;
    }
    if (moved)
        line_wake(connection);
    if (!connection->input.size && !(connection->exchange && exchange_borrows_input(connection->exchange)))
        drop_buffer(connection);
}

static void close_longest_unused(void)
{
    Member *member;
    TAILQ_FOREACH (member, &line.members, all) {
        Connection *connection = (Connection *)member;
        if (!connection->exchange && !member->is_woken) {
            close_connection(connection);
            return;
        }
    }
}

static void adopt(Peer *peer)
{
    if (peers_are_crowded())
        close_longest_unused();
    Connection *connection = ARENA_NEW(peer_arena(peer), Connection, .peer = peer);
    line_add(&line, &connection->member, clock_now_ns() + KEEP_ALIVE_NS);
    peer_watch(peer, (Watcher){ note_socket_change, connection });
    note_socket_change(connection);
}

static void start(Actor *self)
{
    FOR_EACH (listener, server_listeners) {
        if (listener->protocol == PROTOCOL_HTTP)
            peers_listen(self->arena, listener, adopt);
    }
}

static u64 advance(void)
{
    return line_advance(&line);
}

static bool is_busy(void)
{
    return exchange_count > 0;
}

const Endpoint http_endpoint = { start, advance, is_busy };
