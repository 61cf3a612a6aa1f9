/* The table engines. All that store rows keep them in the same parts. */
#pragma once

#include "sql/context.h"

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

    /* These have no parts. */
    ENGINE_NULL,
    ENGINE_VIEW, /* a plain view, or a materialized one that writes TO another table */
} Engine;

const char *engine_name(Engine engine);
/* Fails with UNKNOWN_STORAGE, or with NOT_IMPLEMENTED for an engine of ClickHouse's that Stoa lacks. */
Engine engine_find(Context *context, Str name);
u32 engine_most_arguments(Engine engine);

static inline bool engine_is_merge_tree(Engine engine)
{
    return engine < ENGINE_MEMORY;
}

static inline bool engine_folds(Engine engine)
{
    return engine_is_merge_tree(engine) && engine != ENGINE_MERGE_TREE;
}

static inline bool engine_has_parts(Engine engine)
{
    return engine < ENGINE_NULL;
}
