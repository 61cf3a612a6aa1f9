/* The table engines. All that store rows keep them in the same parts. */
#pragma once

#include "sql/context.h"
#include "sql/syntax/ast.h"

typedef enum {
    ENGINE_MERGE_TREE,
    /* These fold rows that have the same sorting key. */
    ENGINE_REPLACING,
    ENGINE_COLLAPSING,
    ENGINE_VERSIONED_COLLAPSING,
    ENGINE_SUMMING,
    ENGINE_AGGREGATING,
    ENGINE_COALESCING,

    /* These have no keys. */
    ENGINE_MEMORY, /* its `stored` record is transient */
    ENGINE_LOG,
    ENGINE_TINY_LOG,
    ENGINE_STRIPE_LOG,
    ENGINE_SET,
    ENGINE_FILE, /* without a path */

    /* These are sorted by the key that their rows are looked up by. */
    ENGINE_KEY_VALUE, /* EmbeddedRocksDB: it folds as ENGINE_REPLACING does, and is always read as FINAL */
    ENGINE_JOIN,
    ENGINE_DICTIONARY, /* made by CREATE DICTIONARY; its parts are the loaded copy */

    /* These have no parts. */
    ENGINE_NULL,
    ENGINE_VIEW, /* a plain view, or a materialized one that writes TO another table */

    /* These read their rows from somewhere else. */
    ENGINE_MERGE,
    ENGINE_BUFFER, /* it holds nothing back: rows go straight to its destination */
    ENGINE_FILE_AT_PATH,
    ENGINE_URL,
    ENGINE_S3,
    ENGINE_OF_DICTIONARY, /* ENGINE = Dictionary(name) */
    ENGINE_RANDOM,
    ENGINE_POSTGRESQL,
    ENGINE_DISTRIBUTED,
    ENGINE_KAFKA,
    ENGINE_OF_FUNCTION, /* AS numbers(10) */
    ENGINE_COUNT,
} Engine;

const char *engine_name(Engine engine);
/* After ENGINE =. */
bool engine_can_be_named(Engine engine);
/* Fails with UNKNOWN_STORAGE, or with NOT_IMPLEMENTED for an engine of ClickHouse's that Stoa lacks. */
Engine engine_find(Context *context, const Node *call);
/* Whether it is the Replicated form of the engine that engine_find() gives. */
bool engine_is_replicated(const Node *call);
bool engine_takes_settings(Engine engine);
u32 engine_most_arguments(Engine engine);

static inline bool engine_is_merge_tree(Engine engine)
{
    return engine < ENGINE_MEMORY;
}

static inline bool engine_folds(Engine engine)
{
    return (engine_is_merge_tree(engine) && engine != ENGINE_MERGE_TREE) || engine == ENGINE_KEY_VALUE;
}

static inline bool engine_takes_final(Engine engine)
{
    return engine_is_merge_tree(engine) && engine_folds(engine);
}

static inline bool engine_has_parts(Engine engine)
{
    return engine < ENGINE_NULL;
}

static inline bool engine_is_indirect(Engine engine)
{
    return engine >= ENGINE_MERGE;
}
