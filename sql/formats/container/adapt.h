/* Turns values of the type that a file stores into the type that a query wants. */
#pragma once

#include "runtime/column/vector.h"
#include "sql/context.h"

typedef struct {
    bool ignores_case;
    bool refuses_nulls;  /* where the wanted type has no NULL; otherwise they become defaults */
    bool keeps_bits;     /* the format has few integer types, and others of their width are stored in them */
    bool lacks_unsigned; /* an unsigned integer is stored in the signed one of its width */
} AdaptRules;

/* A String that is not text. If its values have the size of a wanted address or wide number, they are its bytes. */
const Type *type_raw_bytes(Arena *arena, bool nullable);

/* As an exact cast, but tuples match by name, and fixed bytes are read as an address, a UUID or a wide integer. */
const Vector *adapt(Context *context, Arena *arena, const Vector *stored, const Type *wanted, AdaptRules rules);
/* The field of a tuple that `part` names, such as `a.b`, also through arrays. NULL if there is none. */
const Vector *adapt_take_part(Arena *arena, const Vector *stored, Str part, AdaptRules rules);
/* The bounds of a LazyBlock in the wanted type, or NULL if they would not hold there. */
const Vector *adapt_bounds(Context *context, Arena *arena, const Vector *bounds, const Type *wanted);
