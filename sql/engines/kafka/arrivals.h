/* A batch of a Kafka table's messages, as the rows that its views read. */
#pragma once

#include "sql/engines/kafka/consumer.h"
#include "sql/formats/messages.h"

typedef struct {
    Relation relation; /* the table's fields, and then the virtual columns */
    ReadMessages read;
    const KafkaMessage *messages;
    const KafkaPlace *partitions;
    const char *bytes;
    u32 first_start; /* the message's `start` that `bytes` begin at */
    u32 field_count;
    const u8 *virtuals; /* what each further field is */
} Arrivals;

/* Parses the first `count` of the consumer's waiting messages. The result is in the region. */
const Arrivals *arrivals_parse(Context *context, const Table *table, const KafkaOptions *options,
                               const KafkaConsumer *consumer, u32 count);
/* The table's `arrivals`. Without any, a relation of the same fields that refuses to be scanned. */
const Relation *kafka_relation(Context *context, const Table *table);
