/* When each tick is due. It reads no clock: times are passed in, as nanoseconds. */
#ifndef ANIMA_DAEMON_CLOCK_DEADLINES_H
#define ANIMA_DAEMON_CLOCK_DEADLINES_H

#include "core/runtime/types.h"

#define ANIMA_NS_PER_SECOND 1e9

typedef struct {
    double rate;            /* ticks a second */
    int64_t most_behind;    /* overdue ticks that are still made up for */
    anima_tick origin_tick; /* this tick is due */
    uint64_t origin;        /* at this time */
} anima_deadlines;

/* Tick 0 is due `now`. Stalls of up to `catch_up` seconds are made up for. */
anima_deadlines anima_deadlines_start(double rate, double catch_up, uint64_t now);

/* Moves them all, so that tick 0 was due `elapsed` before now: perhaps before the clock began. */
void anima_deadlines_align(anima_deadlines *deadlines, int64_t elapsed, uint64_t now);

/* Worked out afresh from the count of ticks since the origin, so no error builds up. */
uint64_t anima_deadline_of(const anima_deadlines *deadlines, anima_tick tick);

/* The first tick whose deadline is still to come. */
anima_tick anima_deadlines_upcoming(const anima_deadlines *deadlines, uint64_t now);

/* If `next`, the tick to run, is too far behind, moves the deadlines so that it is the only one
 * due. Returns how many ticks' worth of time that gave up. */
int64_t anima_deadlines_drop_backlog(anima_deadlines *deadlines, anima_tick next, uint64_t now);

#endif
