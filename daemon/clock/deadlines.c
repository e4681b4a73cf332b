/* The arithmetic between ticks and times. */
#include "daemon/clock/deadlines.h"

#include <math.h>

anima_deadlines anima_deadlines_start(double rate, double catch_up, uint64_t now)
{
    return (anima_deadlines){.rate = rate, .most_behind = llround(catch_up * rate), .origin = now};
}

void anima_deadlines_align(anima_deadlines *deadlines, int64_t elapsed, uint64_t now)
{
    double rate = deadlines->rate;
    deadlines->origin_tick = (anima_tick)((double)elapsed / ANIMA_NS_PER_SECOND * rate);
    int64_t due = llround((double)deadlines->origin_tick * ANIMA_NS_PER_SECOND / rate);
    deadlines->origin = now - (uint64_t)(elapsed - due);
}

uint64_t anima_deadline_of(const anima_deadlines *deadlines, anima_tick tick)
{
    double ticks = (double)(tick - deadlines->origin_tick);
    return deadlines->origin +
           (uint64_t)(int64_t)ceil(ticks * ANIMA_NS_PER_SECOND / deadlines->rate);
}

anima_tick anima_deadlines_upcoming(const anima_deadlines *deadlines, uint64_t now)
{
    /* Rounding may leave this short of the answer, but never past it. */
    double seconds = (double)(int64_t)(now - deadlines->origin) / ANIMA_NS_PER_SECOND;
    anima_tick tick = deadlines->origin_tick + (anima_tick)floor(seconds * deadlines->rate);
    while (anima_deadline_of(deadlines, tick) <= now)
        tick++;
    return tick;
}

int64_t anima_deadlines_drop_backlog(anima_deadlines *deadlines, anima_tick next, uint64_t now)
{
    anima_tick newest_due = anima_deadlines_upcoming(deadlines, now) - 1;
    int64_t behind = newest_due - next;
    if (behind <= deadlines->most_behind)
        return 0;
    deadlines->origin = anima_deadline_of(deadlines, newest_due);
    deadlines->origin_tick = next;
    return behind;
}
