/* Brings the next block into the cache while this one is worked on. Asking for it all at once would
 * stall the processor, so the kernels' loops each ask for a little. */
#ifndef ANIMA_RUNTIME_FETCHING_H
#define ANIMA_RUNTIME_FETCHING_H

#include <stddef.h>
#include <stdint.h>

enum { ANIMA_CACHE_LINE = 64, ANIMA_FETCHED_AT_ONCE = 2 };

typedef struct {
    const char *block;
    const uint32_t *next, *end; /* offsets into it: a multiple of ANIMA_FETCHED_AT_ONCE of them */
} anima_fetcher;

/* GCC takes a function that only prefetches for one that does nothing, and drops calls to it. */
#define ANIMA_FETCHES static inline __attribute__((always_inline))

ANIMA_FETCHES void anima_fetch_range(const void *start, size_t from, size_t to)
{
#pragma GCC unroll 4
    for (size_t at = from; at < to; at += ANIMA_CACHE_LINE)
        __builtin_prefetch((const char *)start + at);
}

ANIMA_FETCHES void anima_fetch_some(anima_fetcher *fetcher)
{
    if (fetcher->next == fetcher->end)
        return;
    for (int i = 0; i < ANIMA_FETCHED_AT_ONCE; i++)
        __builtin_prefetch(fetcher->block + fetcher->next[i]);
    fetcher->next += ANIMA_FETCHED_AT_ONCE;
}

#endif
