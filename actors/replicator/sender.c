#include "actors/replicator/sender.h"

#include <stdlib.h>

#include "actors/replicator/commits.h"
#include "actors/replicator/relay.h"
#include "runtime/base/log.h"
#include "runtime/io/io.h"
#include "storage/catalog/folder.h"

#define USUAL_PORT 9009
#define LOOPBACK "127.0.0.1"
/* Then commits get a turn. */
#define ANSWERS_AT_ONCE 16

static const ServerOptions *options;
static Relay *listener;
static Str address;
static u64 seed;

void sender_configure(const ServerOptions *configured)
{
    options = configured;
}

typedef struct {
    Arena *arena;
    Relay *relay;
    HostAddress address;
} Listening;

static void listen_at(void *data)
{
    Listening *listening = data;
    listening->address.port = relay_listen(listening->arena, listening->relay, listening->address,
                                           options->tls_certificate, options->tls_key);
}

/* The port is published, so unless one is given any will do. */
static void listen_everywhere(void *data)
{
    Listening *listening = data;
    Addresses names = options->addresses;
    const char *loopback = LOOPBACK;
    if (!names.count || (options->requires_tls && !topology()->uses_tls))
        names = (Addresses){ &loopback, 1 };
    PortOption port = options->replication_port;
    listening->relay = relay_open_to_listen(listening->arena);
    listening->address = (HostAddress){ names.items[0], port.is_given ? port.number : USUAL_PORT };
    Error error;
    if (!guard(listen_at, listening, &error)) {
        if (port.is_given)
            fail_with(&error);
        listening->address.port = 0;
        listen_at(listening);
    }
    for (u32 i = 1; i < names.count; i++) {
        listening->address.name = names.items[i];
        if (!guard(listen_at, listening, &error))
            log_warning("%s", error.message);
    }
    address = host_address_text(listening->arena, (HostAddress){ topology()->self.name, listening->address.port });
}

void sender_start(Arena *process)
{
    if (listener)
        return;
    Listening listening = { arena_child(process) };
    Error error;
    if (!guard(listen_everywhere, &listening, &error)) {
        arena_destroy(listening.arena);
        fail_with(&error);
    }
    listener = listening.relay;
    arc4random_buf(&seed, sizeof seed);
    log_info("replicas reach this host at %s", address.data);
}

Str sender_address(void)
{
    return address;
}

int sender_descriptor(void)
{
    return listener ? listener->descriptor : -1;
}

typedef struct {
    Arena *arena;
    const char *data_folder;
    const PartPiece *piece;
    u64 offset;
    size_t size;
    char *into;
} Chunk;

static void read_chunk(void *data)
{
    const Chunk *chunk = data;
    if (!chunk->piece->file.transaction)
        memcpy(chunk->into, chunk->piece->contents.data + chunk->offset, chunk->size);
    else
        io_read(io_open(chunk->arena, folder_part_path(chunk->arena, chunk->data_folder, chunk->piece->file)),
                chunk->into, chunk->size, chunk->offset);
}

/* Returns the kind of the answer, whose bytes it leaves after the room for that. */
static RelayKind take_question(Arena *scratch, const char *data_folder, const RelayMessage *question, nng_msg *message)
{
    FOR_EACH (replica, replicas) {
        const Stocked *stocked = replica_find_piece(*replica, question->digest);
        if (!stocked || question->offset >= stocked->piece->bytes)
            continue;
        Chunk chunk = { scratch, data_folder, stocked->piece, question->offset,
                        MIN(CHUNK_BYTES, stocked->piece->bytes - question->offset) };
        if (question->kind == RELAY_SEND && nng_msg_realloc(message, sizeof *question + chunk.size) != 0)
            break;
        chunk.into = (char *)nng_msg_body(message) + sizeof *question;
        Error error;
        if (question->kind == RELAY_SEND && guard(read_chunk, &chunk, &error)) {
            commits_note_interest(question->digest);
            return RELAY_BYTES;
        }
        replica_suspect_piece(*replica, stocked->piece);
    }
    return RELAY_ABSENT;
}

static void answer(Arena *scratch, const char *data_folder, nng_msg *message)
{
    RelayMessage question;
    bool is_friend = relay_read(message, address, &question) && question.kind <= RELAY_DAMAGED;
    u64 connection[] = { seed, (u64)nng_pipe_id(nng_msg_get_pipe(message)) };
    RelayMessage reply = { .kind = RELAY_STRANGER, .ticket = question.ticket };
    if (is_friend) {
        reply = question;
        reply.nonce = topology_prove("replica nonce", (Str){ (const char *)connection, sizeof connection });
        bool is_fresh = memcmp(&reply.nonce, &question.nonce, sizeof reply.nonce) == 0;
        reply.kind = is_fresh ? take_question(scratch, data_folder, &question, message) : RELAY_NEW_NONCE;
        relay_sign(&reply, address);
    }
    if (question.kind == RELAY_DAMAGED || (reply.kind != RELAY_BYTES && nng_msg_realloc(message, sizeof reply) != 0)) {
        nng_msg_free(message);
        return;
    }
    memcpy(nng_msg_body(message), &reply, sizeof reply);
    relay_send(listener, message);
}

void sender_work(Arena *scratch, const char *data_folder)
{
    nng_msg *message;
    for (u32 i = 0; listener && i < ANSWERS_AT_ONCE && (message = relay_receive(listener)); i++) {
        answer(scratch, data_folder, message);
        arena_reset(scratch);
    }
}
