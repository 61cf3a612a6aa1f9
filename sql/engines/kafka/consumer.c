#include "sql/engines/kafka/consumer.h"

#include <stdio.h>

#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "sql/engines/lookup.h"

/* Just short of where its buffer would double. */
#define BATCH_BYTES (30 * MIB)
/* After a failure, it tries this many times fewer messages, and after a success as many more. */
#define STRIDE_FACTOR 4
#define FIRST_PAUSE_NS (250 * NS_PER_MS)
#define MOST_DOUBLINGS 7
#define ANNOUNCE_AGAIN_NS (5 * NS_PER_SECOND)

KafkaConsumer *consumer_create(Arena *parent, u64 table, Event *news)
{
    Arena *arena = arena_child(parent);
    Arena *batch = arena_child(arena);
    return ARENA_NEW(arena, KafkaConsumer, arena, table, news, .session = arena_child(arena),
                     .assignment = arena_child(arena), .batch = batch, .bytes = { batch }, .stride = UINT32_MAX);
}

void consumer_note(KafkaConsumer *consumer, ErrorCode code, const char *format, ...)
{
    KafkaException exception = { time(NULL), { code } };
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(exception.error.message, sizeof exception.error.message, format, arguments);
    va_end(arguments);
    const KafkaException *last = &consumer->exceptions[(consumer->exception_count - 1) % KEPT_EXCEPTIONS];
    if (!consumer->exception_count || strcmp(last->error.message, exception.error.message) != 0) {
        log_warning("Kafka table %s: %s", consumer->name, exception.error.message);
        consumer->exception_count++;
    }
    consumer->exceptions[(consumer->exception_count - 1) % KEPT_EXCEPTIONS] = exception;
}

static void empty_batch(KafkaConsumer *consumer)
{
    consumer->bytes.size = consumer->messages.count = consumer->stored_count = 0;
}

void consumer_cool(KafkaConsumer *consumer)
{
    if (consumer->messages.count)
        return;
    arena_reset(consumer->batch);
    consumer->bytes = (Buffer){ consumer->batch };
    consumer->messages = (__typeof__(consumer->messages)){ 0 };
}

/* Whoever gets the partitions next fetches the waiting messages again. */
static void drop_partitions(KafkaConsumer *consumer)
{
    empty_batch(consumer);
    arena_reset(consumer->assignment);
    consumer->partitions = (__typeof__(consumer->partitions)){ 0 };
    consumer->last_partition = 0;
    consumer->announce_ns = 0;
}

void consumer_disconnect(KafkaConsumer *consumer)
{
    drop_partitions(consumer);
    arena_reset(consumer->session);
    consumer->client = NULL;
}

static void pause_after_failure(KafkaConsumer *consumer)
{
    consumer->retry_ns = clock_now_ns() + (FIRST_PAUSE_NS << MIN(consumer->failures, MOST_DOUBLINGS));
    consumer->failures++;
}

static void give_up_session(KafkaConsumer *consumer, const Error *error)
{
    consumer_note(consumer, error->code, "%s", error->message);
    consumer_disconnect(consumer);
    pause_after_failure(consumer);
}

static Str describe_connection(Arena *arena, const KafkaOptions *options)
{
    Buffer text = { arena };
    buffer_add_varint(&text, options->session_timeout_ms);
    buffer_add_sized(&text, options->group);
    FOR_EACH (topic, options->topics)
        buffer_add_sized(&text, *topic);
    FOR_EACH (property, options->properties) {
        buffer_add_sized(&text, str_of(property->name));
        buffer_add_sized(&text, str_of(property->value));
    }
    return buffer_finish(&text);
}

typedef struct {
    Context *context;
    KafkaConsumer *consumer;
    const CatalogTable *stored;
} Configuration;

static void configure(void *data)
{
    const Configuration *configuration = data;
    Context *context = configuration->context;
    KafkaConsumer *consumer = configuration->consumer;
    const Table *table = table_resolve(context, configuration->stored);
    if (!lookup_dependent_views(context, table_name(table)).count) {
        consumer->is_wanted = false;
        consumer_disconnect(consumer);
        return;
    }
    const KafkaOptions *options = kafka_options(context, table, CALLED_BY_TABLE);
    consumer->batch_messages = options->batch_messages;
    consumer->flush_interval_ns = options->flush_interval_ms * NS_PER_MS;
    if (consumer->client && str_equal(consumer->connection, describe_connection(context->arena, options)))
        return;
    consumer_disconnect(consumer);
    consumer->connection = describe_connection(consumer->session, options);
    consumer->stream = bookmark_stream(consumer->session, options);
    consumer->client = kafka_subscribe(consumer->session, options, consumer->news);
}

void consumer_configure(Context *context, KafkaConsumer *consumer, const CatalogTable *stored)
{
    snprintf(consumer->name, sizeof consumer->name, "%.*s.%.*s", STR_ARG(stored->database), STR_ARG(stored->name));
    consumer->is_wanted = true;
    consumer->retry_ns = 0;
    Error error;
    if (!guard(configure, &(Configuration){ context, consumer, stored }, &error))
        give_up_session(consumer, &error);
}

