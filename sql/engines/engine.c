#include "sql/engines/engine.h"

#include "runtime/base/suggest.h"
#include "sql/engines/words.h"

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
    [ENGINE_NULL] = { "Null" },
    [ENGINE_VIEW] = { "View" },
};

static const char missing_engines[] = "GraphiteMergeTree Merge Set Join File URL Dictionary Buffer Distributed "
                                      "GenerateRandom Kafka S3 PostgreSQL MySQL SQLite EmbeddedRocksDB";

const char *engine_name(Engine engine)
{
    return engines[engine].name;
}

u32 engine_most_arguments(Engine engine)
{
    return engines[engine].most_arguments;
}

Engine engine_find(Context *context, Str name)
{
    for (Engine engine = 0; engine < ENGINE_VIEW; engine++)
        if (str_is(name, engines[engine].name))
            return engine;
    bool replicated = str_starts_with(name, STR("Replicated")) && str_ends_with(name, STR("MergeTree"));
    if (replicated || word_is_among(name, missing_engines))
        fail(NOT_IMPLEMENTED, "The table engine %.*s is not supported", STR_ARG(name));
    Suggestion nearest = { name };
    for (Engine engine = 0; engine < ENGINE_VIEW; engine++)
        suggestion_offer(&nearest, str_of(engines[engine].name));
    fail(UNKNOWN_STORAGE, "Unknown table engine `%.*s`%s", STR_ARG(name), suggestion_text(context->arena, &nearest));
}
