#include "sql/engines/kafka/producer.h"

#include "sql/engines/kafka/client.h"
#include "sql/engines/merge_engine.h"
#include "sql/formats/write/single_row.h"
#include "sql/host.h"

/* Each batch waits for the brokers' answers, so that the next executor's messages come after it. */
#define BATCH_ROWS (1 << 20)

typedef struct {
    Sink sink;
    const KafkaOptions *options;
    const Settings *settings;
    Sink *rows; /* the format's */
    RowWrite *write_row;
    u32 key;
    u32 timestamp;
} KafkaSink;

typedef struct {
    Context context; /* with the format's settings */
    const KafkaSink *sink;
    void *rows;
    Buffer text;
    KafkaClient *client; /* NULL until there are rows */
} Producer;

static void *open_producer(Context *context, Sink *base)
{
    const KafkaSink *sink = (const KafkaSink *)base;
    Producer *producer = ARENA_NEW(context->arena, Producer, *context, sink, .text = { context->arena });
    producer->context.settings = sink->settings;
    producer->rows = sink->rows->open(&producer->context, sink->rows);
    return producer;
}

static Str key_of(const KafkaSink *sink, const Block *block, u32 row)
{
    if (sink->key == NO_COLUMN || vector_is_null(block->columns[sink->key], row))
        return (Str){ 0 };
    return vector_str(block->columns[sink->key], row);
}

static i64 timestamp_of(const KafkaSink *sink, const Block *block, u32 row)
{
    if (sink->timestamp == NO_COLUMN || vector_is_null(block->columns[sink->timestamp], row))
        return 0;
    return vector_integer(block->columns[sink->timestamp], row) * 1000;
}

static void write_block(void *state, Pipe *pipe, const Block *block)
{
    Producer *producer = state;
    const KafkaSink *sink = producer->sink;
    if (!producer->client)
        producer->client = kafka_open_producer(producer->context.arena, sink->options);
    pipe_wait_turn(pipe);
    for (u32 row = 0; row < block->rows;) {
        u32 first = row;
        Str key = key_of(sink, block, first);
        producer->text.size = 0;
        do {
            sink->write_row(producer->rows, &producer->text, block->columns, row++);
        } while (row < block->rows && row - first < sink->options->rows_per_message &&
                 str_equal(key, key_of(sink, block, row)));
        kafka_produce(&producer->context, producer->client, buffer_finish(&producer->text), key,
                      timestamp_of(sink, block, first));
    }
}

static void end_batch(void *state, Pipe *pipe)
{
    Producer *producer = state;
    if (producer->client)
        kafka_flush(&producer->context, producer->client);
}

static u32 column_of_type(const Table *table, const char *name, TypeId type)
{
    const Field *field = field_named(table->fields, str_of(name));
    return field && field->type->id == type ? field->id : NO_COLUMN;
}

Sink *kafka_sink(Context *context, const Table *table)
{
    const KafkaOptions *options = kafka_options(context, table, CALLED_BY_TABLE);
    const Format *format = options->format;
    if (options->topics.count > 1)
        fail(NOT_IMPLEMENTED, "`%s` has several topics, so it can only be read", table->stored.name.data);
    if (!row_write_of(format))
        fail(NOT_IMPLEMENTED, "A Kafka table can write only formats that go row after row, and not %s", format->name);
    if (options->rows_per_message > 1 && !rows_can_follow(format))
        fail(NOT_IMPLEMENTED, "In the format %s, kafka_max_rows_per_message can only be 1", format->name);
    context->host->forbid_retry(context);
    Context formatting = *context;
    formatting.settings = kafka_format_settings(context, options);
    KafkaSink sink = {
        { open_producer, write_block, end_batch, .batch_rows = BATCH_ROWS },
        options,
        formatting.settings,
        format->write(&formatting, format, table->fields, NULL),
        row_write_of(format),
        column_of_type(table, "_key", TYPE_STRING),
        column_of_type(table, "_timestamp", TYPE_DATETIME),
    };
    return arena_copy(context->shared, &sink, sizeof sink);
}
