/* The library's threads run only connect_to_broker(), wake() and say_goodbye(), and none of those may fail. */
#include "sql/engines/kafka/client.h"

#ifdef HAVE_LIBRDKAFKA_RDKAFKA_H

#include <errno.h>
#include <librdkafka/rdkafka.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/base/buffer.h"
#include "runtime/base/library.h"
#include "runtime/base/pulse.h"
#include "sql/outside/reach.h"

#define OFFSETS_TIMEOUT_MS 3000
#define DELIVERY_TICK_MS 20

/* clang-format off */
#define FUNCTIONS(X) \
    X(rd_kafka_new) X(rd_kafka_destroy) X(rd_kafka_err2str) X(rd_kafka_last_error) \
    X(rd_kafka_conf_new) X(rd_kafka_conf_destroy) X(rd_kafka_conf_set) X(rd_kafka_conf_set_events) \
    X(rd_kafka_conf_set_log_cb) X(rd_kafka_conf_set_connect_cb) X(rd_kafka_conf_set_opaque) \
    X(rd_kafka_queue_get_main) X(rd_kafka_queue_get_consumer) X(rd_kafka_queue_poll) X(rd_kafka_queue_destroy) \
    X(rd_kafka_queue_cb_event_enable) X(rd_kafka_event_type) X(rd_kafka_event_destroy) X(rd_kafka_event_error) \
    X(rd_kafka_event_error_string) X(rd_kafka_event_error_is_fatal) X(rd_kafka_event_message_next) \
    X(rd_kafka_event_topic_partition) X(rd_kafka_event_topic_partition_list) X(rd_kafka_topic_partition_destroy) \
    X(rd_kafka_topic_partition_list_new) X(rd_kafka_topic_partition_list_add) X(rd_kafka_topic_partition_list_destroy) \
    X(rd_kafka_message_timestamp) X(rd_kafka_message_headers) X(rd_kafka_header_get_all) X(rd_kafka_topic_name) \
    X(rd_kafka_poll_set_consumer) X(rd_kafka_subscribe) X(rd_kafka_assign) X(rd_kafka_committed) X(rd_kafka_commit) \
    X(rd_kafka_get_watermark_offsets) X(rd_kafka_seek_partitions) X(rd_kafka_error_destroy) X(rd_kafka_consumer_close) \
    X(rd_kafka_topic_new) X(rd_kafka_topic_destroy) X(rd_kafka_producev) X(rd_kafka_purge)
/* clang-format on */

static struct {
    FUNCTIONS(LIBRARY_POINTER)
} lib;

typedef rd_kafka_topic_partition_list_t PartitionList;

/* It is not in the arena, which a consumer's threads outlive. */
struct KafkaClient {
    rd_kafka_conf_t *configuration; /* until `handle` takes it over */
    rd_kafka_t *handle;
    rd_kafka_queue_t *queue;
    rd_kafka_event_t *event; /* the latest */
    Buffer text;             /* for that event */
    _Atomic bool has_refused_host;

    bool is_consumer;
    bool owes_answer; /* to an offer of partitions */

    rd_kafka_topic_t *topic;
    u64 undelivered;
    Error trouble; /* the latest, which may explain a timeout */
};

void kafka_need_support(void)
{
}

static void check(rd_kafka_resp_err_t error, const char *action)
{
    if (error)
        fail(NETWORK_ERROR, "Kafka cannot %s: %s", action, lib.rd_kafka_err2str(error));
}

static int connect_to_broker(int socket, const struct sockaddr *address, int size, const char *name, void *opaque)
{
    const char *colon = strrchr(name, ':');
    if (!colon || !reach_allows_host((Str){ name, colon - name }, strtoul(colon + 1, NULL, 10)) ||
        !reach_allows_address(address)) {
        ((KafkaClient *)opaque)->has_refused_host = true;
        return EACCES;
    }
    return connect(socket, address, size) && errno != EINPROGRESS ? errno : 0;
}

static void wake(rd_kafka_t *handle, void *news)
{
    event_notify(news);
}

