#include "sql/engines/kafka/options.h"

#include <stdlib.h>

#include "sql/cluster/topology.h"
#include "sql/engines/kafka/client.h"
#include "sql/engines/words.h"
#include "sql/formats/value/bytes.h"
#include "sql/outside/reach.h"

#define DEFAULT_PORT 9092
#define LARGEST_BATCH (1 << 20)
#define HOUR_MS 3600000

/* Those that the code below does not read only tune ClickHouse's own threads. */
static const Signature signature = {
    "Kafka",
    PRIVILEGE_KAFKA,
    .positional = "kafka_broker_list kafka_topic_list kafka_group_name kafka_format kafka_row_delimiter kafka_schema "
                  "kafka_num_consumers kafka_max_block_size kafka_skip_broken_messages kafka_commit_every_batch "
                  "kafka_client_id kafka_poll_timeout_ms kafka_poll_max_batch_size kafka_flush_interval_ms",
    .named = "kafka_thread_per_consumer kafka_consumer_reschedule_ms kafka_commit_on_select kafka_handle_error_mode "
             "kafka_max_rows_per_message kafka_security_protocol kafka_sasl_mechanism kafka_sasl_username "
             "kafka_sasl_password kafka_compression_codec kafka_compression_level kafka_session_timeout_ms "
             "kafka_delivery_timeout_ms kafka_keep_tombstones",
    .addressing = "kafka_broker_list kafka_security_protocol kafka_sasl_mechanism",
};

typedef struct {
    Context *context;
    OutsideArguments arguments;
    KafkaOptions *options;
} Resolution;

static bool is_format_setting(Str name)
{
    return str_starts_with(name, STR("format_")) || str_starts_with(name, STR("input_format_")) ||
           str_starts_with(name, STR("output_format_")) ||
           word_is_among(name, "date_time_input_format date_time_output_format");
}

/* SETTINGS are more arguments, so that the rules for a named collection hold for them too. */
static const Node *call_with_settings(Context *context, const EngineClauses *storage, KafkaOptions *options)
{
    Arena *arena = context->arena;
    Node *call = arena_copy(arena, storage->engine, sizeof *call);
    call->arguments.capacity = 0;
    FOR_EACH (setting, storage->settings) {
        if (str_starts_with(setting->name, STR("input_format_allow_errors")))
            fail(BAD_ARGUMENTS, "A Kafka table skips messages by kafka_skip_broken_messages, and not by %.*s",
                 STR_ARG(setting->name));
        const Node *sides[] = { node_word(arena, setting->name), node_string(arena, setting->value) };
        if (is_format_setting(setting->name))
            LIST_ADD(context->shared, &options->format_settings, *setting);
        else
            LIST_ADD(arena, &call->arguments, node_call(arena, STR("equals"), sides, COUNT_OF(sides)));
    }
    return call;
}

static Str text_of(const Resolution *resolution, const char *key, const char *usual)
{
    Str text = outside_text(resolution->context, resolution->arguments, key);
    if (text.size && memchr(text.data, 0, text.size))
        fail(BAD_ARGUMENTS, "%s cannot hold a zero byte", key);
    if (!text.size && !usual)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "A Kafka table needs %s", key);
    return text.size ? text : str_of(usual);
}

/* There is no {table}, since a rename would then move the table to another group or topic. */
static Str expanded_text_of(const Resolution *resolution, const char *key, const char *usual)
{
    Arena *shared = resolution->context->shared;
    return str_copy(shared, topology_expand(shared, text_of(resolution, key, usual), STR("")));
}

/* 0 stands for the usual one, as in ClickHouse. */
static u64 number_of(const Resolution *resolution, const char *key, u64 usual, u64 most)
{
    Str text = text_of(resolution, key, "0");
    if (most == 1 && word_is_among(text, "true false"))
        return str_is(text, "true");
    u64 value = strtoull(text.data, NULL, 10);
    if (bytes_skip_digits(text.data, str_end(text)) != str_end(text) || value > most)
        fail(BAD_ARGUMENTS, "%s takes a number up to %lu, not '%s'", key, most, text.data);
    return value ? value : usual;
}

/* `choices` are separated by spaces, and the first is the usual one. */
static const char *choice_of(const Resolution *resolution, const char *key, const char *choices)
{
    Str text = text_of(resolution, key, "");
    for (Str rest = str_of(choices); rest.size;) {
        Str choice = str_take_until(&rest, ' ');
        if (!text.size || str_equal_ignoring_case(text, choice))
            return str_copy(resolution->context->shared, choice).data;
    }
    fail(BAD_ARGUMENTS, "%s cannot be '%s'. It is one of: %s", key, text.data, choices);
}

static void add_property(const Resolution *resolution, const char *name, const char *value)
{
    if (*value)
        LIST_ADD(resolution->context->shared, &resolution->options->properties, (KafkaProperty){ name, value });
}

