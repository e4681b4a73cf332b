/* Trigonometry over `wide`, good to about 2e-7. Angles in turns reduce exactly. */
#ifndef ANIMA_RUNTIME_TRIG_H
#define ANIMA_RUNTIME_TRIG_H

#include "core/base/maths.h"
#include "core/runtime/kernels/wide.h"

/* Wraps an angle in turns into [-0.5, 0.5]. Adding 1.5 × 2^23 rounds to a whole number. */
WIDE_INLINE wide wrap_turns(wide turns)
{
    return turns - ((turns + 12582912.0F) - 12582912.0F);
}

/* For turns in [-0.25, 0.25]. */
WIDE_INLINE wide small_sine(wide turns)
{
    wide x = turns * (float)(2 * ANIMA_PI), square = x * x;
    wide tail = 1.0F / 362880 - square * (1.0F / 39916800.0F);
    return x + x * square *
                   (-1.0F / 6 + square * (1.0F / 120 + square * (-1.0F / 5040 + square * tail)));
}

/* These two take turns in [-0.5, 0.5]. */
WIDE_INLINE wide sine(wide turns)
{
    return small_sine(most(least(turns, 0.5F - turns), -0.5F - turns));
}

WIDE_INLINE wide cosine(wide turns)
{
    wide half = small_sine(turns * 0.5F);
    return 1.0F - 2.0F * half * half;
}

/* In radians, for t in [-1, 1]. The coefficients are Abramowitz and Stegun's, formula 4.4.49. */
WIDE_INLINE wide small_arctangent(wide t)
{
    wide t2 = t * t, t4 = t2 * t2;
    wide low = (-0.3333314528F + 0.1999355085F * t2) + t4 * (-0.1420889944F + 0.1065626393F * t2);
    wide high = (-0.0752896400F + 0.0429096138F * t2) + t4 * (-0.0161657367F + 0.0028662257F * t2);
    return t + t * t2 * (low + t4 * t4 * high);
}

/* Whether the angle is within 45 degrees, where arctangent(y, x) equals small_arctangent(y / x). */
WIDE_INLINE mask is_shallow(wide y, wide x)
{
    return at_most(most(magnitude(y), splat(1e-37F)), x);
}

/* In radians, and 0 for (0, 0). */
WIDE_INLINE wide arctangent(wide y, wide x)
{
    wide across = magnitude(x), up = magnitude(y), zero = splat(0);
    wide angle = small_arctangent(least(across, up) / most(most(across, up), splat(1e-37F)));
    angle = pick(less(across, up), (float)(ANIMA_PI / 2) - angle, angle);
    angle = pick(less(x, zero), (float)ANIMA_PI - angle, angle);
    return pick(less(y, zero), -angle, angle);
}

/* As anima_ramp. */
WIDE_INLINE wide ramp(wide elapsed, wide length)
{
    wide share = clamp(elapsed / length, splat(0), splat(1));
    wide half = small_sine(share * 0.25F);
    return pick(at_most(length, most(elapsed, splat(0))), splat(1), half * half);
}

#endif
