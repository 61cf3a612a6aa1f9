/* What PostgreSQL says of a table's columns, and the form in which each travels. */
#pragma once

#include "sql/engines/postgres/postgres.h"

/* PostgreSQL counts from the start of 2000. */
#define POSTGRES_EPOCH_DAYS 10957
#define POSTGRES_TIME_SCALE 6
#define POSTGRES_MOST_DIMENSIONS 6

/* The binary forms that Stoa knows. */
typedef enum {
    POSTGRES_OTHER, /* travels as its text */
    POSTGRES_BOOL,
    POSTGRES_INT2,
    POSTGRES_INT4,
    POSTGRES_INT8,
    POSTGRES_FLOAT4,
    POSTGRES_FLOAT8,
    POSTGRES_NUMERIC,
    POSTGRES_DATE,
    POSTGRES_TIMESTAMP,
    POSTGRES_TIMESTAMPTZ,
    POSTGRES_UUID,
    /* These are strings. */
    POSTGRES_TEXT, /* and varchar */
    POSTGRES_ENUM,
    POSTGRES_BYTES, /* bytea, json, char(n) and name, which do not compare as text does */
    POSTGRES_JSONB,
} PostgresKind;

typedef struct {
    Str name;
    Str quoted_name;
    u32 type_id;
    i32 modifier;
    Str type_name;  /* quoted, with its schema */
    u32 element_id; /* 0 unless it is an array */
    bool may_be_null;
    bool equals_by_bytes; /* under its own collation */

    const Type *type;  /* that Stoa's queries see */
    PostgresKind kind; /* of the values, or of the elements, as they travel */
    u32 depth;         /* of arrays around them */
    /* What those are decoded to and encoded from. It is Nullable, and so is `wire` unless that is an array of it. */
    const Type *wire_leaf;
    const Type *wire;
    bool may_lose_digits; /* a numeric with more of them after the point than wire_leaf has */
} PostgresColumn;

typedef LIST(PostgresColumn) PostgresColumns;

typedef struct {
    const PostgresTarget *target;
    Str source; /* the target's, perhaps with names for its columns */
    PostgresColumns columns;
    bool is_utf8;
    bool takes_copy; /* COPY FROM does to it what INSERT would */
} PostgresTable;

/* The columns that the fields name, in their types, or else all in their usual types. It is in the region. */
const PostgresTable *postgres_table(Context *context, const PostgresTarget *target, Fields fields);
/* For a later transaction. Fails if the columns' types have changed, and otherwise keeps them from changing. */
void postgres_hold_columns(Context *context, PostgresLink *link, const PostgresTable *table, PostgresColumns columns);
/* Their quoted names, with commas between. */
Str postgres_column_list(Arena *arena, PostgresColumns columns);
/* The type that values, or an array's innermost elements, have in Stoa's queries. */
const Type *postgres_leaf_type(const PostgresColumn *column);