static void resolve_connection(const Resolution *resolution)
{
    KafkaOptions *options = resolution->options;
    options->brokers = expanded_text_of(resolution, "kafka_broker_list", NULL);
    options->group = expanded_text_of(resolution, "kafka_group_name", NULL);
    for (Str rest = expanded_text_of(resolution, "kafka_topic_list", NULL); rest.size;) {
        Str topic = bytes_trim(str_take_until(&rest, ','));
        if (!topic.size)
            fail(BAD_ARGUMENTS, "kafka_topic_list has an empty name");
        LIST_ADD(resolution->context->shared, &options->topics, str_copy(resolution->context->shared, topic));
    }
    options->session_timeout_ms = number_of(resolution, "kafka_session_timeout_ms", 10000, 300000);
    options->delivery_timeout_ms = number_of(resolution, "kafka_delivery_timeout_ms", 30000, HOUR_MS);
    add_property(resolution, "bootstrap.servers", options->brokers.data);
    add_property(resolution, "client.id", expanded_text_of(resolution, "kafka_client_id", "stoa").data);
    add_property(resolution, "security.protocol",
                 choice_of(resolution, "kafka_security_protocol", "plaintext ssl sasl_plaintext sasl_ssl"));
    /* Kerberos would run a program, and use credentials that the table was not given. */
    add_property(resolution, "sasl.mechanism",
                 choice_of(resolution, "kafka_sasl_mechanism", "PLAIN SCRAM-SHA-256 SCRAM-SHA-512"));
    add_property(resolution, "sasl.username", text_of(resolution, "kafka_sasl_username", "").data);
    add_property(resolution, "sasl.password", text_of(resolution, "kafka_sasl_password", "").data);
    add_property(resolution, "compression.codec",
                 choice_of(resolution, "kafka_compression_codec", "none gzip snappy lz4 zstd"));
    add_property(resolution, "compression.level", text_of(resolution, "kafka_compression_level", "").data);
}

static void resolve_messages(const Resolution *resolution)
{
    KafkaOptions *options = resolution->options;
    options->format = format_find(resolution->context, text_of(resolution, "kafka_format", NULL));
    Str delimiter = outside_text(resolution->context, resolution->arguments, "kafka_row_delimiter");
    if (delimiter.size > 1 || (delimiter.size && delimiter.data[0] && delimiter.data[0] != '\n'))
        fail(NOT_IMPLEMENTED, "kafka_row_delimiter can only be a line break. The end of a message also ends a row");
    if (text_of(resolution, "kafka_schema", "").size)
        fail(NOT_IMPLEMENTED, "Formats that need kafka_schema are not supported");
    options->flush_interval_ms = number_of(resolution, "kafka_flush_interval_ms", 500, HOUR_MS);
    options->batch_messages =
        MIN(number_of(resolution, "kafka_max_block_size", LARGEST_BATCH, UINT64_MAX), LARGEST_BATCH);
    options->skipped_messages = number_of(resolution, "kafka_skip_broken_messages", 0, UINT64_MAX);
    options->rows_per_message = number_of(resolution, "kafka_max_rows_per_message", 1, UINT64_MAX);
    options->streams_errors = !strcmp(choice_of(resolution, "kafka_handle_error_mode", "default stream"), "stream");
    options->keeps_tombstones = number_of(resolution, "kafka_keep_tombstones", 0, 1);
}

const KafkaOptions *kafka_options(Context *context, const Table *table, Caller caller)
{
    KafkaOptions *options = ARENA_NEW(context->shared, KafkaOptions);
    const Node *call = call_with_settings(context, &table->definition->create.storage, options);
    Resolution resolution = { context, outside_arguments(context, &signature, call, caller), options };
    resolve_connection(&resolution);
    resolve_messages(&resolution);
    return options;
}

const Settings *kafka_format_settings(Context *context, const KafkaOptions *options)
{
    Settings *settings = arena_copy(context->shared, context->settings, sizeof *settings);
    FOR_EACH (setting, options->format_settings)
        settings_set(settings, setting->name, setting->value);
    return settings;
}

void kafka_check_brokers(const KafkaOptions *options)
{
    for (Str rest = options->brokers; rest.size;) {
        Str broker = bytes_trim(str_take_until(&rest, ','));
        const char *colon = memrchr(broker.data, ':', broker.size);
        bool has_port = colon && !str_ends_with(broker, STR("]"));
        char *end = NULL;
        u64 port = has_port ? strtoull(colon + 1, &end, 10) : DEFAULT_PORT;
        Str host = has_port ? str_between(broker.data, colon) : broker;
        if (!host.size || !port || port > UINT16_MAX || (has_port && end != str_end(broker)))
            fail(BAD_ARGUMENTS, "A broker is like host:9092, and not '%.*s'", STR_ARG(broker));
        reach_check_host(host, port);
    }
}

void kafka_check_table(Context *context, const Table *table)
{
    const KafkaOptions *options = kafka_options(context, table, CALLED_BY_USER);
    kafka_need_support();
    kafka_check_brokers(options);
    kafka_format_settings(context, options);
    FOR_EACH (field, table->declared) {
        DefaultKind kind = table_default_kind(table, field->id);
        if (kind != DEFAULT_NONE && kind != DEFAULT_ALIAS)
            fail(BAD_ARGUMENTS, "The column `%s` of a Kafka table cannot have a default. Put that in the view",
                 field->name.data);
    }
}
