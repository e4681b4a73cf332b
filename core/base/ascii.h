/* Classes of ASCII characters. Unlike those of <ctype.h>, they ignore the locale. */
#ifndef ANIMA_BASE_ASCII_H
#define ANIMA_BASE_ASCII_H

#include <stdbool.h>

static inline bool anima_is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static inline bool anima_is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

static inline bool anima_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

#endif
