/* ORDER BY ... COLLATE, by ICU. The library is loaded when it is first needed, so only such queries need it. */
#pragma once

#include "sql/plan/expr.h"

/* A value that sorts as `value`'s strings do in the locale, also within arrays and tuples. */
const Expr *expr_collation_key(Context *context, const Expr *value, Str locale);
