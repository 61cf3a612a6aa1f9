/* How a query commits a change to the catalog. */
#pragma once

#include "sql/context.h"
#include "storage/catalog/change.h"

Change commit_begin(Context *context);
/* The files that the transaction wrote and the change does not use are discarded with it. Returns false after a
 * conflict: the files are then still there, for another try. */
bool commit_try(Context *context, Change *change);
/* Fails on a conflict. */
void commit_change(Context *context, Change *change);
void commit_operation(Context *context, Operation operation);
