/* Runs statements. */
#pragma once

#include "sql/context.h"

/* A planner's whole job: runs context->query->statement to its end, with its output written and its change committed.
 * A statement commits at most once, through Host.commit, unless it has called Host.forbid_retry. */
void statement_run(Context *context);

/* Whether it changes no table and no file, so that running it again is harmless. */
bool statement_only_reads(const Statement *statement);
