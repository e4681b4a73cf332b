/* A histogram of durations, with buckets on a logarithmic scale. */
#include "daemon/clock/timings.h"

enum { STEPS = ANIMA_TIMING_STEPS, LAST_BUCKET = ANIMA_TIMING_BUCKETS - 1 };

static unsigned bucket_of(uint64_t value)
{
    unsigned shift = 0;
    for (; value >= 2 * (uint64_t)STEPS; value >>= 1)
        shift++;
    unsigned bucket = shift * STEPS + (unsigned)value;
    return bucket < LAST_BUCKET ? bucket : LAST_BUCKET;
}

static uint64_t highest_in(unsigned bucket)
{
    unsigned shift = bucket < STEPS ? 0 : bucket / STEPS - 1;
    return (((uint64_t)bucket - (uint64_t)shift * STEPS + 1) << shift) - 1;
}

void anima_timings_add(anima_timings *timings, uint64_t nanoseconds, uint64_t window)
{
    anima_timing_span *span = &timings->newer;
    if (span->count >= window) {
        timings->older = *span;
        *span = (anima_timing_span){0};
    }
    span->count++;
    span->sum += nanoseconds;
    span->max = nanoseconds > span->max ? nanoseconds : span->max;
    span->buckets[bucket_of(nanoseconds)]++;
}

static uint64_t percentile(const anima_timings *timings, unsigned percent, uint64_t max)
{
    uint64_t rank = ((timings->newer.count + timings->older.count) * percent + 99) / 100, seen = 0;
    for (unsigned bucket = 0; bucket < LAST_BUCKET && highest_in(bucket) < max; bucket++) {
        seen += (uint64_t)timings->newer.buckets[bucket] + timings->older.buckets[bucket];
        if (seen >= rank)
            return highest_in(bucket);
    }
    return max;
}

anima_timing_summary anima_timings_summary(const anima_timings *timings)
{
    const anima_timing_span *newer = &timings->newer, *older = &timings->older;
    uint64_t count = newer->count + older->count;
    uint64_t max = newer->max > older->max ? newer->max : older->max;
    return (anima_timing_summary){.mean = count ? (newer->sum + older->sum) / count : 0,
                                  .p50 = percentile(timings, 50, max),
                                  .p99 = percentile(timings, 99, max),
                                  .max = max};
}
