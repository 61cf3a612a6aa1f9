#include "sql/engines/kafka/arrivals.h"

#include "runtime/base/cursor.h"
#include "runtime/column/builder.h"
#include "sql/analysis/analyze.h"

typedef enum {
    TOPIC,
    KEY,
    OFFSET,
    PARTITION,
    TIMESTAMP,
    TIMESTAMP_MS,
    NAMES_OF_HEADERS,
    VALUES_OF_HEADERS,
    RAW_MESSAGE,
    ERROR_TEXT,
    TOMBSTONE,
    VIRTUAL_COUNT
} Virtual;

static const char virtual_columns[] =
    "_topic LowCardinality(String), _key String, _offset UInt64, _partition UInt64, _timestamp Nullable(DateTime),"
    " _timestamp_ms Nullable(DateTime64(3)), `_headers.name` Array(String), `_headers.value` Array(String),"
    " _raw_message String, _error String, _tombstone UInt8";

typedef struct {
    Source source;
    const Arrivals *arrivals;
    const ScanColumn *columns;
    u32 column_count;
} ArrivalSource;

static Str text_of(const Arrivals *arrivals, const KafkaMessage *message)
{
    return (Str){ arrivals->bytes + (message->start - arrivals->first_start), message->text_size };
}

static void add_headers(Builder *lists, Str headers, bool wants_values)
{
    for (Cursor cursor = cursor_over(headers, LOGICAL_ERROR, "A header"); cursor_left(&cursor);) {
        Str name = cursor_sized(&cursor);
        Str value = cursor_sized(&cursor);
        builder_add_view(lists->children, wants_values ? value : name);
    }
    builder_end_array(lists);
}

static void add_virtual(Builder *column, Virtual which, const Arrivals *arrivals, u32 origin)
{
    const KafkaMessage *message = &arrivals->messages[origin];
    const MessageFault *fault = &arrivals->read.faults[origin];
    Str text = text_of(arrivals, message);
    Str key = { text.data + text.size, message->key_size };
    switch (which) {
    case TOPIC:
        return builder_add_view(column, arrivals->partitions[message->partition].topic);
    case KEY:
        return builder_add_view(column, key);
    case OFFSET:
        return builder_add_integer(column, message->offset);
    case PARTITION:
        return builder_add_integer(column, arrivals->partitions[message->partition].partition);
    case TIMESTAMP:
    case TIMESTAMP_MS:
        if (message->timestamp_ms < 0)
            return builder_add_default(column);
        return builder_add_integer(column, message->timestamp_ms / (which == TIMESTAMP ? 1000 : 1));
    case NAMES_OF_HEADERS:
    case VALUES_OF_HEADERS:
        return add_headers(column, (Str){ key.data + key.size, message->headers_size }, which == VALUES_OF_HEADERS);
    case RAW_MESSAGE:
        return builder_add_view(column, str_slice(text, 0, fault->code ? text.size : 0));
    case ERROR_TEXT:
        return builder_add_view(column, fault->code ? fault->text : str_slice(text, 0, 0));
    default:
        return builder_add_integer(column, message->is_tombstone);
    }
}

static const Vector *column_of(Arena *arena, const Arrivals *arrivals, const MessageRows *rows, u32 position)
{
    if (position < arrivals->field_count)
        return rows->values.columns[position];
    Builder column = builder_start(arena, arrivals->relation.fields.items[position].type, rows->values.rows);
    for (u32 row = 0; row < rows->values.rows; row++)
        add_virtual(&column, arrivals->virtuals[position - arrivals->field_count], arrivals, rows->origins[row]);
    return builder_finish(&column);
}

static bool push_block(void *state, u64 task, Pipe *pipe)
{
    const ArrivalSource *source = state;
    const MessageRows *rows = &source->arrivals->read.blocks.items[task];
    Block block = block_new(pipe_arena(pipe), source->column_count, rows->values.rows);
    for (u32 i = 0; i < block.count; i++)
        block.columns[i] = column_of(pipe_arena(pipe), source->arrivals, rows, source->columns[i].position);
    return pipe_push(pipe, &block);
}

