/* sin(), cos() and tan(), which the C library makes several times slower for angles past about 10^8. */
#pragma once

#include "runtime/base/base.h"

f64 angle_sine(f64 radians);
f64 angle_cosine(f64 radians);
f64 angle_tangent(f64 radians);
