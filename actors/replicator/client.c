#include "actors/replicator/client.h"

#include <stdlib.h>

#include "actors/catalog/client.h"
#include "actors/host.h"
#include "actors/messages.h"
#include "actors/replicator/digest.h"
#include "runtime/io/io.h"
#include "sql/engines/replicated/request.h"
#include "storage/catalog/change.h"
#include "storage/catalog/folder.h"
#include "storage/catalog/reader.h"

#define HASHED_AT_ONCE (256 * KIB)
#define LONGEST_PATIENCE_SECONDS UINT32_MAX

typedef struct {
    Context *context;
    Str header;
    Str body;
    Str reply;
} Question;

static void put_question(void *data)
{
    static Channel *channel;
    Question *question = data;
    if (!channel)
        channel = channel_dial(context_actor(question->context)->arena, REPLICATOR_URL);
    question->reply = channel_consult(channel, question->context->arena, question->header, question->body);
}

/* Merges and mutations try again later, whatever kept them from the others. */
static bool is_passing(ErrorCode code)
{
    return code == TABLE_IS_READ_ONLY || code == UNKNOWN_STATUS_OF_INSERT || code == TOO_FEW_LIVE_REPLICAS ||
           code == TIMEOUT_EXCEEDED;
}

static Str ask(Context *context, const ReplicaRequest *request, Error *refusal)
{
    Job *job = context_job(context);
    const Settings *settings = context->settings;
    Role role = context_actor(context)->seat->role;
    u64 patience_ns = MIN(settings->replica_wait_timeout, LONGEST_PATIENCE_SECONDS) * NS_PER_SECOND;
    ReplicatorRequest header = {
        .verb = request->verb,
        .table = request->table,
        .number = request->number,
        .patience_ns = request->patience_ns ? request->patience_ns : patience_ns,
        .quorum_patience_ns = MIN(settings->insert_quorum_timeout, LONGEST_PATIENCE_SECONDS) * NS_PER_MS,
        .job = job_number(job),
        .serial = job->serial,
        .started_ns = context->query->started_ns,
        .is_merge = role == ROLE_MERGER,
    };
    Buffer body = { context->arena };
    buffer_add_sized(&body, request->path);
    buffer_add_sized(&body, request->name);
    buffer_add_sized(&body, request->text);
    Question question = { context, { (const char *)&header, sizeof header }, buffer_finish(&body) };
    job->attempt.has_reached_replicator = false;
    job->attempt.is_at_catalog = true;
    if (!guard(put_question, &question, refusal))
        panic("cannot reach the replicator: %s", refusal->message);
    job->attempt.failure_seen_ns = 0;
    job->attempt.is_at_catalog = false;
    ErrorCode code = load_u64(question.reply.data);
    Str text = str_slice(question.reply, sizeof(u64), question.reply.size - sizeof(u64));
    if ((role == ROLE_MERGER || role == ROLE_MUTATOR) && is_passing(code))
        code = ABORTED;
    *refusal = (Error){ ERROR_NONE };
    if (code)
        error_set(refusal, code, "%.*s", STR_ARG(text));
    return text;
}

Str replicator_client_ask(Context *context, const ReplicaRequest *request)
{
    Error refusal;
    Str answer = ask(context, request, &refusal);
    if (!refusal.code)
        return answer;
    context_check(context);
    fail_with(&refusal);
}

static PieceDigest digest_of(Context *context, const PartPiece *piece)
{
    Arena *arena = arena_child(context->arena);
    Digester *digester = digester_create(arena);
    if (piece->file.transaction) {
        IoFile file = io_open(arena, folder_part_path(arena, context->host->data_folder, piece->file));
        char *bytes = arena_alloc(arena, HASHED_AT_ONCE);
        for (u64 offset = 0; offset < piece->bytes; offset += HASHED_AT_ONCE) {
            context_check(context);
            size_t size = MIN(HASHED_AT_ONCE, piece->bytes - offset);
            io_read(file, bytes, size, offset);
            digester_add(digester, (Str){ bytes, size });
        }
    } else {
        digester_add(digester, piece->contents);
    }
    PieceDigest digest = digester_result(digester);
    arena_destroy(arena);
    return digest;
}

