/* Something that FROM can read: a table, a table function or a system table. It lives in the query's region. */
#pragma once

#include "sql/exec/pipeline.h"
#include "sql/plan/expr.h"

typedef struct {
    u32 position;
    bool lengths_only; /* a string's size in bytes, as UInt64; asked for only if the relation `has_lengths` */
    bool row_numbers;  /* instead of a column: a UInt64 that is the same for a row in every scan of this relation */
    Str path;          /* if set, a JSON's values at that path, as Dynamic; also only if the relation `has_lengths` */
} ScanColumn;

typedef struct {
    const ScanColumn *columns; /* the columns of the blocks, in order; there may be none */
    u32 column_count;

    /* Hints, which a source may ignore. */
    const Expr *condition; /* over column positions, or NULL: rows that fail it will be dropped */
    bool last_first;       /* order does not matter, and the last rows are the likeliest to be wanted */
    u64 limit;             /* unless 0, only this many of the rows that pass `condition` will be used */
} ScanRequest;

typedef struct Relation Relation;
struct Relation {
    Str database; /* empty for a table function */
    Str name;
    Fields fields;    /* ids are positions */
    u32 hidden_count; /* the last fields, which `*` leaves out: _part, _file */
    bool has_lengths;
    bool has_row_numbers;
    u64 estimated_rows; /* 0 if unknown */
    /* Called by the planner. The source and all that it points to are in the region. */
    Source *(*scan)(Context *context, const Relation *relation, const ScanRequest *request);
    bool promises_order; /* as numbers() does, and a table does not */
};

/* Rows that are already in the region. */
const Relation *relation_of_blocks(Context *context, Str name, Fields fields, const Block *blocks, u32 count);
