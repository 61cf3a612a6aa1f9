/* What a file of aggregate functions provides: a table of these, ending in an empty row. */
#pragma once

#include "sql/aggregates/ops.h"

typedef struct Aggregate Aggregate;

typedef struct {
    const Aggregate *function;
    Exprs parameters; /* constants */
    u32 count;
    const Type **types; /* never LowCardinality or Nullable: rows with a NULL argument are skipped.
                         * A function that `takes_nulls` sees Nullable, and the NULLs. */
} Signature;

struct Aggregate {
    AggregateInfo info;
    u32 min_arguments;
    u32 max_arguments;
    /* Checks the types, and returns ops in the region. */
    const AggregateOps *(*bind)(Context *context, const Signature *signature);
    int variant; /* tells apart functions that share a bind() */
    u32 max_parameters;
    bool never_null; /* gives its default rather than NULL when every row was skipped */
    bool takes_nulls;
    bool keeps_result_type; /* Nullable arguments do not make it Nullable, though NULL itself gives NULL */
    const char *form; /* if set, states are interchangeable among functions with this form, whatever the parameters */
};

/* The `info` of a row. */
#define ABOUT(its_name, its_doc, sql, result, ...)                        \
    {                                                                     \
        its_name, .doc = its_doc, .example = { sql, result }, __VA_ARGS__ \
    }

#define AGGREGATE_FAMILY(name) extern const Aggregate name##_aggregates[];
#include "sql/aggregates/families.def"
#undef AGGREGATE_FAMILY

/* The ops of another function, over one argument. */
const AggregateOps *ops_of(Context *context, const char *name, const Type *argument);
/* The type that sum() gives for a number or Decimal. */
const Type *sum_type(Context *context, const Type *type);

/* A function without combinators, or NULL. */
const Aggregate *aggregate_find(Str name);
_Noreturn void signature_refuse(Context *context, const Signature *signature, u32 index, const char *wanted);
