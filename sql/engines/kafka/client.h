/* Clients of a Kafka cluster, on librdkafka, which the first of them loads. Each ends with its arena, and connects only
 * to hosts that sql/outside/reach.h allows, also among those that the brokers name. */
#pragma once

#include "sql/engines/kafka/options.h"

#define NO_OFFSET (-1)
/* With this much waiting to be taken, the library stops fetching, and looks again only a second later. */
#define KAFKA_QUEUE_MESSAGES 250000
#define KAFKA_QUEUE_BYTES (48 * MIB)

typedef struct KafkaClient KafkaClient;

typedef struct {
    Str topic; /* followed by a zero byte */
    i32 partition;
    i64 offset;
} KafkaPlace;

typedef LIST(KafkaPlace) KafkaPlaces;

static inline bool kafka_same_partition(const KafkaPlace *a, const KafkaPlace *b)
{
    return a->partition == b->partition && str_equal(a->topic, b->topic);
}

typedef enum {
    KAFKA_QUIET,
    KAFKA_MESSAGE,
    KAFKA_CAUGHT_UP, /* `place` is a partition's end */
    KAFKA_ASSIGNED,  /* answer it with kafka_accept() */
    KAFKA_REVOKED,   /* all partitions are gone */
    KAFKA_TROUBLE,   /* that the library goes on after; `text` says what */
    KAFKA_COMMIT_FAILED,
} KafkaEventKind;

/* What it points to lasts until the next event. */
typedef struct {
    KafkaEventKind kind;
    KafkaPlace place;
    Str text; /* a tombstone's `data` is NULL */
    Str key;
    Str headers;      /* each name and value by buffer_add_sized() */
    i64 timestamp_ms; /* negative if it has none */
} KafkaEvent;

/* Fails if Stoa was built without the library. */
void kafka_need_support(void);

/* Joins the group. `news` is notified when events come. Leaving does not wait for the brokers. */
KafkaClient *kafka_subscribe(Arena *arena, const KafkaOptions *options, Event *news);
/* Never waits. Fails if the client can do no more. */
KafkaEvent kafka_next_event(KafkaClient *client);
/* The partitions on offer, with the group's offsets. It waits a few seconds at most. */
KafkaPlaces kafka_offered(KafkaClient *client, Arena *arena);
/* Starts to read them, and those with NO_OFFSET from their beginning. */
void kafka_accept(KafkaClient *client, KafkaPlaces places);
/* Has fetching go on at once, from the next offsets that have not been taken. Never waits. */
void kafka_resume(KafkaClient *client, KafkaPlaces places);
/* Moves the group's offsets. Never waits. */
void kafka_commit(KafkaClient *client, KafkaPlaces places);
/* The first offset that a partition still has and the one after its last, as last heard; negative if unknown. */
void kafka_watermarks(KafkaClient *client, const KafkaPlace *place, i64 *low, i64 *high);

/* For the first of the topics. */
KafkaClient *kafka_open_producer(Arena *arena, const KafkaOptions *options);
/* A NULL `key.data` is no key, and a timestamp of 0 is now. Waits if much is on its way. */
void kafka_produce(Context *context, KafkaClient *client, Str text, Str key, i64 timestamp_ms);
/* Returns once all in-sync replicas have every message. */
void kafka_flush(Context *context, KafkaClient *client);
