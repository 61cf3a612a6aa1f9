/* The HTTP endpoint: moves bytes between connections and their exchanges, in turns of a bounded size. A connection
 * reads only what its exchange can take, which is what slows down a client that uploads faster than the query reads. */
#include <poll.h>
#include <sys/queue.h>

#include "actors/gateway/http_exchange.h"
#include "actors/gateway/http_response.h"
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
#define LEAST_SWEEP_INTERVAL_NS (10 * NS_PER_MS)

typedef struct Connection {
    Peer *peer;
    TAILQ_ENTRY(Connection) all;
    TAILQ_ENTRY(Connection) in_line;
    bool is_in_line;
    bool is_lingering;
    bool may_have_hung_up;
    u64 hung_up_ns; /* 0 if it has not */
    u64 due_ns;
    char *buffer; /* NULL unless it holds bytes that are needed */
    Str input;
    Exchange *exchange;
} Connection;

typedef TAILQ_HEAD(, Connection) Connections;

/* The first has been unused for longest. */
static Connections connections = TAILQ_HEAD_INITIALIZER(connections);
static Connections line = TAILQ_HEAD_INITIALIZER(line);
static u32 line_length;
static u32 exchange_count;
static u64 next_sweep_ns = GATEWAY_NO_TIMEOUT;

static void join_line(void *argument)
{
    Connection *connection = argument;
    if (connection->is_in_line)
        return;
    connection->is_in_line = true;
    TAILQ_INSERT_TAIL(&line, connection, in_line);
    line_length++;
}

static void leave_line(Connection *connection)
{
    if (!connection->is_in_line)
        return;
    connection->is_in_line = false;
    TAILQ_REMOVE(&line, connection, in_line);
    line_length--;
}

static void note_socket_change(void *argument)
{
    Connection *connection = argument;
    connection->may_have_hung_up = true;
    join_line(connection);
}

static void set_due(Connection *connection, u64 due_ns)
{
    connection->due_ns = due_ns;
    next_sweep_ns = MIN(next_sweep_ns, due_ns);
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
    drop_buffer(connection);
    leave_line(connection);
    TAILQ_REMOVE(&connections, connection, all);
    peer_close(connection->peer);
}

static void rest(Connection *connection, bool lingers)
{
    end_exchange(connection);
    TAILQ_REMOVE(&connections, connection, all);
    TAILQ_INSERT_TAIL(&connections, connection, all);
    set_due(connection, clock_now_ns() + (lingers ? LINGER_NS : KEEP_ALIVE_NS));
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
        set_due(connection, MIN(connection->due_ns, connection->hung_up_ns + HANG_UP_GRACE_NS));
        return;
    }
    connection->hung_up_ns = 0;
    exchange_hang_up(connection->exchange);
    join_line(connection);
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
        connection->exchange = exchange_create(peer_address(connection->peer), join_line, connection);
        exchange_count++;
    }
    ExchangeStep step = exchange_advance(connection->exchange, &connection->input);
    if (step.need == EXCHANGE_DONE || step.need == EXCHANGE_CLOSES) {
        rest(connection, step.need == EXCHANGE_CLOSES);
        return 1;
    }
    set_due(connection, step.due_ns);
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

static void take_turn(Connection *connection)
{
    u64 began_ns = clock_now_ns();
    ssize_t moved = 1;
    for (u32 calls = 0; calls < CALLS_PER_TURN && moved > 0; calls++)
        moved = take_step(connection);
    /* One that waits for its query is never overdue here, since it has just done what was due. */
    if (moved == PEER_ENDED || (connection->due_ns < began_ns && (!moved || connection->is_lingering))) {
        close_connection(connection);
        return;
    }
    if (moved)
        join_line(connection);
    if (!connection->input.size && !(connection->exchange && exchange_borrows_input(connection->exchange)))
        drop_buffer(connection);
}

static void close_longest_unused(void)
{
    Connection *connection;
    TAILQ_FOREACH (connection, &connections, all) {
        if (!connection->exchange && !connection->is_in_line) {
            close_connection(connection);
            return;
        }
    }
}

static void adopt(Peer *peer)
{
    if (peers_are_crowded())
        close_longest_unused();
    Connection *connection = ARENA_NEW(peer_arena(peer), Connection, peer);
    TAILQ_INSERT_TAIL(&connections, connection, all);
    set_due(connection, clock_now_ns() + KEEP_ALIVE_NS);
    peer_watch(peer, (Watcher){ note_socket_change, connection });
    note_socket_change(connection);
}

static void start(Actor *self)
{
    http_response_setup();
    FOR_EACH (listener, server_listeners) {
        if (listener->protocol == PROTOCOL_HTTP)
            peers_listen(self->arena, listener, adopt);
    }
}

static void sweep(u64 now)
{
    u64 earliest_ns = GATEWAY_NO_TIMEOUT;
    Connection *connection;
    TAILQ_FOREACH (connection, &connections, all) {
        if (connection->due_ns < now)
            join_line(connection);
        else
            earliest_ns = MIN(earliest_ns, connection->due_ns);
    }
    next_sweep_ns = MAX(earliest_ns, now + LEAST_SWEEP_INTERVAL_NS);
}

static u64 advance(void)
{
    u64 now = clock_now_ns();
    if (now >= next_sweep_ns)
        sweep(now);
    for (u32 left = line_length; left && line_length; left--) {
        Connection *connection = TAILQ_FIRST(&line);
        leave_line(connection);
        take_turn(connection);
    }
    if (line_length)
        return 0;
    return next_sweep_ns == GATEWAY_NO_TIMEOUT ? next_sweep_ns : next_sweep_ns - MIN(next_sweep_ns, now);
}

static bool is_busy(void)
{
    return exchange_count > 0;
}

const Endpoint http_endpoint = { start, advance, is_busy };
