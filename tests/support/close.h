/* cmocka, with comparisons of floats that a NaN fails. */
#ifndef ANIMA_TESTS_SUPPORT_CLOSE_H
#define ANIMA_TESTS_SUPPORT_CLOSE_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define assert_close(actual, expected, tolerance)                                                  \
    check_close((actual), (expected), (tolerance), __FILE__, __LINE__)
#define assert_all_close(actual, expected, count, tolerance)                                       \
    check_all_close((actual), (expected), (count), 1, (tolerance), __FILE__, __LINE__)

/* q and -q are one rotation. */
#define assert_same_rotation(actual, expected, tolerance)                                          \
    check_all_close((actual), (expected), 4, nearer_sign((actual), (expected)), (tolerance),       \
                    __FILE__, __LINE__)

#define FLOATS(...) ((const float[]){__VA_ARGS__})

static inline void check_close(double actual, double expected, double tolerance, const char *file,
                               int line)
{
    if (fabs(actual - expected) <= tolerance)
        return;
    print_error("%.9g is not within %g of %.9g\n", actual, tolerance, expected);
    _fail(file, line);
}

static inline void check_all_close(const float *actual, const float *expected, size_t count,
                                   double sign, double tolerance, const char *file, int line)
{
    for (size_t i = 0; i < count; i++)
        check_close(actual[i], sign * expected[i], tolerance, file, line);
}

static inline double nearer_sign(const float a[4], const float b[4])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] < 0 ? -1 : 1;
}

#endif
