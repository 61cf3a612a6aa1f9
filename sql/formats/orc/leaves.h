/* Decodes the values of ORC's primitive types. NULLs are not among them. */
#pragma once

#include "runtime/time/zone.h"
#include "sql/formats/orc/runs.h"
#include "sql/formats/orc/schema.h"

/* The most elements of a list column in one block, and entries in a dictionary. */
#define ORC_MOST_VALUES ((u32)1 << 26)

typedef struct {
    const OrcNode *node;
    RunReader data;           /* floats, strings and decimals use only its stream */
    RunReader sizes;          /* of strings and lists; or the nanoseconds of times, or the scales of decimals */
    const Vector *dictionary; /* its last entry is one more, for NULL */
    const Zone *zone;         /* in which times were written, unless that is UTC */
} OrcValues;

/* For a list, map or union too, whose sizes or tags the caller reads. */
OrcValues orc_values_open(Arena *arena, OrcSource *source, const OrcLayout *layout, const OrcNode *node);
const Vector *orc_values_read(OrcValues *values, Arena *arena, u32 count);
