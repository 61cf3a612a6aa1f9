/* A Parquet schema's columns as ClickHouse types.
 *
 * Nested values are stored leaf by leaf, each entry with two levels. Its definition level counts the optional and
 * repeated ancestors that are present; its repetition level says in which list a new element starts, 0 being a row. */
#pragma once

#include "runtime/column/type.h"
#include "sql/formats/parquet/metadata.h"

typedef struct {
    u8 definition;
    u8 repetition;
} Levels;

/* Mirrors a type: a leaf, an array or map over one child, or a tuple. */
typedef struct ParquetNode ParquetNode;
struct ParquetNode {
    const Type *type;
    const ParquetNode *children;
    Levels row;     /* an entry is a row of this node if it is defined this far, and repeats no deeper */
    Levels largest; /* a leaf's or a tuple's; an entry with a lower definition is NULL */
    u32 leaf;       /* the first leaf at or below it, counting from its column's first */
    SchemaElement element;
};

/* A child of the schema's root. */
typedef struct {
    const SchemaElement *element; /* its descendants follow it */
    u32 first_leaf;
    u32 leaf_count;
} ParquetColumn;

typedef LIST(ParquetColumn) ParquetColumns;

/* Also checks that the schema is a tree, and that every row group has a chunk for each leaf. */
ParquetColumns schema_columns(Arena *arena, Footer footer);
/* The result does not point into the footer. */
const ParquetNode *schema_node(Arena *arena, const ParquetColumn *column, bool local_is_utc);
