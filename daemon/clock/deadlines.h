/* When each tick is due. It reads no clock: times are passed in, as nanoseconds. */
#ifndef ANIMA_DAEMON_CLOCK_DEADLINES_H
#define ANIMA_DAEMON_CLOCK_DEADLINES_H

#include "core/runtime/types.h"

#define ANIMA_NS_PER_SECOND 1e9

typedef struct {
    double rate;            /* ticks a second */
    int64_t most_behind;    /* the most overdue ticks that are still caught up on */
    anima_tick origin_tick; /* the tick from which deadlines are counted */
    uint64_t origin;        /* when that tick is due */
} anima_deadlines;

/* Tick 0 is due `now`. Stalls of up to `catch_up` seconds are made up for. */
anima_deadlines anima_deadlines_start(double rate, double catch_up, uint64_t now);

/* Moves every deadline, so that tick 0 was due `elapsed` before `now`. That may be before the
 * clock's zero. */
void anima_deadlines_align(anima_deadlines *deadlines, int64_t elapsed, uint64_t now);

/* Each deadline is worked out afresh from the count of ticks since the origin, so no error builds
 * up. */
uint64_t anima_deadline_of(const anima_deadlines *deadlines, anima_tick tick);

/* The first tick whose deadline is still to come. */
anima_tick anima_deadlines_upcoming(const anima_deadlines *deadlines, uint64_t now);

/* If `next`, the tick to run, is too far behind, moves the deadlines so that only `next` is
 * due. Returns how many ticks' worth of time was given up. */
int64_t anima_deadlines_drop_backlog(anima_deadlines *deadlines, anima_tick next, uint64_t now);

#endif
