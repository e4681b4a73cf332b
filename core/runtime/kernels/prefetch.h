/* Prefetches the next block while this one is being stepped. Asking for all of it at once would
 * stall the processor, so the kernels' loops each ask for a few cache lines. */
#ifndef ANIMA_CORE_RUNTIME_KERNELS_PREFETCH_H
#define ANIMA_CORE_RUNTIME_KERNELS_PREFETCH_H

#include <stddef.h>
#include <stdint.h>

enum { ANIMA_CACHE_LINE = 64, ANIMA_PREFETCH_LINES = 2 };

typedef struct {
    const char *block;
    /* Offsets in it; their count is a multiple of ANIMA_PREFETCH_LINES. */
    const uint32_t *next, *end;
} anima_prefetcher;

/* GCC assumes that a function which only prefetches does nothing, and drops calls to it. */
#define ANIMA_PREFETCH_INLINE static inline __attribute__((always_inline))

ANIMA_PREFETCH_INLINE void anima_prefetch_range(const void *start, size_t from, size_t to)
{
#pragma GCC unroll 4
    for (size_t at = from; at < to; at += ANIMA_CACHE_LINE)
        __builtin_prefetch((const char *)start + at);
}

ANIMA_PREFETCH_INLINE void anima_prefetch_some(anima_prefetcher *prefetcher)
{
    if (prefetcher->next == prefetcher->end)
        return;
    for (int i = 0; i < ANIMA_PREFETCH_LINES; i++)
        __builtin_prefetch(prefetcher->block + prefetcher->next[i]);
    prefetcher->next += ANIMA_PREFETCH_LINES;
}

#endif
