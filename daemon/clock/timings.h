/* A summary of recent durations, in fixed memory. It starts zeroed. */
#ifndef ANIMA_DAEMON_CLOCK_TIMINGS_H
#define ANIMA_DAEMON_CLOCK_TIMINGS_H

#include <stdint.h>

/* 32 buckets for each doubling, so a quantile is at most 1/32 too high. The last bucket ends at
 * 2^40 ns. */
enum { ANIMA_TIMING_STEPS = 32, ANIMA_TIMING_BUCKETS = 36 * ANIMA_TIMING_STEPS };

typedef struct {
    uint64_t count, sum, max;
    uint32_t buckets[ANIMA_TIMING_BUCKETS];
} anima_timing_span;

typedef struct {
    anima_timing_span newer, older;
} anima_timings;

typedef struct {
    uint64_t mean, p50, p99, max; /* nanoseconds; 0 if there are no samples */
} anima_timing_summary;

/* The summary covers at least the newest `window` samples, and at most twice as many. */
void anima_timings_add(anima_timings *timings, uint64_t nanoseconds, uint64_t window);
anima_timing_summary anima_timings_summary(const anima_timings *timings);

#endif
