/* Scalar maths for the tick. The transcendental functions use only the four basic operations,
 * because libm's differ in the last bit from one machine to the next. */
#ifndef ANIMA_BASE_MATHS_H
#define ANIMA_BASE_MATHS_H

#define ANIMA_PI 3.14159265358979323846
#define ANIMA_DEGREE (ANIMA_PI / 180) /* in radians */

/* Two times that differ by fewer seconds than this count as equal, which absorbs rounding
 * errors. */
#define ANIMA_INSTANT 1e-9

double anima_sin(double radians);
double anima_cos(double radians);
double anima_atan2(double y, double x);
double anima_exp(double x);

/* (1 - cos(pi * share)) / 2 for share in [0, 1]: the shape of every fade. */
float anima_ease(float share);

/* How far a fade of `length` seconds has come after `elapsed` seconds, from 0 to 1. A fade of no
 * length is already complete. */
static inline float anima_ramp(double elapsed, double length)
{
    /* The slack changes no result. It spares the work for a fade that is held at its very end. */
    if (length <= 0 || elapsed >= length * (1 - 1e-9))
        return 1;
    return elapsed <= 0 ? 0 : anima_ease((float)(elapsed / length));
}

/* Written as compare-then-select, to match the vector kernels bit for bit. A NaN becomes `low`. */
static inline float anima_clamp(float x, float low, float high)
{
    x = x > low ? x : low;
    return x < high ? x : high;
}

/* Linear interpolation, which gives exactly a at weight 0 and exactly b at weight 1. */
static inline float anima_mix(float a, float b, float weight)
{
    return weight == 1 ? b : a + (b - a) * weight;
}

#endif
