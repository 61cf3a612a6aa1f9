/* PostgreSQL's tables, for the engine PostgreSQL, postgresql() and dictionaries.
 * The planner calls these, and the results are in the region. */
#pragma once

#include "sql/engines/postgres/link.h"
#include "sql/engines/read.h"
#include "sql/outside/arguments.h"

typedef struct {
    PostgresServer server;
    Str name;        /* for messages */
    Str source;      /* what follows FROM: a quoted name, or a subquery */
    bool is_query;   /* a dictionary's QUERY */
    Str on_conflict; /* a clause of PostgreSQL's INSERT, or empty */
} PostgresTarget;

/* target.c. These do not connect. */
const PostgresTarget *postgres_target(Context *context, const Node *call, Caller caller);
const PostgresTarget *postgres_dictionary_target(Context *context, const DictionaryClause *source);

/* scan.c. Without `fields` it has all the columns, in their usual types. */
const Relation *postgres_relation(Context *context, const PostgresTarget *target, Fields fields);
TableRows postgres_function(Context *context, const Node *call, const TableSource *source);

/* insert.c. Fills the columns that the fields name, in one transaction. */
void postgres_insert(Context *context, const PostgresTarget *target, const Rel *rows);
