/* A seeded generator of random numbers (SplitMix64). Any state is valid. */
#ifndef ANIMA_BASE_RANDOM_H
#define ANIMA_BASE_RANDOM_H

#include <stdint.h>

typedef struct {
    uint64_t state;
} anima_random;

static inline uint64_t anima_random_bits(anima_random *random)
{
    uint64_t bits = random->state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    return bits ^ (bits >> 31);
}

/* Uniform in [0, 1). */
static inline double anima_random_unit(anima_random *random)
{
    return (double)(anima_random_bits(random) >> 11) * 0x1p-53;
}

/* Uniform in [0, count). */
static inline uint32_t anima_random_below(anima_random *random, uint32_t count)
{
    return (uint32_t)(((anima_random_bits(random) >> 32) * count) >> 32);
}

#endif
