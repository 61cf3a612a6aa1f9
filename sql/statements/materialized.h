/* Materialized views: making them, and keeping them sound while the tables around them change. */
#pragma once

#include "sql/engines/table.h"

/* The table whose inserts feed a view: the leftmost of its SELECT. Empty if there is none, or if the view is refreshed
 * instead. Fails if it is a table function or a UNION. */
CatalogName view_source(const Statement *definition);
/* For a new or changed view. Fails unless its results suit its target, or if it would feed itself. */
void view_check(Context *context, const Table *view);
/* Commits the change that creates the view, together with the view's rows for all that its source holds by then. */
void view_populate(Context *context, const Table *view, const Change *creation);

/* Fails with ALTER_OF_COLUMN_IS_FORBIDDEN if a view that works with the table as it is would not once it is altered.
 * A column that a view writes may be dropped, but with `renames` none may go missing. */
void views_check_alteration(Context *context, const Table *old, const Table *altered, bool renames);
/* Has every view use the names that `follow` gives for those of its tables. */
void views_follow_names(Context *context, Change *change, TableName follow(const void *data, TableName name),
                        const void *data);
/* The same for one view of any kind, whose tree is the caller's own. */
void view_follow_names(Statement *definition, TableName follow(const void *data, TableName name), const void *data);
