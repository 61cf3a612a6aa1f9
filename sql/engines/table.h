/* A stored table, with its definition resolved. It lives in the query's region. */
#pragma once

#include "sql/engines/engine.h"
#include "sql/engines/table_options.h"
#include "sql/plan/expr.h"
#include "storage/catalog/change.h"

#define NO_COLUMN UINT32_MAX

typedef LIST(u32) Positions;

typedef struct {
    u64 id; /* what parts know the column by; never reused */
    Codec codec;
    const ColumnDefinition *definition;
    Str missing; /* its value, in RowBinary, in parts that lack it; empty if none should */
} TableColumn;

typedef struct {
    Exprs exprs; /* over column positions; none for tuple(), or if there is no such key */
    Str *names;  /* each expression's text */
    Str text;    /* the whole key's, as system.tables shows it */
} TableKey;

typedef struct SkipIndex SkipIndex;
typedef struct Projection Projection;

/* The columns that the engine's arguments name, or NO_COLUMN. */
typedef struct {
    u32 version;
    u32 sign;
    u32 is_deleted;
    Positions listed; /* Summing's or Coalescing's; none means all that suit */
} EngineColumns;

typedef struct {
    CatalogTable stored; /* its id, names and parts; the id is NEW_TABLE while CREATE ... AS SELECT fills it */
    Engine engine;
    EngineColumns roles;
    TableSettings settings;

    /* In both, ids are positions. */
    Fields fields;        /* the columns that parts hold */
    Fields declared;      /* those, and then the ALIAS and EPHEMERAL ones */
    TableColumn *columns; /* for each of `declared` */
    Positions order;      /* all of them, as the definition lists them */

    TableKey sorting_key;
    TableKey primary_key; /* a prefix of the sorting key */
    TableKey partition_key;
    TableKey sampling_key;
    f64 sample_factor; /* how many rows each stands for, where a query reads a SAMPLE; else 0 */
    LIST(const SkipIndex *) indexes;
    LIST(const Projection *) projections;
    const struct Relation *arrivals; /* Kafka: the rows that its views are being fed, or NULL */
    const Statement *definition;     /* its CREATE, as users see it, under its present name */
} Table;

/* Resolves a record from the catalog, which must be in the region. Fails if its definition is not a valid one. */
const Table *table_resolve(Context *context, const CatalogTable *stored);
/* The table as it is now. NULL if it has been dropped. */
const Table *table_reload(Context *context, u64 id, bool with_parts);
/* A copy that holds other parts, which are in the region. */
const Table *table_with_parts(Context *context, const Table *table, CatalogParts parts);

static inline bool table_is_materialized_view(const Table *table)
{
    return table->definition->create.materialized;
}

/* With "Replicated" in front, if it is. */
static inline Str table_engine_name(const Table *table)
{
    return table->stored.is_replicated ? table->definition->create.storage.engine->name
                                       : str_of(engine_name(table->engine));
}

static inline TableName table_name(const Table *table)
{
    return (TableName){ table->stored.database, table->stored.name };
}

static inline DefaultKind table_default_kind(const Table *table, u32 position)
{
    return table->columns[position].definition->default_kind;
}

/* Among `declared`; NO_COLUMN if there is none. */
u32 table_find_column(const Table *table, Str name);
u32 table_find_column_id(const Table *table, u64 id);
/* Fails with `code` instead, and suggests a near name. */
u32 table_need_column(Context *context, const Table *table, Str name, ErrorCode code);
/* The value of a column that has a `missing` one, as one row. */
const Vector *table_missing_value(Arena *arena, const Table *table, u32 position);
/* The name before the dot; empty if the column is in no Nested one. */
Str table_nested_name(const Field *field);
bool expr_reads(Context *context, const Expr *expr, u32 position);
/* As one of its expressions, and not only inside one. */
bool table_key_has_column(const TableKey *key, u32 position);
bool table_key_reads(Context *context, const TableKey *key, u32 position);
/* Whether a key or the engine depends on the column, so that its values must stay as they are. */
bool table_column_is_key(Context *context, const Table *table, u32 position);

/* An expression over `fields`, which start with the table's own. ALIAS columns stand for their expressions. */
const Expr *table_analyze(Context *context, const Table *table, const Node *node, Fields fields);
/* The same for what a definition holds, which must mean the same in every session. */
const Expr *table_analyze_stored(Context *context, const Table *table, const Node *node);
/* An ALIAS column's value, over `fields`. */
const Expr *table_alias_value(Context *context, const Table *table, u32 position, Fields fields);
/* For analysing a node whose values are stored. It refuses what depends on more than the row, and names `thing`. */
Context context_for_stored(const Context *context, const Node *node, const char *thing);

/* How a key's clause is written: none, one expression, or a tuple of them. */
Nodes table_key_nodes(const Node *const *clause);
/* "DEFAULT" and its kin or "", the default's expression, and the codecs without CODEC(): as DESCRIBE shows them. */
Str table_column_default_kind(const TableColumn *column);
Str table_column_default_text(Arena *arena, const TableColumn *column);
Str table_column_codec_text(Arena *arena, const TableColumn *column);
