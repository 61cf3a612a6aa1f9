/* One Kafka table's member of its group, and the messages that it has fetched and not yet stored. It is private to the
 * consumer's process, and holds nothing that is not also in the catalog or on the brokers. */
#pragma once

#include "runtime/base/buffer.h"
#include "sql/engines/kafka/bookmark.h"

#define KEPT_EXCEPTIONS 10

typedef struct {
    KafkaPlace stored; /* the first message that is not, or NO_OFFSET if the group is new to it */
    i64 bookmarked;    /* what the bookmarks said when this consumer last read or moved them */
    i64 expected;      /* the next to be fetched, or NO_OFFSET */
} KafkaPartition;

typedef struct {
    u32 start; /* of its text, key and headers, which follow one another */
    u32 text_size;
    u32 key_size;
    u32 headers_size;
    u32 partition; /* in the consumer's list */
    bool is_tombstone;
    i64 offset;
    i64 timestamp_ms;
} KafkaMessage;

typedef struct {
    u64 time; /* seconds since 1970 */
    Error error;
} KafkaException;

/* Times are seconds since 1970. */
typedef struct {
    u64 last_poll_time, messages_read;
    u64 last_commit_time, commits;
    u64 last_rebalance_time, revocations, assignments;
    u64 broken_messages;
} KafkaTallies;

typedef struct {
    Arena *arena;
    u64 table;
    Event *news;
    char name[512]; /* for the log */
    KafkaTallies tallies;
    u64 exception_count;
    KafkaException exceptions[KEPT_EXCEPTIONS]; /* a ring */

    bool is_wanted; /* the table has views */
    u32 failures;   /* in a row */
    u64 retry_ns;
    u32 batch_messages;
    u64 flush_interval_ns;

    Arena *session; /* holds the client */
    KafkaClient *client;
    Str connection; /* tells whether new options need a new client */
    Str stream;

    Arena *assignment;
    LIST(KafkaPartition) partitions;
    u32 last_partition;
    u64 announce_ns; /* when to send the group's offsets again, or 0 */

    Arena *batch;
    Buffer bytes;
    LIST(KafkaMessage) messages;
    u64 taken_messages; /* since the library's queue was last empty */
    u64 taken_bytes;
    u32 stored_count; /* of those */
    u32 stride;       /* the most to store at once */
    u32 tried;        /* how many the last attempt could have done with fewer of */
    u64 oldest_ns;
    bool was_full; /* the batch before this one */
} KafkaConsumer;

/* Destroying its `arena` ends it. `news` is notified when it has something to poll. */
KafkaConsumer *consumer_create(Arena *parent, u64 table, Event *news);
/* Joins, rejoins or leaves the group, as the table and its views now call for. Trouble is noted, as in the next. */
void consumer_configure(Context *context, KafkaConsumer *consumer, const CatalogTable *stored);
/* Takes what has come, until its batch is full. */
void consumer_poll(KafkaConsumer *consumer, CatalogReader *catalog);
/* When it has next to store messages or, without a client, to be configured again. UINT64_MAX for never. */
u64 consumer_due_ns(const KafkaConsumer *consumer);
/* Gives back the memory of a batch that is empty. */
void consumer_cool(KafkaConsumer *consumer);

/* The first `count` of the waiting messages have been committed, with those bookmarks. */
void consumer_advance(KafkaConsumer *consumer, u32 count, const Bookmarks *bookmarks);
/* An attempt to store messages has failed. They are kept. */
void consumer_take_failure(KafkaConsumer *consumer, const Error *error);
/* Leaves the group, to join it afresh. */
void consumer_disconnect(KafkaConsumer *consumer);
/* For the log and system.kafka_consumers. */
void consumer_note(KafkaConsumer *consumer, ErrorCode code, const char *format, ...) PRINTF(3, 4);
/* How many of the partition's messages are not stored, or NO_OFFSET if that is not known. */
i64 consumer_lag(const KafkaConsumer *consumer, const KafkaPartition *partition);

static inline u32 consumer_waiting(const KafkaConsumer *consumer)
{
    return consumer->messages.count - consumer->stored_count;
}
