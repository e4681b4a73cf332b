/* Numbers as JSON text. Each call writes into room for ANIMA_DIGITS_BYTES, adds no NUL, and returns
 * the length. */
#ifndef ANIMA_PROTOCOL_DIGITS_H
#define ANIMA_PROTOCOL_DIGITS_H

#include <stddef.h>
#include <stdint.h>

enum { ANIMA_DIGITS_BYTES = 32 };

size_t anima_integer_digits(int64_t value, char *text);

/* Short digits that read back as the same number, which must be finite. -0 gives 0. */
size_t anima_float_digits(float value, char *text);
size_t anima_double_digits(double value, char *text);

/* 10 to this power: exact from 0 to ANIMA_EXACT_POWER, and within a few ulps beyond. */
enum { ANIMA_EXACT_POWER = 22 };
double anima_power_of_ten(int power);

#endif
