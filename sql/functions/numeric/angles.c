/* Payne and Hanek's reduction gives a huge angle as a share of a turn. A table and a short series do the rest, with
 * eleven bits to spare. */
#include "sql/functions/numeric/angles.h"

#include <math.h>

#include "runtime/base/str.h"

#define HUGE_ANGLE 1e8
#define STEP_BITS 9
#define STEPS (1 << STEP_BITS)
#define FRACTION_BITS 52
#define EXPONENT_BIAS 1023

/* 1 / (2 pi), with one word before the point. */
static const u64 turns_per_radian[] = { 0,
                                        0x28be60db9391054a,
                                        0x7f09d5f47d4d3770,
                                        0x36d8a5664f10e410,
                                        0x7f9458eaf7aef158,
                                        0x6dc91b8e909374b8,
                                        0x01924bba82746487,
                                        0x3f877ac72c4a69cf,
                                        0xba208d7d4baed121,
                                        0x3a671c09ad17df90,
                                        0x4e64758e60d4ce7d,
                                        0x272117e2ef7e4a0e,
                                        0xc7fe25fff7816603,
                                        0xfbcbc462d6829b47,
                                        0xdb4d9fb3c9f2c26d,
                                        0xd3d18fd9a797fa8b,
                                        0x5d49eeb1faf97c5e,
                                        0xcf41ce7de294a4ba,
                                        0x9afed7ec47e35742,
                                        0x1580cc11bf1edaea };

/* The angle is step / STEPS turns, and then `rest` radians. */
typedef struct {
    u32 step;
    long double rest;
} Reduced;

static bool is_huge(f64 radians)
{
    return fabs(radians) > HUGE_ANGLE && isfinite(radians);
}

static u64 word_at(u32 bit)
{
    const u64 *words = turns_per_radian + bit / 64;
    return (u64)(((u128)words[0] << 64 | words[1]) >> (64 - bit % 64));
}

static Reduced reduce(f64 radians)
{
    u64 bits = load_u64(&(f64){ fabs(radians) });
    u64 mantissa = (bits & ((1ULL << FRACTION_BITS) - 1)) | 1ULL << FRACTION_BITS;
    /* Earlier bits only add whole turns. */
    u32 first = (bits >> FRACTION_BITS) + 64 - EXPONENT_BIAS - FRACTION_BITS;
    u128 turn = ((u128)word_at(first) << 64 | word_at(first + 64)) * mantissa;
    turn += (u128)word_at(first + 128) * mantissa >> 64;
    turn = radians < 0 ? -turn : turn;
    i128 rest = (i128)(turn << STEP_BITS);
    u32 step = (u32)(turn >> (128 - STEP_BITS)) + (rest < 0);
    long double steps = (long double)(i64)(rest >> 64) * 0x1p-64L + (long double)(i64)((u64)rest >> 1) * 0x1p-127L;
    return (Reduced){ step, steps * (2 * M_PIl / STEPS) };
}

static long double sine_at_step(u32 step)
{
    static long double sines[STEPS];
    for (u32 i = sines[1] ? STEPS : 1; i <= STEPS / 4; i++) {
        sines[i] = sines[STEPS / 2 - i] = sinl(2 * M_PIl / STEPS * i);
        sines[STEPS / 2 + i] = sines[STEPS - i] = -sines[i];
    }
    return sines[step % STEPS];
}

INLINE long double sine_of(Reduced angle, u32 quarter_turns_more)
{
    u32 step = angle.step + quarter_turns_more * (STEPS / 4);
    f64 square = (f64)angle.rest * (f64)angle.rest;
    f64 sine_shortfall = square * (1. / 6 - square * (1. / 120 - square * (1. / 5040)));
    f64 cosine_shortfall = square * (1. / 2 - square * (1. / 24 - square * (1. / 720)));
    long double sine = sine_at_step(step);
    return sine +
           (sine_at_step(step + STEPS / 4) * (angle.rest - angle.rest * sine_shortfall) - sine * cosine_shortfall);
}

f64 angle_sine(f64 radians)
{
    return is_huge(radians) ? (f64)sine_of(reduce(radians), 0) : sin(radians);
}

f64 angle_cosine(f64 radians)
{
    return is_huge(radians) ? (f64)sine_of(reduce(radians), 1) : cos(radians);
}

f64 angle_tangent(f64 radians)
{
    if (!is_huge(radians))
        return tan(radians);
    Reduced angle = reduce(radians);
    return (f64)(sine_of(angle, 0) / sine_of(angle, 1));
}
