/* Takes a name such as sumForEachIf apart from its end, and binds each combinator around what is left. */
#pragma once

#include "sql/aggregates/family.h"

typedef struct {
    Str name;
    Exprs parameters;
    const Type *const *types;
    u32 count;
    bool is_under_if; /* -If comes next in the name */
} Wanted;

typedef struct {
    const AggregateOps *ops;
    Str name;           /* canonical */
    Str form;           /* equal where states mean the same */
    const Type *merged; /* under -Merge, the type of the states that it takes */
} Bound;

Bound bind_combined(Context *context, Wanted wanted);
/* NULL past the last. */
const char *combinator_suffix(u32 number);

/* Goes after all combinators. It is aggregate_saving() in SQL, by which shards are asked for their states. */
#define SAVED_SUFFIX "Saved"

static inline Str without_saved(Str name)
{
    return str_slice(name, 0, name.size - strlen(SAVED_SUFFIX));
}
