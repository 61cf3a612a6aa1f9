/* The catalog actor: the one process that changes the catalog and deletes files. All that it knows is on disk, so it
 * may be killed at any point; that is also how it is stopped. */
#include <unistd.h>

#include "actors/actor.h"
#include "actors/catalog/part_log.h"
#include "actors/messages.h"
#include "runtime/base/log.h"
#include "storage/catalog/writer.h"

#define LARGEST_GROUP 128
#define DEAD_FILES_INTERVAL_NS (100 * NS_PER_MS)
#define GARBAGE_INTERVAL_NS NS_PER_SECOND

typedef struct {
    CatalogWriter *writer;
    ChannelListener *listener;
    u64 collected_ns;

    u32 group_size;
    ChannelCall *committers[LARGEST_GROUP];
    Str changes[LARGEST_GROUP];
    Error refusals[LARGEST_GROUP];
} Catalog;

static void reply(ChannelCall *call, const CatalogReply *answer)
{
    channel_reply(call, answer, sizeof *answer);
}

static void start_consumer_if_needed(void *writer)
{
    if (!board->is_needed[ROLE_CONSUMER] && catalog_writer_has_bookmarks(writer))
        board_need(ROLE_CONSUMER);
}

static void announce_tables(Catalog *catalog)
{
    Error error;
    if (!guard(start_consumer_if_needed, catalog->writer, &error))
        log_error("cannot look for Kafka tables: %s", error.message);
    event_notify(&board->table_news);
}

static void commit_group(Catalog *catalog)
{
    if (!catalog->group_size)
        return;
    catalog_writer_commit(catalog->writer, catalog->changes, catalog->refusals, catalog->group_size);
    if (catalog_writer_changed_access(catalog->writer))
        board->access_epoch++;
    if (catalog_writer_changed_tables(catalog->writer))
        announce_tables(catalog);
    for (u32 i = 0; i < catalog->group_size; i++) {
        bool committed = catalog->refusals[i].code == ERROR_NONE;
        reply(catalog->committers[i], &(CatalogReply){ committed, catalog->refusals[i] });
    }
    catalog->group_size = 0;
    event_notify(&board->part_news);
}

typedef struct {
    CatalogWriter *writer;
    u64 transaction;
    CatalogReply answer;
} Settlement;

static void settle(void *argument)
{
    Settlement *settlement = argument;
    settlement->answer.committed = catalog_writer_settle(settlement->writer, settlement->transaction);
    event_notify(&board->part_news);
}

static void collect_unseen(void *writer)
{
    catalog_writer_collect(writer, board_horizon_ns());
}

static void collect(Catalog *catalog)
{
    Error error;
    if (!guard(collect_unseen, catalog->writer, &error))
        log_error("cannot delete replaced files: %s", error.message);
    catalog->collected_ns = clock_now_ns();
    event_notify(&board->part_news);
}

static void take_call(Catalog *catalog, ChannelCall *call)
{
    Str bytes = channel_request(call);
    CatalogRequest request = { .verb = UINT64_MAX };
    if (bytes.size >= sizeof request)
        memcpy(&request, bytes.data, sizeof request);
    if (request.verb == CATALOG_COMMIT) {
        catalog->committers[catalog->group_size] = call;
        catalog->changes[catalog->group_size++] = str_slice(bytes, sizeof request, bytes.size - sizeof request);
    } else if (request.verb == CATALOG_SETTLE) {
        Settlement settlement = { catalog->writer, request.number };
        guard(settle, &settlement, &settlement.answer.error);
        reply(call, &settlement.answer);
    } else if (request.verb == CATALOG_COLLECT) {
        if (catalog_writer_has_dead_files(catalog->writer))
            collect(catalog);
        reply(call, &(CatalogReply){ 0 });
    } else {
        reply(call, &(CatalogReply){ .error = { UNSUPPORTED_METHOD, "The catalog has no such request" } });
    }
}

/* Deletes what no running job can see, if that is due. Returns how long the actor may sleep. */
static int collect_when_due(Catalog *catalog)
{
    while (catalog_writer_has_garbage(catalog->writer)) {
        u64 interval = catalog_writer_has_dead_files(catalog->writer) ? DEAD_FILES_INTERVAL_NS : GARBAGE_INTERVAL_NS;
        u64 waited = clock_now_ns() - catalog->collected_ns;
        if (waited < interval)
            return (int)CEIL_DIV(interval - waited, NS_PER_MS);
        collect(catalog);
    }
    return CHANNEL_FOREVER;
}

void catalog_main(Actor *self)
{
    Catalog *catalog = ARENA_ZEROED(self->arena, Catalog, 1);
    catalog->writer = catalog_writer_open(self->arena, self->host->data_folder, CATALOG_DURABLE);
    catalog_writer_watch_parts(catalog->writer, part_log_add);
    catalog_writer_distrust(catalog->writer, board->catalog_crashes_ns[0], board->catalog_crashes_ns[1]);
    /* The last one may have died between a commit and saying so. */
    board->access_epoch++;
    announce_tables(catalog);
    event_notify(&board->part_news);
    unlink(CATALOG_SOCKET);
    catalog->listener = channel_listen(self->arena, CATALOG_URL);
    for (;;) {
        /* The commits that arrived during one sync share the next. */
        int timeout_ms = collect_when_due(catalog);
        while (catalog->group_size < LARGEST_GROUP) {
            ChannelCall *call = channel_accept(catalog->listener, timeout_ms);
            if (!call)
                break;
            take_call(catalog, call);
            timeout_ms = 0;
        }
        commit_group(catalog);
    }
}
