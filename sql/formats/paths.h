/* The paths that users name. On a server, no path, `..` or link leads out of the files folder.
 * Check the user's grant on FILE before calling these: see sql/access/README.md. */
#pragma once

#include "sql/formats/format.h"

/* Ends the names of files that are being written. Globs pass over them. */
#define UNFINISHED_SUFFIX ".stoa-unfinished"

typedef LIST(InputFile) InputFiles;

/* As open(2) without O_CREAT, but fails with DATABASE_ACCESS_DENIED. The descriptor closes with `arena`. */
int path_open(Context *context, Arena *arena, Str path, int flags);
/* Those that are missing of `folder`, which ends in a slash, as far as it can. */
void path_create_folders(Context *context, Arena *arena, Str folder);
bool path_exists(Context *context, Str path);
bool path_has_glob(Str path);
/* In order of their paths, and each once. It reuses the list. */
InputFiles path_sort_files(InputFiles found);
/* The files that the path or glob names, in order of their paths, in the region. A folder stands for its files. */
InputFiles path_list_files(Context *context, Str pattern);