/* A file of an earlier transaction keeps the digest that it has, so a patch costs only its own bytes. */
static void add_digests(Context *context, CatalogPart *part)
{
    if (part->is_damaged)
        fail(CHECKSUM_DOESNT_MATCH, "A part whose record is damaged cannot be replicated");
    FOR_EACH (piece, part->pieces) {
        u64 writer = piece->file.transaction;
        if (!writer || writer == context->query->transaction || !piece->digest.low)
            piece->digest = digest_of(context, piece);
    }
}

typedef struct {
    Context *context;
    Change change;
    LIST(u64) tables;               /* the replicated ones that it changes */
    LIST(ReplicaRequest) newcomers; /* a REPLICA_CHECK_JOIN for each that it creates, with its id as the `table` */
    bool adds_rows;
    bool discards_files;
    bool needs_review;
    const char *obstacle; /* something that it does, and that cannot go with a change to a replicated table */
} Route;

static bool is_replicated(Route *route, u64 table)
{
    FOR_EACH (known, route->tables)
        if (*known == table)
            return true;
    if (!replica_record(route->context, table))
        return false;
    LIST_ADD(route->context->arena, &route->tables, table);
    return true;
}

static const CatalogTable *find_named(Context *context, const Operation *operation)
{
    return catalog_find_table(context->host->catalog(context), context->arena, operation->database, operation->name,
                              WITHOUT_PARTS);
}

static bool concerns_replicas(Context *context, const Operation *operation)
{
    OperationKind kind = operation->kind;
    bool switches_fetches =
        (kind == CHANGE_STOP_WORK || kind == CHANGE_START_WORK) && operation->number & STOPPED_FETCHES;
    if (kind != CHANGE_DROP_TABLE && kind != CHANGE_ATTACH_TABLE)
        return switches_fetches || kind == CHANGE_DROP_DATABASE;
    const CatalogTable *table = find_named(context, operation);
    return table && table->is_replicated;
}

static bool is_shelf(Context *context, u64 id)
{
    const CatalogTable *table = catalog_get_table(context->host->catalog(context), context->arena, id, WITHOUT_PARTS);
    return !table || !table->name.size;
}

static void plan_route(Route *route)
{
    Context *context = route->context;
    ReplicaRequest *newcomer = NULL; /* if NEW_TABLE is one */
    u64 last_emptied = 0;            /* so that a table is not looked up for each of its parts */
    FOR_EACH (operation, route->change.operations) {
        OperationKind kind = operation->kind;
        const CatalogTable *truncated = kind == CHANGE_TRUNCATE_TABLE ? find_named(context, operation) : NULL;
        if (truncated)
            operation->table = truncated->id;
        bool is_shared = (truncated || operation_changes_contents(operation)) && is_replicated(route, operation->table);
        if (kind == CHANGE_CREATE_TABLE || kind == CHANGE_CREATE_SHELF)
            newcomer = NULL;
        if (kind == CHANGE_PUT_REPLICA) {
            const CatalogReplica *replica = &operation->replica;
            LIST_ADD(context->arena, &route->newcomers,
                     (ReplicaRequest){ REPLICA_CHECK_JOIN, replica->id, false, replica->path, replica->name,
                                       operation->definition });
            newcomer = &route->newcomers.items[route->newcomers.count - 1];
        }
        bool fills_newcomer = kind == CHANGE_ADD_PART && operation->table == NEW_TABLE && newcomer;
        if (fills_newcomer)
            newcomer->number = true;
        if (kind == CHANGE_ADD_PART && (is_shared || fills_newcomer))
            add_digests(context, &operation->part);
        if (kind == CHANGE_REMOVE_PART && !is_shared && operation->table != last_emptied) {
            last_emptied = operation->table;
            if (!is_shelf(context, last_emptied))
                route->obstacle =
                    "Parts cannot be moved into a replicated table from one that is not. Use ATTACH PARTITION";
        }
        if (kind == CHANGE_END_REFRESH)
            route->obstacle = "A refreshable view cannot write to a replicated table";
        route->adds_rows |= is_shared && kind == CHANGE_ADD_PART && !operation->part.first_block;
        route->discards_files |= kind == CHANGE_DISCARD_FILES;
        route->needs_review |= concerns_replicas(context, operation);
    }
}

