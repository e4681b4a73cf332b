/* Sine, arctangent and exponential by series, with the same bits on every machine. */
#include "core/base/maths.h"

#include <math.h>

/* The sine of `turns` whole circles, by its series on the quarter circle either side of 0. */
static double sine_of_turns(double turns)
{
    turns -= floor(turns + 0.5);
    if (fabs(turns) > 0.25)
        turns = copysign(0.5, turns) - turns;
    static const double ratios[] = {1.0 / (18 * 19), 1.0 / (16 * 17), 1.0 / (14 * 15),
                                    1.0 / (12 * 13), 1.0 / (10 * 11), 1.0 / (8 * 9),
                                    1.0 / (6 * 7),   1.0 / (4 * 5),   1.0 / (2 * 3)};
    double x = turns * (2 * ANIMA_PI), square = x * x, sum = 1;
    for (unsigned i = 0; i < sizeof ratios / sizeof *ratios; i++)
        sum = 1 - square * ratios[i] * sum;
    return x * sum;
}

double anima_sin(double radians)
{
    return sine_of_turns(radians / (2 * ANIMA_PI));
}

double anima_cos(double radians)
{
    return radians == 0 ? 1 : sine_of_turns(radians / (2 * ANIMA_PI) + 0.25);
}

/* Takes x in [0, 1]. Halving the angle twice leaves a tangent below 0.2, where the series converges
 * quickly. */
static double arctangent(double x)
{
    x /= 1 + sqrt(1 + x * x);
    x /= 1 + sqrt(1 + x * x);
    static const double inverses[] = {1.0 / 19, 1.0 / 17, 1.0 / 15, 1.0 / 13, 1.0 / 11,
                                      1.0 / 9,  1.0 / 7,  1.0 / 5,  1.0 / 3,  1};
    double sum = 0;
    for (unsigned i = 0; i < sizeof inverses / sizeof *inverses; i++)
        sum = inverses[i] - x * x * sum;
    return 4 * x * sum;
}

double anima_atan2(double y, double x)
{
    double across = fabs(x), up = fabs(y);
    if (across == 0 && up == 0)
        return 0;
    double angle = up > across ? ANIMA_PI / 2 - arctangent(across / up) : arctangent(up / across);
    return copysign(x < 0 ? ANIMA_PI - angle : angle, y);
}

double anima_exp(double x)
{
    const double ln2 = 0.69314718055994530942;
    if (fabs(x) > 700)
        return x < 0 ? 0 : INFINITY;
    double doublings = floor(x / ln2 + 0.5), rest = x - doublings * ln2, sum = 1;
    for (int term = 13; term > 0; term--)
        sum = 1 + rest / term * sum;
    return ldexp(sum, (int)doublings);
}

float anima_ease(float share)
{
    /* sin^2 of half the angle, which keeps its precision where the fade is still small. A crowd
     * is on both sides of the middle at random, so there are no branches. */
    float rest = 1 - share, near = share < rest ? share : rest;
    float x = near * (float)(ANIMA_PI / 2), square = x * x;
    float sine =
        x + x * square *
                (-1.0F / 6 + square * (1.0F / 120 + square * (-1.0F / 5040 + square / 362880)));
    return fabsf((0.5F + copysignf(0.5F, share - 0.5F)) - sine * sine);
}
