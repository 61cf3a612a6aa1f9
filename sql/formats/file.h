/* The table function file(). On a server its paths stay inside the host's files folder.
 * The planner calls these; results are in the region. */
#pragma once

#include "sql/formats/output.h"
#include "sql/formats/paths.h"

/* Another place for files than this machine. Whoever makes one checks the user's grants. */
typedef struct FileStore FileStore;
struct FileStore {
    InputFiles (*list)(Context *context, FileStore *store, Str path);
    Upload *(*create)(Context *context, FileStore *store, Str path, const Format *format, Compression compression);
    bool (*exists)(Context *context, FileStore *store, Str path); /* NULL if a write cannot choose its path */
};

/* file(path [, format [, structure [, compression]]]). What is empty is told by the file. */
typedef struct {
    Str path;
    Str format;
    Fields fields;
    Str compression;
    Str structure;    /* the text that `fields` are made from; its `data` is NULL if none was given */
    FileStore *store; /* NULL for this machine */
} FileArguments;

/* The first of data.csv, data.1.csv and so on that is free. */
Str file_unused_path(Context *context, FileStore *store, Str path);

/* The path may hold * ? {a,b} {1..3} and **. */
const Relation *file_relation(Context *context, FileArguments file);
/* Takes blocks of the fields. The file changes only when the sink finishes. Counts the query's written rows and bytes.
 */
Sink *file_sink(Context *context, FileArguments file);
