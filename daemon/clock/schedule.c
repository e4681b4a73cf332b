#include "daemon/clock/schedule.h"

#include <math.h>

anima_schedule anima_schedule_start(double rate, double catch_up, uint64_t now)
{
    return (anima_schedule){.rate = rate, .most_behind = llround(catch_up * rate), .origin = now};
}

uint64_t anima_schedule_deadline(const anima_schedule *schedule, anima_tick tick)
{
    double ticks = (double)(tick - schedule->origin_tick);
    return schedule->origin + (uint64_t)ceil(ticks * ANIMA_NS_PER_SECOND / schedule->rate);
}

anima_tick anima_schedule_upcoming(const anima_schedule *schedule, uint64_t now)
{
    /* Rounding may leave this short of the answer, but never past it. */
    double seconds = (double)(now - schedule->origin) / ANIMA_NS_PER_SECOND;
    anima_tick tick = schedule->origin_tick + (anima_tick)(seconds * schedule->rate);
    while (anima_schedule_deadline(schedule, tick) <= now)
        tick++;
    return tick;
}

int64_t anima_schedule_forgive(anima_schedule *schedule, anima_tick next, uint64_t now)
{
    anima_tick newest_due = anima_schedule_upcoming(schedule, now) - 1;
    int64_t behind = newest_due - next;
    if (behind <= schedule->most_behind)
        return 0;
    schedule->origin = anima_schedule_deadline(schedule, newest_due);
    schedule->origin_tick = next;
    return behind;
}
