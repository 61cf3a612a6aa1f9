/* An input is a protocol's letter, a byte that says how the rest is cut into reads, and what a client sends. It goes
 * through the gateway's own code, with no socket, and the sandbox does the jobs that result. */
#include <netinet/in.h>

#include "actors/gateway/conversation.h"
#include "actors/gateway/dispatch.h"
#include "actors/gateway/gateway.h"
#include "actors/gateway/http_exchange.h"
#include "actors/gateway/login.h"
#include "actors/gateway/native/dialogue.h"
#include "actors/gateway/verifier.h"
#include "runtime/base/take.h"
#include "tests/fuzz/sandbox.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/wire_seeds.h"

#define LONGEST_INPUT (4 * KIB)

typedef struct {
    char letter;
    void (*open)(void);
    /* Takes from `client.arrived`, and returns whether it has sent anything. */
    bool (*advance)(void);
    void (*close)(void);
} Speaker;

static struct {
    Arena *arena;
    const Speaker *protocol;
    struct sockaddr_in peer;
    size_t read_size;
    Str arrived;
    Str unsent; /* follows `arrived` */
    bool is_closed;
    bool has_served;

    Exchange *exchange;
    Dialogue *dialogue;
    Conversation *conversation;
    WireBuffer *in, *out;
} client;

/* The linker puts these two in place of the gateway's, which need its loop. */
// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(gateway_is_short_of_memory) __wrap_gateway_is_short_of_memory;
__typeof__(verifier_check) __wrap_verifier_check;

bool __wrap_gateway_is_short_of_memory(void)
{
    return client.read_size % 8 == 7;
}

Verdict __wrap_verifier_check(Arena *arena, Verification **verification, const Password *password, Str given,
                              const struct in6_addr *address, void ready(void *owner), void *owner)
{
    return VERDICT_WRONG;
}
// NOLINTEND(bugprone-reserved-identifier)

static void ignore_change(void *owner)
{
}

static void open_http(void)
{
    static SessionHold hold;
    client.exchange = exchange_create((struct sockaddr *)&client.peer, &hold, ignore_change, NULL);
}

static void close_http(void)
{
    exchange_destroy(client.exchange);
}

static bool advance_http(void)
{
    ExchangeStep step = exchange_advance(client.exchange, &client.arrived);
    client.is_closed = step.need == EXCHANGE_CLOSES;
    if (step.need == EXCHANGE_HAS_OUTPUT) {
        exchange_sent(client.exchange, str_copy(client.arena, step.output).size);
    } else if (step.need == EXCHANGE_DONE) {
        close_http();
        open_http();
    }
    return step.need == EXCHANGE_HAS_OUTPUT || step.need == EXCHANGE_DONE;
}

static void open_native(void)
{
    client.dialogue = dialogue_create(client.arena, (struct sockaddr *)&client.peer, ignore_change, NULL);
}

static void close_native(void)
{
    dialogue_end(client.dialogue);
}

static bool advance_native(void)
{
    DialogueStep step = dialogue_advance(client.dialogue, &client.arrived, false);
    client.is_closed = step.is_over;
    if (step.output.size)
        dialogue_sent(client.dialogue, str_copy(client.arena, step.output).size);
    return step.output.size;
}

static void open_library(void)
{
    static const RequestEvents events = { ignore_change };
    static WireBuffer in, out;
    wire_clear(client.in = &in);
    client.out = &out;
    client.conversation = conversation_create(client.arena, (struct sockaddr *)&client.peer, &events, NULL);
}

static bool advance_library(void)
{
    wire_append(client.in, str_take(&client.arrived, wire_room(client.in)));
    client.is_closed = !conversation_hear(client.conversation, client.in);
    if (client.is_closed)
        return false;
    conversation_go_on(client.conversation);
    wire_clear(client.out);
    conversation_speak(client.conversation, client.out, false);
    return client.out->end;
}

static const Speaker protocols[] = {
    { WIRE_SEED_HTTP, open_http, advance_http, close_http },
    { WIRE_SEED_NATIVE, open_native, advance_native, close_native },
    { WIRE_SEED_LIBRARY, open_library, advance_library },
};

static void take_turn(void *has_moved)
{
    size_t before = client.arrived.size;
    dispatch_advance();
    *(bool *)has_moved = !client.is_closed && (client.protocol->advance() || client.arrived.size != before);
}

/* The gateway has no limit on its memory and nothing that catches an error, so to meet either is a fault. */
static bool turn_gateway(void)
{
    bool has_moved;
    Error error;
    target_limit_memory(2 * TARGET_MEMORY_LIMIT);
    if (!guard(take_turn, &has_moved, &error))
        panic("the gateway failed: %s", error.message);
    return has_moved;
}

static bool send_more(void)
{
    size_t size = client.is_closed ? 0 : str_take(&client.unsent, client.read_size).size;
    client.arrived.size += size;
    return size;
}

static bool fetch_input(void)
{
    return turn_gateway() || send_more();
}

static bool serve_a_job(void)
{
    FOR_EACH_JOB (job) {
        if (job->attempt.wanted[ROLE_PARSER]) {
            client.has_served |= sandbox_serve(job, fetch_input);
            return true;
        }
    }
    return false;
}

/* The gateway keeps the users that it reads for its first login, so the catalog is free to come and go after that. */
static void start_gateway(void)
{
    static const Host *host;
    if (host)
        return;
    host = sandbox_host();
    ENSURE(sandbox_run(STR("SHOW TABLES"), (Str){ 0 }, NULL));
    dispatch_start(host->data_folder);
    login_start(host);
    Request *request = request_create(NULL, NULL);
    ENSURE(request_log_in(request, &(Credentials){ 0 }));
    request_close(request);
}

static bool run(Arena *arena, Str input)
{
    Str start = str_take(&input, 2);
    const Speaker *protocol = NULL;
    for (size_t i = 0; i < COUNT_OF(protocols) && input.size; i++)
        protocol = protocols[i].letter == start.data[0] ? &protocols[i] : protocol;
    if (!protocol)
        return false;
    sandbox_reset();
    start_gateway();
    client = (__typeof__(client)){ arena_child(arena),
                                   protocol,
                                   { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } },
                                   start.data[1] ? (u8)start.data[1] : input.size,
                                   str_slice(input, 0, 0),
                                   input };
    protocol->open();
    while (turn_gateway() || serve_a_job() || send_more())
        ;
    if (protocol->close)
        protocol->close();
    arena_destroy(client.arena);
    client.is_closed = true;
    while (turn_gateway() || serve_a_job())
        ;
    ENSURE(!dispatch_is_busy());
    return client.has_served;
}

static Str mutate(Arena *arena, Str input, Str other)
{
    Str start = str_take(&input, 2);
    Str rest = start.size && start.data[0] != WIRE_SEED_HTTP && random_below(2)
                   ? mutate_binary_bytes(arena, input)
                   : mutate_bytes(arena, input, LONGEST_INPUT);
    Buffer out = { arena };
    buffer_add_str(&out, start);
    if (start.size == 2 && random_below(16) == 0)
        out.data[1] = (char)random_below(random_below(2) ? 8 : 256);
    buffer_add_str(&out, rest);
    return buffer_finish(&out);
}

const FuzzTarget wire_target = { "wire", run, wire_seeds, mutate };
