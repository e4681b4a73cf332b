#include "daemon/service/auth/rate_limiter.h"

anima_status anima_rate_limiter_take(anima_rate_limiter *allowance, const anima_world *world,
                                     uint32_t per_second, anima_error *err)
{
    anima_tick now = anima_world_tick(world);
    if (now != allowance->tick) {
        double seconds = (double)(now - allowance->tick) / anima_world_settings(world)->rate;
        /* The limit may have been lowered since. */
        allowance->spent = fmax(0, fmin(allowance->spent, per_second) - seconds * per_second);
        allowance->tick = now;
    }
    if (allowance->spent + 1 > per_second)
        return anima_fail(err, ANIMA_LIMIT, "past the limit of %u requests a second", per_second);
    allowance->spent++;
    return ANIMA_OK;
}
