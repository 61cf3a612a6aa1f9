#include "actors/replicator/fetcher.h"

#include "actors/board.h"
#include "actors/replicator/download.h"
#include "actors/replicator/relay.h"
#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "sql/engines/commit.h"

/* Together these keep fewer answers on the way than the 64 that nng queues for a connection. */
#define MOST_RUNNING_FETCHES 32
#define MOST_LARGE_FETCHES 2
#define LARGE_BYTES (4 * CHUNK_BYTES)
#define LARGE_WINDOW_BYTES (8 * CHUNK_BYTES)

/* Each collection costs a look at all the table's parts, so pieces that have arrived wait a little for others. */
#define MOST_FETCHES 512
#define GATHERING_NS (20 * NS_PER_MS)

#define ANSWERS_AT_ONCE 32
#define PEER_PATIENCE_NS (3 * NS_PER_SECOND)
#define FETCH_PATIENCE_NS (30 * NS_PER_SECOND)
#define PEER_SHUNNED_NS NS_PER_SECOND
#define PEER_IDLE_NS (60 * NS_PER_SECOND)
#define FIRST_PAUSE_NS (50 * NS_PER_MS)
#define MOST_PAUSE_DOUBLINGS 6

typedef struct {
    Arena *arena;
    Str address;
    Relay *relay; /* NULL while it is shunned */
    Proof nonce;
    u32 fetches;
    u64 heard_ns; /* or when it was first asked, last used or shunned */
} Peer;

typedef struct {
    Arena *arena; /* NULL while the place is free */
    u64 table;
    PieceDigest digest;
    u64 bytes;
    Download *download;
    Peer *peer; /* NULL once the piece has arrived */
    u64 ticket;
    u64 asked;
    u64 heard_ns;
} Fetch;

static LIST(Peer *) peers;
static Fetch fetches[MOST_FETCHES];
static u64 tickets;
static bool has_room;        /* a fetch has ended since others were last started */
static u64 next_start_ns;    /* when a want's pause ends, or 0 */
static u64 first_arrival_ns; /* of the pieces that no replica has been told of, or 0 */
static bool has_litter = true;

#define FOR_EACH_FETCH(fetch) for (Fetch *fetch = fetches; fetch < fetches + MOST_FETCHES; fetch++)

static u32 count_others(const Replica *replica)
{
    return MAX(ledger_entries(&replica->ledger, ENTRY_PRESENCE).count, 1) - 1;
}

/* Once each of the others has been asked, it pauses. */
static void note_failure(Replica *replica, Want *want, const char *problem)
{
    u32 others = MAX(count_others(replica), 1);
    want->problem = problem;
    if (++want->tries % others)
        return;
    want->next_try_ns = clock_now_ns() + (FIRST_PAUSE_NS << MIN(want->tries / others - 1, MOST_PAUSE_DOUBLINGS));
    replica->has_news = true;
}

static void leave_peer(Fetch *fetch)
{
    if (fetch->peer)
        fetch->peer->fetches--;
    fetch->peer = NULL;
}

/* `problem` is NULL if it is no longer wanted, or has been collected. */
static void end_fetch(Fetch *fetch, const char *problem)
{
    Replica *replica = replica_of(fetch->table);
    Want *want = replica ? wants_find(replica->wants, fetch->digest) : NULL;
    if (want)
        want->is_started = false;
    if (want && problem)
        note_failure(replica, want, problem);
    leave_peer(fetch);
    arena_destroy(fetch->arena);
    *fetch = (Fetch){ 0 };
    has_room = true;
}

static void ask(Peer *peer, RelayMessage question)
{
    question.nonce = peer->nonce;
    relay_sign(&question, peer->address);
    relay_ask(peer->relay, &question);
}

