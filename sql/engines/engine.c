#include "sql/engines/engine.h"

#include "runtime/base/suggest.h"
#include "sql/engines/words.h"

#define REPLICATED "Replicated"

static const struct {
    const char *name;
    u32 most_arguments;
} engines[] = {
    [ENGINE_MERGE_TREE] = { "MergeTree" },
    [ENGINE_REPLACING] = { "ReplacingMergeTree", 2 },
    [ENGINE_COLLAPSING] = { "CollapsingMergeTree", 1 },
    [ENGINE_VERSIONED_COLLAPSING] = { "VersionedCollapsingMergeTree", 2 },
    [ENGINE_SUMMING] = { "SummingMergeTree", 1 },
    [ENGINE_AGGREGATING] = { "AggregatingMergeTree" },
    [ENGINE_COALESCING] = { "CoalescingMergeTree", 1 },
    [ENGINE_MEMORY] = { "Memory" },
    [ENGINE_LOG] = { "Log" },
    [ENGINE_TINY_LOG] = { "TinyLog" },
    [ENGINE_STRIPE_LOG] = { "StripeLog" },
    [ENGINE_SET] = { "Set" },
    [ENGINE_FILE] = { "File", 1 },
    [ENGINE_KEY_VALUE] = { "EmbeddedRocksDB", 3 },
    [ENGINE_JOIN] = { "Join", UINT32_MAX },
    [ENGINE_DICTIONARY] = { "Dictionary" },
    [ENGINE_NULL] = { "Null" },
    [ENGINE_VIEW] = { "View" },
    [ENGINE_MERGE] = { "Merge", 2 },
    [ENGINE_BUFFER] = { "Buffer", 12 },
    [ENGINE_FILE_AT_PATH] = { "File", 2 },
    [ENGINE_URL] = { "URL", UINT32_MAX },
    [ENGINE_S3] = { "S3", UINT32_MAX },
    [ENGINE_OF_DICTIONARY] = { "Dictionary", 1 },
    [ENGINE_RANDOM] = { "GenerateRandom", 3 },
    [ENGINE_DISTRIBUTED] = { "Distributed", 5 },
    [ENGINE_POSTGRESQL] = { "PostgreSQL", UINT32_MAX },
    [ENGINE_KAFKA] = { "Kafka", UINT32_MAX },
    [ENGINE_OF_FUNCTION] = { "Proxy" },
};

static const char missing_engines[] = "GraphiteMergeTree MySQL SQLite KeeperMap";

const char *engine_name(Engine engine)
{
    return engines[engine].name;
}

u32 engine_most_arguments(Engine engine)
{
    return engines[engine].most_arguments;
}

bool engine_can_be_named(Engine engine)
{
    return engine != ENGINE_DICTIONARY && engine != ENGINE_VIEW && engine != ENGINE_OF_FUNCTION;
}

bool engine_takes_settings(Engine engine)
{
    return engine_is_merge_tree(engine) || engine == ENGINE_JOIN || engine == ENGINE_SET || engine == ENGINE_KAFKA ||
           engine == ENGINE_KEY_VALUE;
}

bool engine_is_replicated(const Node *call)
{
    return str_starts_with(call->name, STR(REPLICATED)) && str_ends_with(call->name, STR("MergeTree"));
}

Engine engine_find(Context *context, const Node *call)
{
    size_t skipped = engine_is_replicated(call) ? strlen(REPLICATED) : 0;
    Str name = str_slice(call->name, skipped, call->name.size - skipped);
    for (Engine engine = 0; engine < ENGINE_COUNT; engine++)
        if (engine_can_be_named(engine) && str_is(name, engines[engine].name))
            return engine == ENGINE_FILE && call->arguments.count > 1 ? ENGINE_FILE_AT_PATH : engine;
    if (word_is_among(name, missing_engines))
        fail(NOT_IMPLEMENTED, "The table engine %.*s is not supported", STR_ARG(call->name));
    Suggestion nearest = { name };
    for (Engine engine = 0; engine < ENGINE_COUNT; engine++)
        if (engine_can_be_named(engine))
            suggestion_offer(&nearest, str_of(engines[engine].name));
    fail(UNKNOWN_STORAGE, "Unknown table engine `%.*s`%s", STR_ARG(call->name),
         suggestion_text(context->arena, &nearest));
}
