/* What every stored row must satisfy: constraints, the engine's own rules, and equal sizes within a Nested column. */
#pragma once

#include "sql/statements/defaults.h"

/* Fails unless the table's constraints are valid. */
void checks_validate(Context *context, const Table *table);
/* Adds a field for each check to the end of `project`, whose input has the `given` values, and returns a sink that
 * tests them on the way into `next`. With `changed`, only the checks that read one of those columns are made. */
Sink *checks_enforce(Context *context, const Table *table, Rel *project, const GivenColumn *given, const bool *changed,
                     Sink *next);
