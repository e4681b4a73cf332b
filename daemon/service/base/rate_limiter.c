#include "daemon/service/base/rate_limiter.h"

anima_status anima_rate_limiter_take(anima_rate_limiter *limiter, const anima_world *world,
                                     uint32_t per_second, anima_error *err)
{
    anima_tick now = anima_world_tick(world);
    if (now != limiter->tick) {
        double seconds = (double)(now - limiter->tick) / anima_world_settings(world)->rate;
        /* The limit may have been lowered since. */
        limiter->spent = fmax(0, fmin(limiter->spent, per_second) - seconds * per_second);
        limiter->tick = now;
    }
    if (limiter->spent + 1 > per_second)
        return anima_fail(err, ANIMA_LIMIT, "past the limit of %u requests a second", per_second);
    limiter->spent++;
    return ANIMA_OK;
}