/* The group's offsets serve monitors, other servers, and a table that is created again. */
static void announce(KafkaConsumer *consumer)
{
    Arena *scratch = arena_child(consumer->assignment);
    KafkaPlaces places = { 0 };
    FOR_EACH (partition, consumer->partitions)
        if (partition->stored.offset != NO_OFFSET)
            LIST_ADD(scratch, &places, partition->stored);
    if (places.count)
        kafka_commit(consumer->client, places);
    consumer->announce_ns = 0;
    arena_destroy(scratch);
}

static void take_partitions(KafkaConsumer *consumer, CatalogReader *catalog)
{
    drop_partitions(consumer);
    Arena *arena = consumer->assignment;
    KafkaPlaces places = kafka_offered(consumer->client, arena);
    Bookmarks bookmarks = bookmarks_read(arena, catalog, consumer->table, consumer->stream);
    FOR_EACH (place, places) {
        i64 bookmarked = bookmarks_furthest(&bookmarks, place);
        if (bookmarked > place->offset) {
            place->offset = bookmarked;
            consumer->announce_ns = 1;
        }
        LIST_ADD(arena, &consumer->partitions, (KafkaPartition){ *place, bookmarked, place->offset });
    }
    kafka_accept(consumer->client, places);
    consumer->tallies.assignments++;
    consumer->tallies.last_rebalance_time = time(NULL);
}

/* Messages come in runs of one partition. */
static KafkaPartition *find_partition(KafkaConsumer *consumer, const KafkaPlace *place)
{
    for (u32 tried = 0; tried < consumer->partitions.count; tried++) {
        KafkaPartition *partition = &consumer->partitions.items[consumer->last_partition];
        if (kafka_same_partition(&partition->stored, place))
            return partition;
        consumer->last_partition = (consumer->last_partition + 1) % consumer->partitions.count;
    }
    fail(LOGICAL_ERROR, "Partition %d of the topic '%s' is not this table's", place->partition, place->topic.data);
}

/* Compaction and transactions also leave gaps, but those lose nothing. */
static void explain_jump(KafkaConsumer *consumer, const KafkaPartition *partition, const KafkaPlace *place)
{
    i64 low, high;
    kafka_watermarks(consumer->client, place, &low, &high);
    if (place->offset < partition->expected)
        consumer_note(consumer, CANNOT_READ_ALL_DATA,
                      "Partition %d of the topic '%s' does not reach offset %ld, so it has been cut or made anew. "
                      "Reading goes on from %ld",
                      place->partition, place->topic.data, partition->expected, place->offset);
    else if (low > partition->expected)
        consumer_note(consumer, CANNOT_READ_ALL_DATA,
                      "Offsets %ld to %ld of partition %d of the topic '%s' were removed before they had been read",
                      partition->expected, MIN(low, place->offset) - 1, place->partition, place->topic.data);
}

static KafkaPartition *arrive_at(KafkaConsumer *consumer, const KafkaPlace *place)
{
    KafkaPartition *partition = find_partition(consumer, place);
    if (UNLIKELY(place->offset != partition->expected) && partition->expected != NO_OFFSET)
        explain_jump(consumer, partition, place);
    partition->expected = place->offset;
    return partition;
}

static void add_message(KafkaConsumer *consumer, const KafkaEvent *event)
{
    arrive_at(consumer, &event->place)->expected++;
    /* What a full batch had no room for has waited already. */
    if (!consumer->messages.count && !consumer->was_full)
        consumer->oldest_ns = clock_now_ns();
    LIST_ADD(consumer->batch, &consumer->messages,
             (KafkaMessage){ consumer->bytes.size, event->text.size, event->key.size, event->headers.size,
                             consumer->last_partition, !event->text.data, event->place.offset, event->timestamp_ms });
    consumer->taken_messages++;
    consumer->taken_bytes += event->text.size + event->key.size;
    buffer_add_str(&consumer->bytes, event->text);
    buffer_add_str(&consumer->bytes, event->key);
    buffer_add_str(&consumer->bytes, event->headers);
}

static bool is_full(const KafkaConsumer *consumer)
{
    return consumer->messages.count >= consumer->batch_messages || consumer->bytes.size >= BATCH_BYTES;
}

/* The library's queue has run empty. If it can have been full, nothing is being fetched. */
static void resume_fetching(KafkaConsumer *consumer)
{
    bool may_have_stopped =
        consumer->taken_messages >= KAFKA_QUEUE_MESSAGES || consumer->taken_bytes >= KAFKA_QUEUE_BYTES / 2;
    consumer->taken_messages = consumer->taken_bytes = 0;
    if (!may_have_stopped)
        return;
    Arena *scratch = arena_child(consumer->assignment);
    KafkaPlaces places = { 0 };
    FOR_EACH (partition, consumer->partitions)
        if (partition->expected != NO_OFFSET)
            LIST_ADD(scratch, &places,
                     (KafkaPlace){ partition->stored.topic, partition->stored.partition, partition->expected });
    if (places.count)
        kafka_resume(consumer->client, places);
    arena_destroy(scratch);
}

