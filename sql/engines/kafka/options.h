/* What a Kafka table's definition says: its arguments, its named collection and its settings. */
#pragma once

#include "sql/engines/table.h"
#include "sql/formats/format.h"
#include "sql/outside/arguments.h"

/* One of librdkafka's. */
typedef struct {
    const char *name;
    const char *value;
} KafkaProperty;

typedef struct {
    Str brokers;
    Names topics;
    Str group;
    LIST(KafkaProperty) properties; /* of any client */
    u64 session_timeout_ms;
    u64 delivery_timeout_ms;

    const Format *format;
    SettingChanges format_settings;
    u64 flush_interval_ms;
    u32 batch_messages;
    u64 skipped_messages; /* in a batch */
    u64 rows_per_message;
    bool streams_errors;
    bool keeps_tombstones;
} KafkaOptions;

/* The result is in the region. */
const KafkaOptions *kafka_options(Context *context, const Table *table, Caller caller);
/* The query's settings with the table's for its format, in the region. */
const Settings *kafka_format_settings(Context *context, const KafkaOptions *options);
/* Fails unless the configuration lets the server reach each of the listed brokers. */
void kafka_check_brokers(const KafkaOptions *options);
/* For a new or altered table. It connects to nothing. */
void kafka_check_table(Context *context, const Table *table);
