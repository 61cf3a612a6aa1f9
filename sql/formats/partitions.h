/* INSERT INTO FUNCTION file() with PARTITION BY: a file for each key. The rows wait in the query's spill file, sorted
 * out by key, so that memory does not grow with the number of files. The planner calls these. */
#pragma once

#include "sql/formats/file.h"

bool path_has_partition(Str path);
/* Takes blocks of the file's fields and then the key, as a String. */
Sink *partitions_sink(Context *context, FileArguments file);
/* Once the sink has finished. Each file is published when it is whole. */
void partitions_write(Context *context, Sink *sink);
