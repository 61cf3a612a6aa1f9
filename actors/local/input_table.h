/* The table that stands for `stoa local`'s input: a file, or a pipe on standard input. */
#pragma once

#include "sql/host.h"

typedef struct {
    Str name;          /* empty if there is no such table */
    Str path;          /* empty for a pipe */
    Str format;        /* empty if the path or the data is to tell */
    Str likely_format; /* optional: comes after what the path tells, and before what the data does */
    Str structure;     /* inferred if empty */
    /* A pipe is otherwise parsed as it comes, which can be done only once. */
    bool may_be_read_twice;
} InputTable;

/* For the planner. A pipe comes through Host.read_input. */
const Relation *input_table_open(Context *context, const InputTable *table);
/* Whether this process has copied the pipe to a file of its own. */
bool input_table_is_spooled(void);