static void ask_for_more(Fetch *fetch)
{
    u64 size = download_size(fetch->download);
    u64 window = fetch->bytes > LARGE_BYTES ? LARGE_WINDOW_BYTES : CHUNK_BYTES;
    for (fetch->asked = MAX(fetch->asked, size); fetch->asked < MIN(fetch->bytes, size + window);
         fetch->asked += CHUNK_BYTES)
        ask(fetch->peer,
            (RelayMessage){
                .kind = RELAY_SEND, .ticket = fetch->ticket, .digest = fetch->digest, .offset = fetch->asked });
}

static void take_bytes(Fetch *fetch, Str bytes)
{
    download_add(fetch->download, bytes);
    if (download_size(fetch->download) < fetch->bytes)
        return;
    if (download_verify(fetch->download)) {
        leave_peer(fetch);
        has_room = true;
        if (!first_arrival_ns)
            first_arrival_ns = clock_now_ns();
        return;
    }
    if (!download_was_resumed(fetch->download))
        ask(fetch->peer, (RelayMessage){ .kind = RELAY_DAMAGED, .digest = fetch->digest });
    end_fetch(fetch, "What another replica sent did not match its checksum");
}

typedef struct {
    Fetch *fetch;
    RelayMessage answer;
    Str bytes;
} Arrival;

static void take_answer(void *data)
{
    const Arrival *arrival = data;
    const RelayMessage *answer = &arrival->answer;
    Fetch *fetch = arrival->fetch;
    fetch->heard_ns = fetch->peer->heard_ns = clock_now_ns();
    u64 size = download_size(fetch->download);
    if (answer->kind == RELAY_NEW_NONCE) {
        fetch->peer->nonce = answer->nonce;
        fetch->ticket = ++tickets;
        fetch->asked = 0;
    } else if (answer->kind != RELAY_BYTES) {
        end_fetch(fetch, "The replica that was asked does not have it");
    } else if (answer->offset != size || arrival->bytes.size != MIN(CHUNK_BYTES, fetch->bytes - size)) {
        end_fetch(fetch, "Some of what another replica sent was lost");
    } else {
        take_bytes(fetch, arrival->bytes);
    }
}

static void work_guarded(Fetch *fetch, void body(void *), void *data)
{
    Error error;
    if (guard(body, data, &error))
        return;
    log_error("cannot fetch a part: %s", error.message);
    if (fetch->arena)
        end_fetch(fetch, error.code == NOT_ENOUGH_SPACE ? "The disk is full" : "It failed on this host: see the log");
}

static void take_answers(Peer *peer)
{
    nng_msg *message;
    for (u32 i = 0; peer->relay && i < ANSWERS_AT_ONCE && (message = relay_receive(peer->relay)); i++) {
        Arrival arrival = { 0 };
        bool is_friend = relay_read(message, peer->address, &arrival.answer);
        FOR_EACH_FETCH (fetch)
            if (fetch->peer == peer && fetch->ticket == arrival.answer.ticket)
                arrival.fetch = fetch;
        if (arrival.fetch && !is_friend) {
            end_fetch(arrival.fetch, "The replica that was asked has another secret, or runs another version");
        } else if (arrival.fetch) {
            size_t skipped = sizeof arrival.answer;
            arrival.bytes = (Str){ (const char *)nng_msg_body(message) + skipped, nng_msg_len(message) - skipped };
            work_guarded(arrival.fetch, take_answer, &arrival);
        }
        nng_msg_free(message);
    }
}

static Peer *find_peer(Arena *process, Str address)
{
    FOR_EACH (peer, peers)
        if (str_equal((*peer)->address, address))
            return *peer;
    Arena *arena = arena_child(process);
    Peer *peer = ARENA_NEW(arena, Peer, arena, str_copy(arena, address), .heard_ns = clock_now_ns());
    LIST_ADD(process, &peers, peer);
    peer->relay = relay_dial(arena, address);
    return peer;
}