typedef struct {
    KafkaConsumer *consumer;
    CatalogReader *catalog;
} Poll;

static void take_events(void *data)
{
    const Poll *poll = data;
    KafkaConsumer *consumer = poll->consumer;
    for (KafkaEvent event; !is_full(consumer) && (event = kafka_next_event(consumer->client)).kind != KAFKA_QUIET;) {
        if (event.kind == KAFKA_MESSAGE) {
            add_message(consumer, &event);
        } else if (event.kind == KAFKA_CAUGHT_UP) {
            arrive_at(consumer, &event.place);
        } else if (event.kind == KAFKA_ASSIGNED) {
            take_partitions(consumer, poll->catalog);
        } else if (event.kind == KAFKA_REVOKED) {
            drop_partitions(consumer);
            consumer->tallies.revocations++;
        } else if (event.kind == KAFKA_COMMIT_FAILED) {
            consumer_note(consumer, NETWORK_ERROR, "Cannot move the group's offsets: %s", event.text.data);
            consumer->announce_ns = clock_now_ns() + ANNOUNCE_AGAIN_NS;
        } else {
            consumer_note(consumer, NETWORK_ERROR, "%s", event.text.data);
        }
    }
    if (!is_full(consumer))
        resume_fetching(consumer);
    if (consumer->announce_ns && consumer->announce_ns <= clock_now_ns())
        announce(consumer);
    consumer->tallies.last_poll_time = time(NULL);
}

void consumer_poll(KafkaConsumer *consumer, CatalogReader *catalog)
{
    Error error;
    if (consumer->client && !guard(take_events, &(Poll){ consumer, catalog }, &error))
        give_up_session(consumer, &error);
}

u64 consumer_due_ns(const KafkaConsumer *consumer)
{
    if (!consumer->client)
        return consumer->is_wanted ? consumer->retry_ns : UINT64_MAX;
    if (!consumer_waiting(consumer))
        return UINT64_MAX;
    bool is_ready = is_full(consumer) || consumer->stored_count;
    return MAX(consumer->retry_ns, is_ready ? 0 : consumer->oldest_ns + consumer->flush_interval_ns);
}

void consumer_advance(KafkaConsumer *consumer, u32 count, const Bookmarks *bookmarks)
{
    const KafkaMessage *first = consumer->messages.items + consumer->stored_count;
    for (const KafkaMessage *message = first; message < first + count; message++)
        consumer->partitions.items[message->partition].stored.offset = message->offset + 1;
    FOR_EACH (partition, consumer->partitions)
        partition->bookmarked = bookmarks_furthest(bookmarks, &partition->stored);
    consumer->stored_count += count;
    consumer->was_full = is_full(consumer);
    if (!consumer_waiting(consumer))
        empty_batch(consumer);
    consumer->stride = MIN((u64)consumer->stride * STRIDE_FACTOR, UINT32_MAX);
    consumer->failures = 0;
    consumer->tallies.messages_read += count;
    consumer->tallies.commits++;
    consumer->tallies.last_commit_time = time(NULL);
    /* Not at the next poll, which may find the partitions gone. */
    announce(consumer);
}

/* Ever smaller batches get round a lack of memory, and lead up to the very message that a view fails on. */
void consumer_take_failure(KafkaConsumer *consumer, const Error *error)
{
    if (error->code == CHANGE_CONFLICT)
        return;
    if (consumer->tried > 1) {
        consumer->stride = CEIL_DIV(consumer->tried, STRIDE_FACTOR);
        return;
    }
    if (consumer_waiting(consumer)) {
        const KafkaMessage *message = &consumer->messages.items[consumer->stored_count];
        const KafkaPlace *place = &consumer->partitions.items[message->partition].stored;
        consumer_note(consumer, error->code, "Stopped at offset %ld of partition %d of the topic '%s': %s",
                      message->offset, place->partition, place->topic.data, error->message);
    }
    pause_after_failure(consumer);
    /* With a full batch it does not poll, and would miss being put out of the group. */
    if (consumer->failures > MOST_DOUBLINGS && is_full(consumer))
        consumer_disconnect(consumer);
}

i64 consumer_lag(const KafkaConsumer *consumer, const KafkaPartition *partition)
{
    i64 low, high;
    kafka_watermarks(consumer->client, &partition->stored, &low, &high);
    /* A transaction's last offset holds no message, so it is never stored. */
    i64 done = MAX(consumer_waiting(consumer) ? partition->stored.offset : partition->expected, low);
    return high < 0 || done < 0 ? NO_OFFSET : MAX(high - done, 0);
}
