/* A quick hash of many bytes, the same on every machine. It tells apart copies that differ by
 * accident, and is no defence against a copy that is forged to match. */
#ifndef ANIMA_BASE_DIGEST_H
#define ANIMA_BASE_DIGEST_H

#include "core/base/bytes.h"
#include "core/base/random.h"

#include <stddef.h>

static inline uint64_t anima_little_endian_64(const unsigned char *at)
{
    return (uint64_t)at[0] | (uint64_t)at[1] << 8 | (uint64_t)at[2] << 16 | (uint64_t)at[3] << 24 |
           (uint64_t)at[4] << 32 | (uint64_t)at[5] << 40 | (uint64_t)at[6] << 48 |
           (uint64_t)at[7] << 56;
}

static inline uint64_t anima_digest(uint64_t seed, const void *bytes, size_t size)
{
    const unsigned char *at = bytes;
    uint64_t digest = anima_random_bits(&(anima_random){seed}) ^ size;
    for (; size >= 8; at += 8, size -= 8)
        digest = anima_random_bits(&(anima_random){digest ^ anima_little_endian_64(at)});
    return anima_random_bits(&(anima_random){digest ^ anima_little_endian(at, (unsigned)size)});
}

#endif
