/* Time and Time64, which convert and compute as the number of seconds that they hold. */
#pragma once

#include "sql/functions/conversion.h"
#include "sql/functions/operators.h"

/* One of the types is a Time or Time64, and neither is text. */
Route route_with_clock_time(const Context *context, const Type *from, const Type *to, CastRules rules);
/* Binds plus or minus if an operand is a Time or Time64. */
bool bind_clock_arithmetic(Context *context, Call *call, bool subtracts);
