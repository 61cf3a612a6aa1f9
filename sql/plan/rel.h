/* The logical plan: a tree of relational operators, in the query's region. */
#pragma once

#include "runtime/column/sort.h"
#include "sql/aggregates/aggregate.h"
#include "sql/plan/relation.h"

#define NO_LIMIT UINT64_MAX

typedef enum {
    REL_SCAN,       /* fields[i] is the relation's column scanned[i] */
    REL_FILTER,     /* the input's rows where `condition` is neither zero nor NULL */
    REL_PROJECT,    /* fields[i] is exprs[i] */
    REL_AGGREGATE,  /* the fields are the keys (`exprs`) and then the aggregates; one row if there is no key */
    REL_DISTINCT,   /* the first row with each value of `exprs`, in the input's order */
    REL_SORT,       /* the input's rows by `order`, whose `column` is a ColumnId of the input */
    REL_LIMIT,      /* with an `order`, also the rows after the last that tie with it; the input is in that order */
    REL_LIMIT_BY,   /* `limit` rows after `offset` for each value of `exprs`, in the input's order */
    REL_JOIN,       /* fields of both inputs, under the same ids; a side with no match has its types' defaults */
    REL_ARRAY_JOIN, /* fields of the input and then, for each array in `exprs`, its element: a row for each */
    REL_WINDOW,     /* the input's fields and then the `aggregates`, each over its row's frame */
    REL_UNION,      /* the rows of each input in turn; their fields match this one's by position and type */
} RelKind;

/* Whose rows stay when nothing matches them: INNER, LEFT, RIGHT and FULL. */
typedef enum { KEEP_NEITHER, KEEP_LEFT, KEEP_RIGHT, KEEP_BOTH } KeptSides;
/* SEMI and ANTI go with LEFT or RIGHT, ANY not with FULL, and ASOF with INNER or LEFT. */
typedef enum { PAIR_ALL, PAIR_ANY, PAIR_SEMI, PAIR_ANTI, PAIR_ASOF } Pairing;

/* An equality that the optimiser has taken out of a join's condition. Both sides have the same type. */
typedef struct {
    const Expr *left;
    const Expr *right;
    bool nulls_match;
} JoinKey;

typedef struct {
    KeptSides kind;
    Pairing pairing;
    LIST(JoinKey) keys;
    /* ASOF: the last key is instead left >= right, or with `looks_ahead` left <= right. */
    bool looks_ahead;
    bool is_strict; /* > or < */
    bool is_global; /* the right side is to be sent to the left side's shards */
} JoinSpec;

typedef enum { EDGE_UNBOUNDED, EDGE_CURRENT_ROW, EDGE_PRECEDING, EDGE_FOLLOWING } EdgeKind;

typedef struct {
    EdgeKind kind;
    u64 offset;
} FrameEdge;

/* The first `partition_count` keys of the operator's `order` are PARTITION BY, and the rest ORDER BY. */
typedef struct {
    u32 partition_count;
    bool counts_rows; /* ROWS rather than RANGE */
    FrameEdge start;
    FrameEdge end;
} WindowSpec;

typedef struct Rel Rel;
struct Rel {
    RelKind kind;
    Fields fields; /* what it gives: a column that is passed on keeps its id, and a computed one has a new id */
    LIST(Rel *) inputs;

    const Relation *relation;
    LIST(ScanColumn) scanned;
    const Expr *condition; /* a native number or Nothing, perhaps Nullable; NULL in a cross join */
    Exprs exprs;
    LIST(const AggregateCall *) aggregates;
    LIST(SortKey) order;
    u64 limit;
    u64 offset;
    JoinSpec join;
    WindowSpec window;
    bool reports_rows; /* a LIMIT whose input counts as the query's rows_before_limit */
    bool keeps_empty;  /* LEFT ARRAY JOIN */
    bool by_element;   /* an ARRAY JOIN of one constant that repeats each block, not each row, for every element */
};

/* An id that no other column of this query has. */
ColumnId rel_new_column(Context *context);
/* With `limit` NO_LIMIT. `input` may be NULL. A kind that passes on its input's fields starts with them. */
Rel *rel_new(Context *context, RelKind kind, Rel *input);
/* The input itself if `condition` is NULL. */
Rel *rel_filter(Context *context, Rel *input, const Expr *condition);
/* A PROJECT that passes on these of its input's fields, in this order. More can be added to it. */
Rel *rel_pass_on(Context *context, Rel *input, Fields fields);
Rel *rel_join(Context *context, Rel *left, Rel *right, KeptSides kind, Pairing pairing, const Expr *condition);
/* Scans every column; unused ones are dropped later. */
Rel *rel_scan(Context *context, const Relation *relation);
/* Adds an expression to a PROJECT, or a key to an AGGREGATE, and returns the column that holds it. */
const Expr *rel_add_expr(Context *context, Rel *rel, Str name, const Expr *expr);
const Expr *rel_add_array(Context *context, Rel *array_join, Str name, const Expr *array);
/* To a WINDOW, or to an AGGREGATE after all its keys. */
const Expr *rel_add_aggregate(Context *context, Rel *rel, Str name, const AggregateCall *call);

/* Whether all its fields are its input's. */
bool rel_passes_fields(const Rel *rel);
bool rel_sorts_by(const Rel *sort, ColumnId column);
/* The SORT in whose order its rows come, or NULL. */
const Rel *rel_sort_beneath(const Rel *rel);
/* expr_rewrite() and expr_walk() on each of this one operator's expressions. */
void rel_rewrite_exprs(Context *context, Rel *rel, const Expr *replace(void *data, const Expr *expr), void *data);
void rel_walk_exprs(Context *context, const Rel *rel, bool visit(void *data, const Expr *expr), void *data);
/* A tree with the same column ids that shares no list with this one. */
Rel *rel_copy(Context *context, const Rel *rel);
