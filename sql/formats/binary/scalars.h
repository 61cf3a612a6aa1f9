/* Numbers from formats whose values say their own types. Each adds nothing, and returns false, if the builder's type
 * cannot hold the value. */
#pragma once

#include "runtime/column/builder.h"

bool scalar_add_real(Builder *builder, f64 value);
/* To a float, or as the units of any type that is laid out as a native integer. */
bool scalar_add_integer(Builder *builder, i128 value);
