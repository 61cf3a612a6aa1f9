#include "sql/aggregates/distributions.h"

#include <math.h>

#define MOST_TERMS 10000

/* The regularised incomplete beta function, by its continued fraction and Lentz's method. */
static f64 incomplete_beta(f64 a, f64 b, f64 x)
{
    f64 numerators = 1;
    f64 denominators = 0;
    f64 fraction = 1;
    for (u32 step = 1; step < MOST_TERMS; step++) {
        f64 half = floor(step / 2.0);
        f64 term = (step % 2 ? -(a + half) * (a + b + half) : half * (b - half)) * x / ((a + step - 1) * (a + step));
        denominators = 1 / (1 + term * denominators);
        numerators = 1 + term / numerators;
        fraction *= numerators * denominators;
        if (!(fabs(numerators * denominators - 1) > 1e-16))
            break;
    }
    return exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x)) / (a * fraction);
}

f64 student_tails(f64 t, f64 freedom)
{
    f64 a = freedom / 2;
    f64 x = freedom / (freedom + t * t);
    /* The fraction converges quickly on only one side of the distribution's middle. */
    return x < (a + 1) / (a + 2.5) ? incomplete_beta(a, 0.5, x)
                                   : 1 - incomplete_beta(0.5, a, t * t / (freedom + t * t));
}

f64 normal_tail(f64 z)
{
    return erfc(z * M_SQRT1_2) / 2;
}

/* Newton's method on the tail's logarithm, which falls ever faster: from above, no step goes too far. */
f64 normal_bound_of_tail(f64 chance)
{
    if (!(chance > 0 && chance <= 0.5))
        return chance == 0 ? INFINITY : NAN;
    f64 z = sqrt(-2 * log(2 * chance));
    for (f64 step = 1; step > 1e-10; z -= step) {
        f64 tail = normal_tail(z);
        step = log(chance / tail) * tail * sqrt(2 * M_PI) * exp(z * z / 2);
    }
    return z;
}
