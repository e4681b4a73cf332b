#include "daemon/clock/deadlines.h"

#include <math.h>

anima_deadlines anima_deadlines_start(double rate, double catch_up, uint64_t now)
{
    return (anima_deadlines){.rate = rate, .most_behind = llround(catch_up * rate), .origin = now};
}

uint64_t anima_deadline_of(const anima_deadlines *deadlines, anima_tick tick)
{
    double ticks = (double)(tick - deadlines->origin_tick);
    return deadlines->origin + (uint64_t)ceil(ticks * ANIMA_NS_PER_SECOND / deadlines->rate);
}

anima_tick anima_deadlines_upcoming(const anima_deadlines *deadlines, uint64_t now)
{
    /* Rounding may leave this short of the answer, but never past it. */
    double seconds = (double)(now - deadlines->origin) / ANIMA_NS_PER_SECOND;
    anima_tick tick = deadlines->origin_tick + (anima_tick)(seconds * deadlines->rate);
    while (anima_deadline_of(deadlines, tick) <= now)
        tick++;
    return tick;
}

int64_t anima_deadlines_forgive(anima_deadlines *deadlines, anima_tick next, uint64_t now)
{
    anima_tick newest_due = anima_deadlines_upcoming(deadlines, now) - 1;
    int64_t behind = newest_due - next;
    if (behind <= deadlines->most_behind)
        return 0;
    deadlines->origin = anima_deadline_of(deadlines, newest_due);
    deadlines->origin_tick = next;
    return behind;
}
