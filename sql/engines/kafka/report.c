#include "sql/engines/kafka/report.h"

#include "runtime/base/cursor.h"
#include "sql/engines/system/system.h"
#include "sql/host.h"

static void add_signed(Buffer *out, i64 value)
{
    buffer_add(out, &value, sizeof value);
}

static Str describe(Arena *arena, const KafkaConsumer *consumer)
{
    Buffer out = { arena };
    buffer_add_varint(&out, consumer->partitions.count);
    FOR_EACH (partition, consumer->partitions) {
        buffer_add_sized(&out, partition->stored.topic);
        add_signed(&out, partition->stored.partition);
        add_signed(&out, partition->stored.offset);
        add_signed(&out, consumer_lag(consumer, partition));
    }
    u64 kept = MIN(consumer->exception_count, KEPT_EXCEPTIONS);
    buffer_add_varint(&out, kept);
    for (u64 i = consumer->exception_count - kept; i < consumer->exception_count; i++) {
        const KafkaException *exception = &consumer->exceptions[i % KEPT_EXCEPTIONS];
        const Error *error = &exception->error;
        buffer_add_varint(&out, exception->time);
        buffer_add_sized(
            &out, str_format(arena, "Code: %d. %s (%s)", error->code, error->message, error_code_name(error->code)));
    }
    buffer_add(&out, &consumer->tallies, sizeof consumer->tallies);
    buffer_add_byte(&out, consumer->client ? 1 : 0);
    return buffer_finish(&out);
}

typedef struct {
    KafkaReporter *reporter;
    KafkaConsumers consumers;
} Posting;

/* A report is each table's id and description, and then a zero byte. */
static void post(void *data)
{
    enum { FRAME_BYTES = 32 };
    const Posting *posting = data;
    Arena *scratch = posting->reporter->scratch;
    Buffer *last = &posting->reporter->last;
    char *posted = buffer_reserve(last, KAFKA_REPORT_BYTES - last->size) - last->size;
    Buffer report = { scratch };
    FOR_EACH (consumer, posting->consumers) {
        Str description = describe(scratch, *consumer);
        if (report.size + description.size + FRAME_BYTES > KAFKA_REPORT_BYTES)
            continue;
        buffer_add_varint(&report, (*consumer)->table);
        buffer_add_sized(&report, description);
    }
    buffer_add_byte(&report, 0);
    if (!str_equal(buffer_finish(&report), (Str){ posted, last->size })) {
        memcpy(posted, report.data, report.size);
        last->size = report.size;
        bulletin_post(posting->reporter->bulletin, posted);
    }
}

void kafka_report_post(KafkaReporter *reporter, KafkaConsumers consumers)
{
    guard(post, &(Posting){ reporter, consumers }, &(Error){ 0 });
    arena_reset(reporter->scratch);
}

static Cursor description_of(Context *context, Arena *scratch, u64 table)
{
    static const char nothing[2 + sizeof(KafkaTallies) + 1];
    const char *what = "The consumer's report";
    char *report = arena_alloc(scratch, KAFKA_REPORT_BYTES);
    const Bulletin *bulletin = context->host->consumer_reports;
    if (bulletin && bulletin_fetch(bulletin, &(u64){ 0 }, report)) {
        Cursor cursor = cursor_over((Str){ report, KAFKA_REPORT_BYTES }, LOGICAL_ERROR, what);
        for (u64 id; (id = cursor_varint(&cursor));) {
            Str description = cursor_sized(&cursor);
            if (id == table)
                return cursor_over(description, LOGICAL_ERROR, what);
        }
    }
    return cursor_over((Str){ nothing, sizeof nothing }, LOGICAL_ERROR, what);
}

static void add_assignments(Listing *rows, Cursor *cursor)
{
    Builder *topics = listing_next_cell(rows);
    Builder *partitions = listing_next_cell(rows);
    Builder *offsets = listing_next_cell(rows);
    Builder *lags = listing_next_cell(rows);
    u64 count = cursor_varint(cursor);
    bool is_known = count;
    u64 total = 0;
    while (count--) {
        builder_add_str(topics->children, cursor_sized(cursor));
        builder_add_integer(partitions->children, cursor_u64(cursor));
        builder_add_integer(offsets->children, cursor_u64(cursor));
        i64 lag = (i64)cursor_u64(cursor);
        if (lag < 0)
            builder_add_default(lags->children);
        else
            builder_add_integer(lags->children, lag);
        is_known &= lag >= 0;
        total += lag;
    }
    builder_end_array(topics);
    builder_end_array(partitions);
    builder_end_array(offsets);
    builder_end_array(lags);
    listing_add_optional(rows, is_known, total);
}

static void add_exceptions(Listing *rows, Cursor *cursor)
{
    Builder *times = listing_next_cell(rows);
    Builder *texts = listing_next_cell(rows);
    for (u64 count = cursor_varint(cursor); count; count--) {
        builder_add_integer(times->children, cursor_varint(cursor));
        builder_add_str(texts->children, cursor_sized(cursor));
    }
    builder_end_array(times);
    builder_end_array(texts);
}

static void add_consumer(Listing *rows, Arena *scratch, const Table *table)
{
    if (table->engine != ENGINE_KAFKA)
        return;
    Cursor cursor = description_of(rows->context, scratch, table->stored.id);
    listing_add_str(rows, table->stored.database);
    listing_add_str(rows, table->stored.name);
    add_assignments(rows, &cursor);
    add_exceptions(rows, &cursor);
    for (size_t i = 0; i < sizeof(KafkaTallies) / sizeof(u64); i++)
        listing_add_integer(rows, cursor_u64(&cursor));
    listing_add_integer(rows, cursor_u8(&cursor));
}

static void fill_consumers(Context *context, Listing *rows)
{
    add_each_table(context, rows, WITHOUT_PARTS, add_consumer);
}

/* From last_poll_time on, the columns are in KafkaTallies' order. */
const SystemTable system_kafka_consumers = {
    "kafka_consumers", "SystemKafkaConsumers", "The Kafka tables: how far behind each is, and what has gone wrong.",
    "database String, table String, `assignments.topic` Array(String), `assignments.partition_id` Array(Int32),"
    " `assignments.current_offset` Array(Int64), `assignments.lag` Array(Nullable(UInt64)), lag Nullable(UInt64),"
    " `exceptions.time` Array(DateTime), `exceptions.text` Array(String), last_poll_time DateTime,"
    " num_messages_read UInt64, last_commit_time DateTime, num_commits UInt64, last_rebalance_time DateTime,"
    " num_rebalance_revocations UInt64, num_rebalance_assignments UInt64, num_broken_messages UInt64,"
    " is_currently_used UInt8",
    fill_consumers
};
