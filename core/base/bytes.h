/* Reads numbers of up to 8 bytes from packets and files. The bytes need not be aligned. */
#ifndef ANIMA_CORE_BASE_BYTES_H
#define ANIMA_CORE_BASE_BYTES_H

#include <stdint.h>
#include <string.h>

static inline uint64_t anima_big_endian(const unsigned char *bytes, unsigned size)
{
    uint64_t number = 0;
    for (unsigned i = 0; i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

static inline uint64_t anima_little_endian(const unsigned char *bytes, unsigned size)
{
    uint64_t number = 0;
    while (size > 0)
        number = number << 8 | bytes[--size];
    return number;
}

static inline float anima_float_from(uint32_t bits)
{
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

#endif