static Source *scan_arrivals(Context *context, const Relation *relation, const ScanRequest *request)
{
    const Arrivals *arrivals = (const Arrivals *)relation;
    if (!arrivals->messages)
        fail(QUERY_NOT_ALLOWED, "`%.*s` is a Kafka table, whose messages only materialized views can read",
             STR_ARG(relation->name));
    Source source = { .read = push_block, arrivals->read.blocks.count, relation->estimated_rows };
    const ScanColumn *columns =
        arena_copy(context->shared, request->columns, request->column_count * sizeof *request->columns);
    return &ARENA_NEW(context->shared, ArrivalSource, source, arrivals, columns, request->column_count)->source;
}

static Arrivals *create(Context *context, const Table *table, const KafkaOptions *options)
{
    Arena *shared = context->shared;
    u8 *virtuals = ARENA_ARRAY(shared, u8, VIRTUAL_COUNT);
    Relation relation = {
        table->stored.database, table->stored.name, { table->fields.items, table->fields.count }, .scan = scan_arrivals
    };
    Fields all = structure_parse(shared, str_of(virtual_columns));
    for (Virtual which = 0; which < VIRTUAL_COUNT; which++) {
        const Field *field = &all.items[which];
        bool is_on = which < RAW_MESSAGE || (which == TOMBSTONE ? options->keeps_tombstones : options->streams_errors);
        if (!is_on || table_find_column(table, field->name) != NO_COLUMN)
            continue;
        virtuals[relation.hidden_count++] = which;
        LIST_ADD(shared, &relation.fields, (Field){ relation.fields.count, field->name, field->type });
    }
    return ARENA_NEW(shared, Arrivals, relation, .field_count = table->fields.count, .virtuals = virtuals);
}

/* Executors cannot see the consumer's own memory. */
static void share_messages(Arena *shared, Arrivals *arrivals, const KafkaConsumer *consumer, u32 count)
{
    const KafkaMessage *first = consumer->messages.items + consumer->stored_count;
    size_t size = (count < consumer_waiting(consumer) ? first[count].start : consumer->bytes.size) - first->start;
    arrivals->messages = arena_copy(shared, first, count * sizeof *first);
    arrivals->bytes = size ? arena_copy(shared, consumer->bytes.data + first->start, size) : arena_alloc(shared, 1);
    arrivals->first_start = first->start;
    KafkaPlace *partitions = ARENA_ARRAY(shared, KafkaPlace, consumer->partitions.count);
    for (u32 i = 0; i < consumer->partitions.count; i++) {
        partitions[i] = consumer->partitions.items[i].stored;
        partitions[i].topic = str_copy(shared, partitions[i].topic);
    }
    arrivals->partitions = partitions;
}

const Arrivals *arrivals_parse(Context *context, const Table *table, const KafkaOptions *options,
                               const KafkaConsumer *consumer, u32 count)
{
    if (!options->format->read)
        fail(FORMAT_IS_NOT_SUITABLE_FOR_INPUT, "Format %s can only be written", options->format->name);
    Arrivals *arrivals = create(context, table, options);
    share_messages(context->shared, arrivals, consumer, count);
    Str *texts = ARENA_ARRAY(context->shared, Str, count);
    for (u32 i = 0; i < count; i++)
        texts[i] = arrivals->messages[i].is_tombstone ? (Str){ 0 } : text_of(arrivals, &arrivals->messages[i]);
    arrivals->read = messages_read(context, &(Messages){ options->format, table->fields, texts, count,
                                                         options->streams_errors, options->keeps_tombstones });
    FOR_EACH (block, arrivals->read.blocks)
        arrivals->relation.estimated_rows += block->values.rows;
    return arrivals;
}

const Relation *kafka_relation(Context *context, const Table *table)
{
    return table->arrivals ? table->arrivals
                           : &create(context, table, kafka_options(context, table, CALLED_BY_TABLE))->relation;
}
