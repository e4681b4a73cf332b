/* Turns floats into the lossless integers that messages between nodes carry, and back. */
#include "daemon/cluster/relay/messages.h"

#include <string.h>

#define SIGN_BIT UINT32_C(0x80000000)

void anima_to_ordinals(const float *values, uint32_t width, int64_t *row)
{
    for (uint32_t i = 0; i < width; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        row[i] = bits & SIGN_BIT ? -1 - (int64_t)(bits & ~SIGN_BIT) : (int64_t)bits;
    }
}

void anima_from_ordinals(const int64_t *row, uint32_t width, float *values)
{
    for (uint32_t i = 0; i < width; i++) {
        uint32_t bits = row[i] < 0 ? (uint32_t)(-1 - row[i]) | SIGN_BIT : (uint32_t)row[i];
        memcpy(&values[i], &bits, sizeof bits);
    }
}