/* Its maker first, and then the others in turn. */
static const Entry *choose_source(const Replica *replica, const Want *want)
{
    Entries present = ledger_entries(&replica->ledger, ENTRY_PRESENCE);
    const Entry *maker = ledger_find(&replica->ledger, ENTRY_PRESENCE, want->source);
    u64 skipped = want->tries % count_others(replica);
    for (u32 i = 0; i < present.count; i++) {
        const Entry *source = &present.items[((maker ? maker - present.items : 0) + i) % present.count];
        if (!str_equal(source->replica, replica->record.name) && skipped-- == 0)
            return source;
    }
    return present.items;
}

typedef struct {
    Arena *process;
    const char *data_folder;
    Fetch *fetch;
    Replica *replica;
    Want *want;
} Start;

static void start(void *data)
{
    const Start *begun = data;
    Fetch *fetch = begun->fetch;
    *fetch = (Fetch){ arena_child(begun->process), begun->replica->record.table, begun->want->digest,
                      begun->want->bytes,          .ticket = ++tickets,          .heard_ns = clock_now_ns() };
    begun->want->is_started = true;
    Peer *peer = find_peer(begun->process, choose_source(begun->replica, begun->want)->data);
    if (!peer->relay)
        return end_fetch(fetch, "The replica that was asked does not answer");
    has_litter |= begun->want->has_file;
    fetch->download = download_open(fetch->arena, begun->data_folder, begun->want);
    fetch->peer = peer;
    if (!peer->fetches++)
        peer->heard_ns = fetch->heard_ns;
}

/* Two replicas on this host may want the same piece. */
static bool is_on_its_way(PieceDigest digest)
{
    FOR_EACH_FETCH (fetch)
        if (fetch->arena && digests_compare(&fetch->digest, &digest) == 0)
            return true;
    return false;
}

static bool may_fetch(const Replica *replica)
{
    return replica->is_ready && !(replica->table.stopped & STOPPED_FETCHES);
}

static void choose_want(Start *chosen, u64 largest_bytes)
{
    u64 now_ns = clock_now_ns();
    FOR_EACH (replica, replicas) {
        if (!(*replica)->wants.count || !may_fetch(*replica) || !count_others(*replica))
            continue;
        FOR_EACH (want, (*replica)->wants) {
            if (want->next_try_ns > now_ns) {
                next_start_ns = sooner(next_start_ns, want->next_try_ns);
            } else if (!want->is_started && want->bytes <= largest_bytes && !is_on_its_way(want->digest)) {
                chosen->replica = *replica;
                chosen->want = want;
                largest_bytes = want->bytes - 1;
            }
        }
    }
}

static void start_more(Arena *process, const char *data_folder)
{
    for (;;) {
        Start chosen = { process, data_folder };
        u32 running = 0;
        u32 large = 0;
        FOR_EACH_FETCH (fetch) {
            running += fetch->peer != NULL;
            large += fetch->peer && fetch->bytes > LARGE_BYTES;
            chosen.fetch = fetch->arena ? chosen.fetch : fetch;
        }
        next_start_ns = 0;
        if (chosen.fetch && running < MOST_RUNNING_FETCHES)
            choose_want(&chosen, large < MOST_LARGE_FETCHES ? UINT64_MAX : LARGE_BYTES);
        if (!chosen.want)
            break;
        work_guarded(chosen.fetch, start, &chosen);
    }
    has_room = false;
}

static void drop_unwanted(Arena *process, const char *data_folder)
{
    FOR_EACH_FETCH (fetch) {
        const Replica *replica = fetch->arena ? replica_of(fetch->table) : NULL;
        if (fetch->arena && (!replica || !may_fetch(replica) || !wants_find(replica->wants, fetch->digest)))
            end_fetch(fetch, NULL);
    }
    bool wants_nothing = true;
    FOR_EACH (replica, replicas)
        wants_nothing &= (*replica)->is_ready && !(*replica)->wants.count;
    if (!has_litter || !wants_nothing)
        return;
    Arena *scratch = arena_child(process);
    downloads_clear(scratch, data_folder);
    arena_destroy(scratch);
    has_litter = false;
}

