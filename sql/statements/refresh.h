/* Replaces the rows of dictionaries and of refreshable views, each time in one commit. */
#pragma once

#include "sql/engines/table.h"

/* The dictionary with its parts, loaded first if it must be. */
const Table *refresh_loaded_dictionary(Context *context, const Table *dictionary);
/* Refreshes it now, in a transaction apart from the query's. */
void refresh_aside(Context *context, const Table *table);
/* For the change that creates the table. */
void refresh_plan_first(const Table *table, Change *change, bool at_once);
/* Whether it should be refreshed now. */
bool refresh_is_wanted(const CatalogTable *table, const CatalogRefresh *refresh);

/* For mutators. Claims a table that should be refreshed now. Otherwise returns false, and says how long to rest. */
bool refresh_choose(Context *context, CatalogRefresh *chosen, u64 *rest_ns);
void refresh_run(Context *context, const CatalogRefresh *chosen);
/* Notes the error, and when to try again. It reads no text of `chosen`. */
void refresh_give_up(Context *context, const CatalogRefresh *chosen, const Error *error);
