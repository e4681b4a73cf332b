#include "protocol/digits.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double anima_power_of_ten(int power)
{
    static const double exact[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (power < 0)
        return 1 / anima_power_of_ten(-power);
    double result = 1;
    for (; power > ANIMA_EXACT_POWER; power -= ANIMA_EXACT_POWER)
        result *= exact[ANIMA_EXACT_POWER];
    return result * exact[power];
}

static size_t whole_digits(uint64_t value, char *text)
{
    size_t length = 1;
    for (uint64_t bound = 10; length < 19 && value >= bound; bound *= 10)
        length++;
    for (size_t i = length; i > 0; value /= 10)
        text[--i] = (char)('0' + value % 10);
    return length;
}

size_t anima_integer_digits(int64_t value, char *text)
{
    if (value >= 0)
        return whole_digits((uint64_t)value, text);
    text[0] = '-';
    return 1 + whole_digits(-(uint64_t)value, text + 1);
}

/* Writes units / 10^places, where `units` is not 0. */
static size_t decimal_digits(int64_t units, int places, char *text)
{
    enum { MOST_LEADING_ZEROS = 5 };
    for (; units % 10 == 0; units /= 10)
        places--;
    size_t length = anima_integer_digits(units, text), sign = units < 0;
    int whole = (int)(length - sign) - places;
    if (places < 0 || whole < -MOST_LEADING_ZEROS) {
        text[length++] = 'e';
        return length + anima_integer_digits(-places, text + length);
    }
    if (places == 0)
        return length;
    if (whole > 0) {
        char *point = text + sign + whole;
        memmove(point + 1, point, (size_t)places);
        *point = '.';
        return length + 1;
    }
    size_t prefix = (size_t)(2 - whole);
    memmove(text + sign + prefix, text + sign, length - sign);
    memset(text + sign, '0', prefix);
    text[sign + 1] = '.';
    return length + prefix;
}

static int64_t nearest_integer(double value)
{
    return (int64_t)(value + copysign(0.5, value));
}

/* Tries ever more decimal places until the result is nearer to this float than to its neighbours.
 * A double has 29 bits to spare for that, and the margin covers what scaling loses of them. */
size_t anima_float_digits(float value, char *text)
{
    static const double margin = 1 - 0x1p-20, log10_of_2 = 0.30102999566398120;
    float size = fabsf(value), below;
    if (size < 0x1p31F && value == (float)(int32_t)value)
        return anima_integer_digits((int32_t)value, text);

    uint32_t bits;
    memcpy(&bits, &size, sizeof bits);
    int binary_exponent = (int)(bits >> (FLT_MANT_DIG - 1)) - (FLT_MAX_EXP - 1);
    bits--;
    memcpy(&below, &bits, sizeof below);

    /* Floats tell all decimals of FLT_DIG digits apart, so shorter ones show as trailing zeros. */
    int places = FLT_DIG - 2 - (int)floor(binary_exponent * log10_of_2);
    double reach = ((double)size - below) / 2 * margin;
    for (double scale = anima_power_of_ten(places);; scale *= 10, places++) {
        int64_t units = nearest_integer(value * scale);
        if (fabs((double)units - value * scale) < reach * scale)
            return decimal_digits(units, places, text);
    }
}

size_t anima_double_digits(double value, char *text)
{
    enum { QUICK_PLACES = 9 };
    if (fabs(value) <= 0x1p53 && value == (double)(int64_t)value)
        return anima_integer_digits((int64_t)value, text);
    if (fabs(value) < 1e6) {
        double scale = anima_power_of_ten(QUICK_PLACES);
        int64_t units = nearest_integer(value * scale);
        if ((double)units / scale == value)
            return decimal_digits(units, QUICK_PLACES, text);
    }
    for (int precision = DBL_DIG;; precision++) {
        int length = snprintf(text, ANIMA_DIGITS_BYTES, "%.*g", precision, value);
        if (precision == DBL_DECIMAL_DIG || strtod(text, NULL) == value)
            return (size_t)length;
    }
}
