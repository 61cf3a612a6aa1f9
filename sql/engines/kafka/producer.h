/* Sends a Kafka table's new rows to its topic, in their order. What has been sent stays so if the query then fails. */
#pragma once

#include "sql/engines/table.h"
#include "sql/exec/pipeline.h"

/* Takes blocks that start with the table's fields. */
Sink *kafka_sink(Context *context, const Table *table);
