/* Counts one thread's stalls, finds the cause of each, and logs it. The owner cuts the thread's
 * time into spans, such as from one tick to the next, and a span that is too long is a stall. */
#ifndef ANIMA_DAEMON_CLOCK_STALLS_H
#define ANIMA_DAEMON_CLOCK_STALLS_H

#include "daemon/platform/activity.h"

#include <stdbool.h>

/* All times are in nanoseconds. */
enum { ANIMA_STALL_NS = 50000000, ANIMA_STALL_CAUSE_BYTES = 256 };

typedef struct {
    uint64_t length;
    char cause[ANIMA_STALL_CAUSE_BYTES]; /* empty unless it was long enough to be a stall */
} anima_stall;

typedef struct {
    const char *words;           /* for the log, before the length: "no tick for" */
    uint64_t usual;              /* how long the thread may rightly wait in one span */
    uint64_t (*clock)(void);     /* never goes back */
    uint64_t (*cpu_clock)(void); /* advances only while the calling thread runs */
} anima_stall_settings;

/* Use it only on the thread that it watches. */
typedef struct {
    anima_stall_settings settings;
    anima_profile profile;
    uint64_t began, began_cpu; /* the span, on each clock */
    int64_t count;
    anima_stall longest; /* of all spans */

    /* At most one line is logged each second. It tells of the longest stall since the last line. */
    anima_stall unlogged;
    unsigned unlogged_count;
    uint64_t next_line;
    bool holds_lines; /* the owner sets it while it has already logged why there will be stalls */
} anima_stalls;

/* Gives the calling thread its profile, until anima_stalls_stop, and begins a span. */
void anima_stalls_start(anima_stalls *stalls, anima_stall_settings settings);
void anima_stalls_stop(anima_stalls *stalls);

/* Begins a span, and forgets the time since the last one ended. */
void anima_stalls_begin_span(anima_stalls *stalls);

/* Each of these ends a span, begins the next, and returns the length. The first takes the whole
 * span. The second is for a thread that may wait for any time, and takes only the time in which it
 * ran or was in a named activity. */
uint64_t anima_stalls_end_span(anima_stalls *stalls);
uint64_t anima_stalls_end_busy_span(anima_stalls *stalls);

/* Logs any stall that still waits for its line. Call it when no span will end for some time. */
void anima_stalls_flush(anima_stalls *stalls);

#endif
