/* What EXPLAIN says of a query, as rows. */
#pragma once

#include "sql/plan/rel.h"
#include "sql/syntax/ast.h"

Rel *plan_explanation(Context *context, ExplainKind kind, const Select *select);
/* viewExplain('EXPLAIN SYNTAX', '', (SELECT ...)), which is what EXPLAIN in a FROM is read as. */
Rel *plan_explain_call(Context *context, const Node *call);
