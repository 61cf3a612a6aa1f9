/* Takes a request out of its Envelope and puts the answer into it, in the query's own processes. */
#pragma once

#include "sql/context.h"

/* For the parser. Afterwards the query's text is long enough to parse, and it and the rest of the input are plain. */
void envelope_open(Context *context);
/* For the planner, once the statement has succeeded. */
void envelope_close(Context *context);