static u64 quorum_of(const Settings *settings)
{
    if (strcmp(settings->insert_quorum, "auto") == 0)
        return MAJORITY;
    char *end;
    u64 quorum = strtoull(settings->insert_quorum, &end, 10);
    if (*end || quorum > UINT32_MAX)
        fail(BAD_ARGUMENTS, "insert_quorum is a number or 'auto', and not '%s'", settings->insert_quorum);
    return quorum < 2 ? 0 : quorum;
}

/* The catalog never sees this transaction commit, so settling it only deletes the files that nothing holds. If a
 * process dies meanwhile, nobody knows the outcome, and the statement must not run again. */
static bool commit_replicated(Route *route)
{
    Context *context = route->context;
    Attempt *attempt = &context_job(context)->attempt;
    if (route->obstacle)
        fail(NOT_IMPLEMENTED, "%s", route->obstacle);
    Buffer tables = { context->arena };
    FOR_EACH (table, route->tables)
        buffer_add_varint(&tables, *table);
    ReplicaRequest request = { REPLICA_COMMIT, .number = route->adds_rows ? quorum_of(context->settings) : 0,
                               .name = buffer_finish(&tables), .text = change_encode(context->arena, &route->change) };
    context_check(context);
    bool forbade_retry = atomic_exchange(&attempt->forbids_retry, true);
    Error refusal;
    ask(context, &request, &refusal);
    if (refusal.code == ERROR_NONE)
        attempt->has_committed = true;
    if (refusal.code != UNKNOWN_STATUS_OF_INSERT && refusal.code != UNFINISHED)
        attempt->forbids_retry = forbade_retry;
    if (refusal.code != CHANGE_CONFLICT && (refusal.code != ERROR_NONE || route->discards_files))
        catalog_client_settle(context_actor(context));
    return host_finish_commit(context, &refusal);
}

static void await_joining(Context *context, u64 replica_id)
{
    CatalogReplicas replicas = catalog_list_replicas(context->host->catalog(context), context->arena);
    FOR_EACH (replica, replicas) {
        if (replica->id != replica_id)
            continue;
        Error refusal;
        ask(context, &(ReplicaRequest){ REPLICA_CATCH_UP, replica->table, CATCH_UP_ALTERS }, &refusal);
        if (!refusal.code)
            continue;
        context->host->forbid_retry(context);
        fail(refusal.code, "The table was created, but has yet to join its other replicas. %s", refusal.message);
    }
}

bool replicator_client_commit(Context *context, Str change)
{
    if (context_actor(context)->seat->role == ROLE_REPLICATOR)
        return host_commit_locally(context, change);
    Route route = { context, change_decode(context->arena, change) };
    plan_route(&route);
    FOR_EACH (newcomer, route.newcomers)
        replicator_client_ask(context, newcomer);
    if (route.newcomers.count)
        change = change_encode(context->arena, &route.change);
    if (!(route.tables.count ? commit_replicated(&route) : host_commit_locally(context, change)))
        return false;
    Error ignored;
    if (route.needs_review)
        ask(context, &(ReplicaRequest){ REPLICA_REVIEW }, &ignored);
    FOR_EACH (newcomer, route.newcomers)
        await_joining(context, newcomer->table);
    return true;
}