static void *say_goodbye(void *data)
{
    KafkaClient *client = data;
    if (client->handle && client->is_consumer)
        lib.rd_kafka_consumer_close(client->handle);
    if (client->topic) {
        lib.rd_kafka_purge(client->handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        lib.rd_kafka_topic_destroy(client->topic);
    }
    if (client->queue)
        lib.rd_kafka_queue_destroy(client->queue);
    if (client->handle)
        lib.rd_kafka_destroy(client->handle);
    else
        lib.rd_kafka_conf_destroy(client->configuration);
    free(client);
    return NULL;
}

static void forget_event(KafkaClient *client)
{
    if (client->event)
        lib.rd_kafka_event_destroy(client->event);
    client->event = NULL;
}

/* Leaving a group takes as long as its coordinator does, which must not hold up the other tables. */
static void close_client(void *data)
{
    KafkaClient *client = data;
    if (client->owes_answer)
        lib.rd_kafka_assign(client->handle, NULL);
    forget_event(client);
    pthread_t thread;
    if (client->is_consumer && !pthread_create(&thread, NULL, say_goodbye, client))
        pthread_detach(thread);
    else
        say_goodbye(client);
}

static void set(KafkaClient *client, const char *name, const char *value)
{
    char problem[256];
    if (lib.rd_kafka_conf_set(client->configuration, name, value, problem, sizeof problem) != RD_KAFKA_CONF_OK)
        fail(BAD_ARGUMENTS, "Kafka: %s", problem);
}

static void set_number(KafkaClient *client, const char *name, u64 value)
{
    char text[sizeof "18446744073709551615"];
    snprintf(text, sizeof text, "%lu", value);
    set(client, name, text);
}

static KafkaClient *configure(Arena *arena, const KafkaOptions *options, int events)
{
    static const char *const names[] = { FUNCTIONS(LIBRARY_NAME) NULL };
    kafka_check_brokers(options);
    library_load("The Kafka engine", (const char *[]){ "librdkafka.so.1", NULL }, names, &lib);
    KafkaClient *client = calloc(1, sizeof *client);
    if (!client)
        fail(MEMORY_LIMIT_EXCEEDED, "There is no memory for a Kafka client");
    client->configuration = lib.rd_kafka_conf_new();
    client->text.arena = arena;
    arena_defer(arena, close_client, client);
    lib.rd_kafka_conf_set_opaque(client->configuration, client);
    lib.rd_kafka_conf_set_connect_cb(client->configuration, connect_to_broker);
    lib.rd_kafka_conf_set_log_cb(client->configuration, NULL);
    lib.rd_kafka_conf_set_events(client->configuration, events | RD_KAFKA_EVENT_ERROR);
    FOR_EACH (property, options->properties)
        set(client, property->name, property->value);
    if (reach_rules()->ca_file)
        set(client, "ssl.ca.location", reach_rules()->ca_file);
    set(client, "ssl.endpoint.identification.algorithm", "https");
    set(client, "socket.keepalive.enable", "true");
    set(client, "socket.nagle.disable", "true");
    return client;
}

static void start(KafkaClient *client, rd_kafka_type_t type)
{
    char problem[256];
    client->handle = lib.rd_kafka_new(type, client->configuration, problem, sizeof problem);
    if (!client->handle)
        fail(BAD_ARGUMENTS, "Kafka: %s", problem);
}

static void destroy_list(void *list)
{
    lib.rd_kafka_topic_partition_list_destroy(list);
}

static PartitionList *list_of(KafkaPlaces places)
{
    PartitionList *list = lib.rd_kafka_topic_partition_list_new((int)places.count);
    FOR_EACH (place, places)
        lib.rd_kafka_topic_partition_list_add(list, place->topic.data, place->partition)->offset =
            place->offset < 0 ? RD_KAFKA_OFFSET_BEGINNING : place->offset;
    return list;
}

KafkaClient *kafka_subscribe(Arena *arena, const KafkaOptions *options, Event *news)
{
    KafkaClient *client = configure(arena, options, RD_KAFKA_EVENT_REBALANCE | RD_KAFKA_EVENT_OFFSET_COMMIT);
    set(client, "group.id", options->group.data);
    set_number(client, "session.timeout.ms", options->session_timeout_ms);
    set_number(client, "heartbeat.interval.ms", MAX(options->session_timeout_ms / 4, 1));
    set(client, "enable.auto.commit", "false");
    set(client, "enable.auto.offset.store", "false");
    set(client, "enable.partition.eof", "true");
    set(client, "auto.offset.reset", "earliest");
    set(client, "check.crcs", "true");
    set(client, "fetch.wait.max.ms", "100");
    set(client, "topic.metadata.refresh.interval.ms", "10000");
    set_number(client, "queued.min.messages", KAFKA_QUEUE_MESSAGES);
    set_number(client, "queued.max.messages.kbytes", KAFKA_QUEUE_BYTES / KIB);
    start(client, RD_KAFKA_CONSUMER);
    client->is_consumer = true;
    check(lib.rd_kafka_poll_set_consumer(client->handle), "join its queues");
    client->queue = lib.rd_kafka_queue_get_consumer(client->handle);
    lib.rd_kafka_queue_cb_event_enable(client->queue, wake, news);
    PartitionList *topics = lib.rd_kafka_topic_partition_list_new((int)options->topics.count);
    arena_defer(arena, destroy_list, topics);
    FOR_EACH (topic, options->topics)
        lib.rd_kafka_topic_partition_list_add(topics, topic->data, RD_KAFKA_PARTITION_UA);
    check(lib.rd_kafka_subscribe(client->handle, topics), "subscribe to the topics");
    return client;
}

static rd_kafka_event_type_t poll_queue(KafkaClient *client, int timeout_ms)
{
    forget_event(client);
    client->text.size = 0;
    client->event = lib.rd_kafka_queue_poll(client->queue, timeout_ms);
    return lib.rd_kafka_event_type(client->event);
}

static KafkaEvent message_event(KafkaClient *client)
{
    const rd_kafka_message_t *message = lib.rd_kafka_event_message_next(client->event);
    rd_kafka_headers_t *headers;
    if (!lib.rd_kafka_message_headers(message, &headers)) {
        const char *name;
        const void *value;
        for (size_t i = 0, size; !lib.rd_kafka_header_get_all(headers, i, &name, &value, &size); i++) {
            buffer_add_sized(&client->text, str_of(name));
            buffer_add_sized(&client->text, (Str){ value, value ? size : 0 });
        }
    }
    return (KafkaEvent){
        KAFKA_MESSAGE,
        { str_of(lib.rd_kafka_topic_name(message->rkt)), message->partition, message->offset },
        .text = { message->payload, message->len },
        .key = { message->key, message->key_len },
        .headers = { client->text.data, client->text.size },
        .timestamp_ms = lib.rd_kafka_message_timestamp(message, NULL),
    };
}

static Str describe_trouble(KafkaClient *client)
{
    buffer_add_text(&client->text, lib.rd_kafka_event_error_string(client->event));
    if (client->has_refused_host)
        buffer_add_text(&client->text, ". A broker is not among allowed_hosts, or has a link-local address");
    Str text = buffer_finish(&client->text);
    if (lib.rd_kafka_event_error_is_fatal(client->event))
        fail(NETWORK_ERROR, "Kafka: %s", text.data);
    return text;
}

static KafkaEvent end_event(KafkaClient *client)
{
    rd_kafka_topic_partition_t *end = lib.rd_kafka_event_topic_partition(client->event);
    KafkaEvent event = { KAFKA_CAUGHT_UP, { .partition = end->partition, .offset = end->offset } };
    buffer_add_text(&client->text, end->topic);
    lib.rd_kafka_topic_partition_destroy(end);
    event.place.topic = buffer_finish(&client->text);
    return event;
}

KafkaEvent kafka_next_event(KafkaClient *client)
{
    for (rd_kafka_event_type_t type; (type = poll_queue(client, 0)) != RD_KAFKA_EVENT_NONE;) {
        if (type == RD_KAFKA_EVENT_FETCH)
            return message_event(client);
        rd_kafka_resp_err_t error = lib.rd_kafka_event_error(client->event);
        if (type == RD_KAFKA_EVENT_REBALANCE) {
            client->owes_answer = error == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
            if (!client->owes_answer)
                lib.rd_kafka_assign(client->handle, NULL);
            return (KafkaEvent){ client->owes_answer ? KAFKA_ASSIGNED : KAFKA_REVOKED };
        }
        if (error == RD_KAFKA_RESP_ERR__PARTITION_EOF)
            return end_event(client);
        if (error && type == RD_KAFKA_EVENT_OFFSET_COMMIT)
            return (KafkaEvent){ KAFKA_COMMIT_FAILED, .text = str_of(lib.rd_kafka_err2str(error)) };
        /* That all brokers are down is said after each one's own reason. */
        if (error && error != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
            return (KafkaEvent){ KAFKA_TROUBLE, .text = describe_trouble(client) };
    }
    return (KafkaEvent){ KAFKA_QUIET };
}

KafkaPlaces kafka_offered(KafkaClient *client, Arena *arena)
{
    PartitionList *list = lib.rd_kafka_event_topic_partition_list(client->event);
    pulse_rest();
    rd_kafka_resp_err_t error = list->cnt ? lib.rd_kafka_committed(client->handle, list, OFFSETS_TIMEOUT_MS) : 0;
    pulse_resume();
    check(error, "tell the group's offsets");
    KafkaPlaces places = { 0 };
    for (const rd_kafka_topic_partition_t *item = list->elems; places.count < (u32)list->cnt; item++) {
        check(item->err, "tell the group's offsets");
        LIST_ADD(arena, &places,
                 (KafkaPlace){ str_copy(arena, str_of(item->topic)), item->partition, MAX(item->offset, NO_OFFSET) });
    }
    return places;
}

void kafka_accept(KafkaClient *client, KafkaPlaces places)
{
    PartitionList *list = list_of(places);
    rd_kafka_resp_err_t error = lib.rd_kafka_assign(client->handle, list);
    destroy_list(list);
    check(error, "start on its partitions");
    client->owes_answer = false;
}

/* A seek wakes the thread of the partition's broker. */
void kafka_resume(KafkaClient *client, KafkaPlaces places)
{
    PartitionList *list = list_of(places);
    lib.rd_kafka_error_destroy(lib.rd_kafka_seek_partitions(client->handle, list, 0));
    destroy_list(list);
}

void kafka_commit(KafkaClient *client, KafkaPlaces places)
{
    PartitionList *list = list_of(places);
    lib.rd_kafka_commit(client->handle, list, true);
    destroy_list(list);
}

void kafka_watermarks(KafkaClient *client, const KafkaPlace *place, i64 *low, i64 *high)
{
    if (lib.rd_kafka_get_watermark_offsets(client->handle, place->topic.data, place->partition, low, high))
        *low = *high = NO_OFFSET;
}

KafkaClient *kafka_open_producer(Arena *arena, const KafkaOptions *options)
{
    KafkaClient *client = configure(arena, options, RD_KAFKA_EVENT_DR);
    set(client, "enable.idempotence", "true");
    set(client, "queue.buffering.max.kbytes", "65536");
    set_number(client, "message.timeout.ms", options->delivery_timeout_ms);
    start(client, RD_KAFKA_PRODUCER);
    client->queue = lib.rd_kafka_queue_get_main(client->handle);
    client->topic = lib.rd_kafka_topic_new(client->handle, options->topics.items[0].data, NULL);
    if (!client->topic)
        check(lib.rd_kafka_last_error(), "use the topic");
    return client;
}

static void await_deliveries(Context *context, KafkaClient *client)
{
    Error *trouble = &client->trouble;
    context_check(context);
    pulse_rest();
    rd_kafka_event_type_t type = poll_queue(client, DELIVERY_TICK_MS);
    pulse_resume();
    if (type == RD_KAFKA_EVENT_ERROR && lib.rd_kafka_event_error(client->event) != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
        error_set(trouble, NETWORK_ERROR, " (%s)", describe_trouble(client).data);
    if (trouble->code && client->has_refused_host)
        fail(UNACCEPTABLE_URL, "Kafka did not take all the messages%s", trouble->message);
    for (const rd_kafka_message_t *message;
         type == RD_KAFKA_EVENT_DR && (message = lib.rd_kafka_event_message_next(client->event));) {
        client->undelivered--;
        if (message->err)
            fail(NETWORK_ERROR, "Kafka did not take all the messages: %s%s", lib.rd_kafka_err2str(message->err),
                 trouble->message);
    }
}

void kafka_produce(Context *context, KafkaClient *client, Str text, Str key, i64 timestamp_ms)
{
    rd_kafka_resp_err_t error;
    while ((error = lib.rd_kafka_producev(
                client->handle, RD_KAFKA_V_RKT(client->topic), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                RD_KAFKA_V_VALUE((char *)text.data, text.size), RD_KAFKA_V_KEY(key.data, key.size),
                RD_KAFKA_V_TIMESTAMP(timestamp_ms), RD_KAFKA_V_END)) == RD_KAFKA_RESP_ERR__QUEUE_FULL)
        await_deliveries(context, client);
    check(error, "take a message");
    client->undelivered++;
}

void kafka_flush(Context *context, KafkaClient *client)
{
    while (client->undelivered)
        await_deliveries(context, client);
}

#endif
