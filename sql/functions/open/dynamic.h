/* Between Dynamic values and typed vectors. runtime/column/document.h gives their bytes. */
#pragma once

#include "runtime/column/builder.h"
#include "sql/exec/mask.h"
#include "sql/functions/open/type_code.h"

/* Adds one row's value as a Dynamic. That of a Variant or a Dynamic is the value that it holds. */
void dynamic_write(Buffer *out, const Type *type, const Vector *vector, u32 row);
/* The same for every row. */
Str *dynamics_of(Arena *arena, const Type *type, const Vector *vector);
/* One row, which may be a view of the value. Not for NULL. */
const Vector *dynamic_read(Arena *arena, Str value);
/* The values that have this type, or one of a Variant's, and the type's default for the others. */
const Vector *dynamics_extract(Arena *arena, const Vector *dynamics, const Type *type);

/* The rows that hold one type. */
typedef struct {
    Selection rows;
    const Vector *values;
} Alternative;

typedef LIST(Alternative) Alternatives;

/* NULLs are in none of them. */
Alternatives dynamics_split(Arena *arena, const Vector *dynamics);
/* The reverse, once all their values have been converted to `type`. Other rows get its default. */
const Vector *alternatives_join(Arena *arena, Alternatives alternatives, const Type *type, u32 rows);

/* A document with the default of each typed path. A JSON value leaves those out, so that it has one form. */
Str json_defaults(Arena *arena, const Type *type);
/* The type of the objects in the arrays of a JSON. */
const Type *json_nested_type(Arena *arena, const Type *type);
/* JSON with no arguments. */
const Type *type_plain_json(Arena *arena);
