/* INSERT INTO t SELECT * FROM file(...) reads the file as t's columns: by name, if the file has names, and with no
 * types to infer. */
#pragma once

#include "sql/statements/insertion.h"

/* The SELECT with that structure given to file(), or itself if it has any other form. It may give more
 * columns, which are added to `filled`. */
const Select *insert_lend_structure(Context *context, const Select *select, const Table *table, Positions *filled);
