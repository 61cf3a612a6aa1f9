/* Feeds a Kafka table's views with its waiting messages, and commits their rows together with the offsets. */
#pragma once

#include "sql/engines/kafka/consumer.h"

/* Stores as many as it can at once. If it fails, none is stored. */
void ingest_messages(Context *context, KafkaConsumer *consumer);
