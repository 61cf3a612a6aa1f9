/* Columns from folders that are named like key=value, as Hive and Spark lay data out. */
#pragma once

#include "sql/formats/format.h"

/* How they spell NULL. */
#define FOLDER_NULL "__HIVE_DEFAULT_PARTITION__"

/* The keys in the first file's path, by name, each with a type that holds the values of all. They are in the region. */
Fields folders_find(Context *context, const Input *input);
/* Sets the files' `folder_values` to those of `keys`, whose types may have been changed. */
void folders_fill(Context *context, Input *input, Fields keys);
