#include "actors/gateway/library_endpoint.h"

#include "actors/gateway/conversation.h"
#include "actors/gateway/line.h"

#define MOST_CONNECTIONS 1024
/* How often a running query reports progress. */
#define TICK_NS (100 * NS_PER_MS)
#define LOGIN_TIMEOUT_NS (10 * NS_PER_SECOND)

typedef struct {
    Member member; /* is due at the end of the time to log in, and later at each tick */
    Peer *peer;
    Conversation *conversation;
    bool has_ticks;
    bool owes_tick;
    WireBuffer *in, *out;
} Connection;

static void take_turn(Member *member);

static Line line = LINE_INITIALIZER(line, take_turn);
static u32 connection_count;

static WireBuffer *make_buffer(Arena *arena)
{
    WireBuffer *buffer = ARENA_ARRAY(arena, WireBuffer, 1);
    wire_clear(buffer);
    return buffer;
}

typedef struct {
    Peer *peer;
    Str first_bytes;
} Arrival;

static void add_connection(void *argument)
{
    static const RequestEvents events = { line_wake };
    const Arrival *arrival = argument;
    Arena *arena = peer_arena(arrival->peer);
    Connection *connection =
        ARENA_NEW(arena, Connection, .peer = arrival->peer, .in = make_buffer(arena), .out = make_buffer(arena));
    connection->conversation = conversation_create(arena, peer_address(arrival->peer), &events, connection);
    wire_append(connection->in, arrival->first_bytes);
    line_add(&line, &connection->member, clock_now_ns() + LOGIN_TIMEOUT_NS);
    connection_count++;
    peer_watch(arrival->peer, (Watcher){ line_wake, connection });
}

bool library_recognises(Str first_bytes)
{
    return first_bytes.data[0] == WIRE_HELLO;
}

void library_adopt(Peer *peer, Str first_bytes)
{
    Error ignored;
    if (connection_count == MOST_CONNECTIONS || first_bytes.size > WIRE_LARGEST_FRAME ||
        !guard(add_connection, &(Arrival){ peer, first_bytes }, &ignored))
        peer_close(peer);
}

/* Each of the next two takes one step, so that no connection holds up the rest. False ends the connection. */
static bool receive(Connection *connection)
{
    WireBuffer *in = connection->in;
    ssize_t size = wire_room(in) ? peer_receive(connection->peer, in->bytes + in->end, wire_room(in)) : 0;
    if (size == PEER_ENDED)
        return false;
    in->end += size;
    if (size)
        line_wake(connection);
    return conversation_hear(connection->conversation, in);
}

static bool transmit(Connection *connection)
{
    WireBuffer *out = connection->out;
    if (out->start == out->end) {
        wire_clear(out);
        conversation_speak(connection->conversation, out, connection->owes_tick);
        connection->owes_tick = false;
    }
    ssize_t size = peer_send(connection->peer, (Str){ out->bytes + out->start, out->end - out->start });
    if (size == PEER_ENDED)
        return false;
    out->start += size;
    if (size)
        line_wake(connection);
    return true;
}

static void plan_tick(Connection *connection, u64 now)
{
    bool had_ticks = connection->has_ticks;
    connection->has_ticks = conversation_has_query(connection->conversation);
    if (!connection->has_ticks)
        line_set_due(&connection->member, GATEWAY_NO_TIMEOUT);
    else if (!had_ticks || now > connection->member.due_ns)
        line_set_due(&connection->member, now + TICK_NS);
}

static bool serve(Connection *connection)
{
    Conversation *conversation = connection->conversation;
    u64 now = clock_now_ns();
    connection->owes_tick |= now > connection->member.due_ns;
    if ((connection->owes_tick && !conversation_is_logged_in(conversation)) || !receive(connection))
        return false;
    conversation_go_on(conversation);
    if (!transmit(connection))
        return false;
    if (conversation_is_logged_in(conversation))
        plan_tick(connection, now);
    return true;
}

static void take_turn(Member *member)
{
    Connection *connection = (Connection *)member;
    if (serve(connection))
        return;
    line_remove(member);
    connection_count--;
    peer_close(connection->peer);
}

static void adopt(Peer *peer)
{
    library_adopt(peer, (Str){ 0 });
}

static void start(Actor *self)
{
    FOR_EACH (listener, server_listeners) {
        if (listener->protocol == PROTOCOL_LIBRARY)
            peers_listen(self->arena, listener, adopt);
    }
}

static u64 advance(void)
{
    return line_advance(&line);
}

static bool is_busy(void)
{
    const Member *member;
    TAILQ_FOREACH (member, &line.members, all) {
        const Connection *connection = (const Connection *)member;
        if (connection->out->start < connection->out->end || conversation_has_query(connection->conversation))
            return true;
    }
    return false;
}

const Endpoint library_endpoint = { start, advance, is_busy };
