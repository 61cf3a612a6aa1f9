/* The consumer reads for every Kafka table, and stores one batch at a time, with executors for the heavy work. It is
 * started once there is such a table. After its death another goes on from the offsets in the catalog. */
#include "actors/background.h"
#include "runtime/base/log.h"
#include "sql/engines/kafka/report.h"
#include "sql/statements/ingest.h"

/* How often it reports, and looks for news of tables, while it has any. */
#define TICK_NS (100 * NS_PER_MS)
#define PAUSE_AFTER_TROUBLE_NS NS_PER_SECOND

static Event arrivals;
static KafkaConsumers consumers;
static KafkaConsumer *current;
static bool has_new_tables;

static KafkaConsumer *consumer_of(Arena *arena, u64 table)
{
    FOR_EACH (consumer, consumers)
        if ((*consumer)->table == table)
            return *consumer;
    LIST_ADD(arena, &consumers, consumer_create(arena, table, &arrivals));
    return consumers.items[consumers.count - 1];
}

static void survey_tables(Context *context)
{
    CatalogReader *catalog = context->host->catalog(context);
    CatalogBookmarks bookmarks = catalog_list_bookmarks(catalog, context->arena);
    FOR_EACH (bookmark, bookmarks)
        consumer_of(context_actor(context)->arena, bookmark->table);
    for (u32 i = consumers.count; i--;) {
        KafkaConsumer *consumer = consumers.items[i];
        const CatalogTable *stored = catalog_get_table(catalog, context->shared, consumer->table, WITHOUT_PARTS);
        if (!stored || stored->attachment != ATTACHED) {
            consumers.items[i] = consumers.items[--consumers.count];
            arena_destroy(consumer->arena);
        } else if (has_new_tables || (!consumer->client && consumer_due_ns(consumer) <= clock_now_ns())) {
            consumer_configure(context, consumer, stored);
        }
    }
    has_new_tables = false;
}

static void store_messages(Context *context)
{
    ingest_messages(context, current);
}

static bool needs_survey(void)
{
    FOR_EACH (consumer, consumers)
        if (!(*consumer)->client && consumer_due_ns(*consumer) <= clock_now_ns())
            return true;
    return has_new_tables;
}

/* Returns when the next is due, which is at once if any has stored messages. */
static u64 serve_each(Actor *self, Job *job, u64 *worked_ns)
{
    u64 due_ns = UINT64_MAX;
    FOR_EACH (consumer, consumers) {
        current = *consumer;
        consumer_poll(current, self->catalog);
        due_ns = MIN(due_ns, consumer_due_ns(current));
        if (!current->client || consumer_due_ns(current) > clock_now_ns())
            continue;
        if (!background_attempt(self, job, store_messages))
            consumer_take_failure(current, &job->attempt.query.error);
        *worked_ns = clock_now_ns();
    }
    return due_ns;
}

static void cool(Actor *self, Job *job)
{
    FOR_EACH (consumer, consumers)
        consumer_cool(*consumer);
    background_cool(self, job);
}

static bool is_any_wanted(void)
{
    FOR_EACH (consumer, consumers)
        if ((*consumer)->is_wanted)
            return true;
    return false;
}

void consumer_main(Actor *self)
{
    Job *job = background_adopt(self, CONSUMER_JOB, 1, NULL);
    KafkaReporter reporter = { self->host->consumer_reports, arena_child(self->arena), { self->arena } };
    u64 reported_ns = 0;
    u64 worked_ns = 0; /* 0 once it has cooled */
    u32 tables_seen = event_read(&board->table_news) - 1;
    for (;;) {
        u32 seen = event_read(&arrivals);
        u32 tables_now = event_read(&board->table_news);
        has_new_tables |= tables_now != tables_seen;
        tables_seen = tables_now;
        if (needs_survey() && !background_attempt(self, job, survey_tables)) {
            log_error("cannot look for Kafka tables: %s", job->attempt.query.error.message);
            event_wait(&board->table_news, tables_seen, PAUSE_AFTER_TROUBLE_NS);
            continue;
        }
        u64 due_ns = serve_each(self, job, &worked_ns);
        u64 now = clock_now_ns();
        bool is_idle = !is_any_wanted();
        if (is_idle || now - reported_ns >= TICK_NS) {
            kafka_report_post(&reporter, consumers);
            reported_ns = now;
        }
        if (worked_ns && (is_idle || now - worked_ns > IDLE_NS)) {
            cool(self, job);
            worked_ns = 0;
        }
        if (is_idle)
            event_wait(&board->table_news, tables_seen, EVENT_FOREVER);
        else if (due_ns > now)
            event_wait(&arrivals, seen, MIN(due_ns - now, TICK_NS));
    }
}
