#pragma once

#include "sql/exec/operator.h"
#include "sql/plan/expr.h"

/* Replaces each block by these expressions of it. */
Operator *project_create(Context *context, Fields input, Exprs exprs);
/* The same, but long numeric work is done and passed on in pieces that stay in the cache. For a sink that does not
 * mind small blocks. */
Operator *project_in_pieces_create(Context *context, Fields input, Exprs exprs);
