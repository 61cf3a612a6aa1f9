/* Probabilities for statistical tests. */
#pragma once

#include "runtime/base/base.h"

/* The chance that Student's t lies further from zero than `t`. */
f64 student_tails(f64 t, f64 freedom);
/* The chance that a standard normal value is above `z`. */
f64 normal_tail(f64 z);
/* The reverse, for a chance of at most a half. NaN for any other. */
f64 normal_bound_of_tail(f64 chance);
