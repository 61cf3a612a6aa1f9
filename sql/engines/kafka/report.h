/* How the consumer's process tells system.kafka_consumers of its tables. */
#pragma once

#include "runtime/ipc/bulletin.h"
#include "sql/engines/kafka/consumer.h"

/* Tables that do not fit show as if they were not being read. */
#define KAFKA_REPORT_BYTES (512 * KIB)

typedef LIST(KafkaConsumer *) KafkaConsumers;

/* KafkaReporter reporter = { bulletin, scratch, { arena } }; */
typedef struct {
    Bulletin *bulletin;
    Arena *scratch;
    Buffer last;
} KafkaReporter;

/* Posts only what differs from the last report. If memory is short, that one stays. */
void kafka_report_post(KafkaReporter *reporter, KafkaConsumers consumers);
