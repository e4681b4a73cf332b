/* Numbers in packets, which need not be aligned. */
#ifndef ANIMA_DAEMON_INPUTS_BYTES_H
#define ANIMA_DAEMON_INPUTS_BYTES_H

#include <stdint.h>
#include <string.h>

static inline uint32_t anima_big_endian(const uint8_t *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static inline uint32_t anima_little_endian(const uint8_t *at)
{
    return (uint32_t)at[3] << 24 | (uint32_t)at[2] << 16 | (uint32_t)at[1] << 8 | at[0];
}

static inline float anima_float_from(uint32_t bits)
{
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

#endif
