/* Inside libstoa: how a type's values are laid out, from its name. */
#pragma once

#include "tools/libstoa/pool.h"
#include "tools/libstoa/stoa.h"

typedef struct Shape {
    const char *name; /* of a tuple's field, or empty */
    const char *type;
    StoaLayout layout;
    size_t width; /* of each of a StoaColumn's values */
    bool is_nullable;
    bool is_dictionary;
    struct Shape *children;
    size_t child_count;
} Shape;

/* False if the type is malformed or has no layout, or if there is no memory.
 * It overwrites each `LowCardinality(` in `type`, and its `)`, with spaces, which leaves the name of the plain type. */
bool shape_parse(Pool *pool, char *type, Shape *shape);

/* Turns a number of arrays into the number of their elements. False if their ends are out of order. */
bool shape_count_elements(const u64 *ends, size_t *rows);
