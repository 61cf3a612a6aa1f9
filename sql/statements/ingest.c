#include "sql/statements/ingest.h"

#include "sql/engines/commit.h"
#include "sql/engines/kafka/arrivals.h"
#include "sql/host.h"
#include "sql/statements/insertion.h"

typedef struct {
    const Arrivals *arrivals;
    u32 count;
    u32 broken_count;
    u32 first_broken;
} Parsed;

static Parsed parse(Context *context, const Table *table, const KafkaOptions *options, const KafkaConsumer *consumer,
                    u32 count)
{
    Parsed parsed = { arrivals_parse(context, table, options, consumer, count), count };
    for (u32 i = 0; i < count; i++)
        if (parsed.arrivals->read.faults[i].code && !parsed.broken_count++)
            parsed.first_broken = i;
    return parsed;
}

/* With more broken messages than may be skipped, only those before the first of them. */
static Parsed parse_acceptable(Context *context, const Table *table, KafkaConsumer *consumer)
{
    const KafkaOptions *options = kafka_options(context, table, CALLED_BY_TABLE);
    context->query->settings = *kafka_format_settings(context, options);
    Parsed parsed = parse(context, table, options, consumer, consumer->tried);
    if (!options->streams_errors && parsed.broken_count > options->skipped_messages) {
        consumer->tried = parsed.first_broken;
        const MessageFault *fault = &parsed.arrivals->read.faults[0];
        if (fault->code)
            fail(fault->code, "%s. To go on, raise kafka_skip_broken_messages to %u, or set kafka_handle_error_mode",
                 fault->text.data, parsed.broken_count);
        parsed = parse(context, table, options, consumer, parsed.first_broken);
    }
    context->query->settings = default_settings;
    return parsed;
}

static Bookmarks moved_bookmarks(Context *context, KafkaConsumer *consumer, const Parsed *parsed)
{
    Bookmarks bookmarks =
        bookmarks_read(context->arena, context->host->catalog(context), consumer->table, consumer->stream);
    FOR_EACH (partition, consumer->partitions) {
        if (bookmarks_furthest(&bookmarks, &partition->stored) != partition->bookmarked) {
            consumer_disconnect(consumer);
            fail(CHANGE_CONFLICT, "Messages of the same partition have been stored meanwhile");
        }
    }
    const KafkaMessage *end = parsed->arrivals->messages + parsed->count;
    for (const KafkaMessage *message = parsed->arrivals->messages; message < end; message++) {
        if (message + 1 < end && message[1].partition == message->partition)
            continue;
        KafkaPlace place = parsed->arrivals->partitions[message->partition];
        place.offset = message->offset + 1;
        bookmarks_set(context->arena, &bookmarks, &place);
    }
    return bookmarks;
}

static void report_broken(KafkaConsumer *consumer, const Parsed *parsed)
{
    const Arrivals *arrivals = parsed->arrivals;
    u32 shown = MIN(parsed->broken_count, KEPT_EXCEPTIONS - 1);
    for (u32 i = parsed->first_broken, left = shown; left; i++) {
        const MessageFault *fault = &arrivals->read.faults[i];
        const KafkaPlace *place = &arrivals->partitions[arrivals->messages[i].partition];
        if (!fault->code)
            continue;
        consumer_note(consumer, fault->code,
                      "The message at offset %ld of partition %d of the topic '%s' is broken: %s",
                      arrivals->messages[i].offset, place->partition, place->topic.data, fault->text.data);
        left--;
    }
    if (shown < parsed->broken_count)
        consumer_note(consumer, INCORRECT_DATA, "%u more messages of that batch are broken",
                      parsed->broken_count - shown);
    consumer->tallies.broken_messages += parsed->broken_count;
}

void ingest_messages(Context *context, KafkaConsumer *consumer)
{
    consumer->tried = MIN(consumer_waiting(consumer), consumer->stride);
    const Table *table = table_reload(context, consumer->table, false);
    if (!table || table->stored.attachment != ATTACHED || !lookup_dependent_views(context, table_name(table)).count) {
        consumer_disconnect(consumer);
        return;
    }
    Parsed parsed = parse_acceptable(context, table, consumer);
    Bookmarks bookmarks = moved_bookmarks(context, consumer, &parsed);
    Change change = commit_begin(context);
    change_add_about(&change, CHANGE_EXPECT_SCHEMA, &table->stored, table->stored.schema_version);
    change_add_about(&change, CHANGE_EXPECT_LINKS, &table->stored, table->stored.links_version);
    bookmarks_save(&bookmarks, &change);
    Insertion insertion = { context };
    insertion_add_arrivals(&insertion, table, &parsed.arrivals->relation);
    if (!insertion_try_commit(&insertion, &change))
        fail(CHANGE_CONFLICT, "The table or its views have changed");
    consumer_advance(consumer, parsed.count, &bookmarks);
    report_broken(consumer, &parsed);
}
