/* The parts of arithmetic that live with the types that they work on. */
#pragma once

#include "sql/functions/function.h"

typedef enum { OPERATOR_PLUS, OPERATOR_MINUS, OPERATOR_MULTIPLY, OPERATOR_DIVIDE, OPERATOR_MODULO } Operator;

/* Checks that both operands are numbers. If one is a Decimal and neither a float, binds the call and returns true.
 * If one is a float, leaves both native. */
bool bind_numbers_or_decimals(Context *context, Call *call, Operator operation);

/* Binds plus of two aggregate states, or a state times a count. Both merge. */
bool bind_state_arithmetic(Context *context, Call *call, Operator operation);

/* A date or time plus or minus an Interval. */
const Expr *expr_add_interval(Context *context, const Expr *time, const Expr *amount, TimeUnit unit, bool subtracts);
/* Binds plus or minus if an operand is a tuple of intervals, or they are intervals of two units. */
bool bind_mixed_intervals(Context *context, Call *call, bool subtracts);
/* For bind(): converts an IP address to the unsigned integer of its width, and leaves any other type alone. */
void call_take_address_as_number(Context *context, Call *call, u32 index);
