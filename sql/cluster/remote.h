/* Rows that shards compute: a relation that stands for a SELECT, as text. The optimiser moves an operator to the shards
 * by writing it into that text, and scanning the result in its place. */
#pragma once

#include "sql/cluster/destination.h"
#include "sql/engines/read.h"

/* Stand in the text for what differs from one host to the next. In strings and names, these bytes are escaped. */
#define SHARD_NUMBER_MARK "\b"
#define SHARE_MARK "\f"

/* The last clause that a SELECT has. A later one can be added without nesting it. */
typedef enum { UP_TO_FROM, UP_TO_WHERE, UP_TO_END } LastClause;

typedef struct {
    Str sql;
    bool is_name;
    u32 origin; /* the position of the table's column that it is, or NO_COLUMN */
} RemoteColumn;

typedef LIST(RemoteColumn) RemoteColumns;

typedef struct Remote {
    Relation relation;
    /* NULL for each shard's own table on the right of a JOIN or an IN, which must become part of the left side's text.
     */
    const ShardDestination *destination;
    Fields table_fields;
    const Expr *sharding_key; /* over those; may be NULL */

    RemoteColumns columns; /* one for each field */
    Str from;              /* and all that follows */
    LastClause last_clause;
    ExternalTables tables; /* that the text reads */

    LIST(u32) asked;    /* the numbers of the shards that may have rows; at least one */
    bool takes_filters; /* additional_table_filters may act on the shards' tables */
    bool skips_shards;
    bool may_share;   /* the scan among a shard's replicas */
    bool is_partial;  /* it has done the first half of the operator that reads it */
    bool is_distinct; /* that operator is a DISTINCT of whole rows */
} Remote;

/* `fields` are the table's, and the last `hidden_count` are left out of `*`. */
TableRows remote_rows(Context *context, const ShardDestination *destination, Fields fields, u32 hidden_count,
                      const TableSource *source);
/* The table of that name on whichever shard the query is running on. `model` is this host's. */
TableRows remote_own_rows(Context *context, TableName name, TableRows model, const TableSource *source);

/* NULL unless it is a scan of one. */
const Remote *remote_of(const Rel *rel);
/* The same under any projections and filters. */
const Remote *remote_beneath(const Rel *rel);
/* Whether the plan scans one; with `only_own`, one without a destination. */
bool plan_has_remote(const Rel *plan, bool only_own);
/* Whether one host sees all the rows, and so can finish any operator. */
bool remote_is_whole(const Remote *remote);

/* A copy with just the scan's columns, and its fields under the scan's ids. */
Remote *remote_copy(Context *context, const Rel *scan);
/* Makes it a SELECT from itself, whose columns are names. */
void remote_nest(Context *context, Remote *remote);
/* Nests it unless its columns are names and it has no clause after `last`. */
void remote_open(Context *context, Remote *remote, LastClause last);
void remote_append(Context *context, Remote *remote, LastClause clause, const char *format, ...) PRINTF(4, 5);
/* Gives it other columns, and scans it under the ids of `fields`. */
Rel *remote_scan(Context *context, Remote *remote, Fields fields, RemoteColumns columns);
/* The SELECT of these columns, in the region. With none, it gives a UInt8. */
Str remote_text(Context *context, const Remote *remote, RemoteColumns columns);
/* A name that the query does not use yet. */
Str remote_new_name(Context *context, Str hint);

/* From remote_source.c. */
Source *remote_source(Context *context, const Relation *relation, const ScanRequest *request);
_Noreturn void remote_fail_without_global(void);
