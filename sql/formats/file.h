/* The table function file(). On a server its paths stay inside the host's files folder.
 * The planner calls these; results are in the region. */
#pragma once

#include "sql/plan/relation.h"

/* file(path [, format [, structure [, compression]]]). What is empty is told by the file. */
typedef struct {
    Str path;
    Str format;
    Fields fields;
    Str compression;
} FileArguments;

/* The path may hold * ? {a,b} {1..3} and **. */
const Relation *file_relation(Context *context, FileArguments file);
/* Takes blocks of the fields. The file changes only when the sink finishes. Counts the query's written rows and bytes.
 */
Sink *file_sink(Context *context, FileArguments file);