/* A connection that has gone quiet is given up, since TCP would take minutes to notice a mended link. */
static void tend_peers(u64 *wake_ns)
{
    u32 kept = 0;
    FOR_EACH (place, peers) {
        Peer *peer = *place;
        u64 due_ns = peer->heard_ns + (!peer->relay    ? PEER_SHUNNED_NS
                                       : peer->fetches ? PEER_PATIENCE_NS
                                                       : PEER_IDLE_NS);
        if (clock_now_ns() >= due_ns && !peer->fetches) {
            arena_destroy(peer->arena);
            continue;
        }
        if (clock_now_ns() >= due_ns) {
            FOR_EACH_FETCH (fetch)
                if (fetch->peer == peer)
                    end_fetch(fetch, "The replica that was asked does not answer");
            peer->relay = NULL;
            peer->heard_ns = clock_now_ns();
        }
        *wake_ns = sooner(*wake_ns, due_ns);
        peers.items[kept++] = peer;
    }
    peers.count = kept;
}

typedef struct {
    Fetch *fetch;
    bool is_resuming;
} Progressing;

static void go_on(void *data)
{
    Progressing *progressing = data;
    Fetch *fetch = progressing->fetch;
    progressing->is_resuming = download_resume(fetch->download);
    if (progressing->is_resuming)
        fetch->heard_ns = fetch->peer->heard_ns = clock_now_ns();
    else if (clock_now_ns() - fetch->heard_ns > FETCH_PATIENCE_NS)
        end_fetch(fetch, "Some of what another replica sent was lost");
    else
        ask_for_more(fetch);
}

/* Returns when it should next be called, or 0. */
static u64 announce_arrivals(void)
{
    if (!first_arrival_ns)
        return 0;
    bool expects_more = false;
    FOR_EACH_FETCH (fetch)
        expects_more |= fetch->peer && fetch->bytes <= LARGE_BYTES;
    if (expects_more && clock_now_ns() < first_arrival_ns + GATHERING_NS)
        return first_arrival_ns + GATHERING_NS;
    FOR_EACH_FETCH (fetch)
        if (fetch->arena && !fetch->peer && replica_of(fetch->table))
            replica_of(fetch->table)->is_due = true;
    first_arrival_ns = 0;
    return 0;
}

u64 fetcher_work(Arena *process, const char *data_folder, bool has_news)
{
    u64 wake_ns = 0;
    FOR_EACH (peer, peers)
        take_answers(*peer);
    tend_peers(&wake_ns);
    if (has_news)
        drop_unwanted(process, data_folder);
    if (has_news || has_room || (next_start_ns && clock_now_ns() >= next_start_ns))
        start_more(process, data_folder);
    FOR_EACH_FETCH (fetch) {
        if (!fetch->peer)
            continue;
        wake_ns = sooner(wake_ns, fetch->peer->heard_ns + PEER_PATIENCE_NS);
        Progressing progressing = { fetch };
        work_guarded(fetch, go_on, &progressing);
        if (progressing.is_resuming || has_room)
            wake_ns = 1;
    }
    return sooner(sooner(wake_ns, next_start_ns), announce_arrivals());
}

void fetcher_list_descriptors(Arena *arena, Descriptors *descriptors)
{
    FOR_EACH (peer, peers)
        if ((*peer)->relay)
            LIST_ADD(arena, descriptors, (struct pollfd){ (*peer)->relay->descriptor, POLLIN });
}

void fetcher_collect(const Replica *replica, Context *context)
{
    PartPieces arrived = { 0 };
    FOR_EACH_FETCH (fetch) {
        if (!fetch->arena || fetch->peer || fetch->table != replica->record.table)
            continue;
        PartPiece piece = download_finish(fetch->download, context);
        piece.contents = str_copy(context->arena, piece.contents);
        LIST_ADD(context->arena, &arrived, piece);
        end_fetch(fetch, NULL);
    }
    if (arrived.count)
        commit_operation(context, (Operation){ CHANGE_ADD_HOLD, .table = replica->record.table,
                                               .number = board->next_transaction++, .part.pieces = arrived });
}
