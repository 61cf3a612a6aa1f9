/* How each type is stored when Stoa writes Parquet: as ClickHouse stores it, but for decimals that fit an integer. */
#pragma once

#include "sql/formats/parquet/metadata.h"
#include "sql/plan/expr.h"

/* Fails with UNKNOWN_TYPE if Parquet cannot hold a field. The result is in the region. */
SchemaElements physical_schema(Context *context, Fields fields);
/* A flat vector's values as `element` stores them: numbers of its physical width, or a Str each for bytes. */
const void *physical_values(Arena *arena, const SchemaElement *element, const Vector *flat);
