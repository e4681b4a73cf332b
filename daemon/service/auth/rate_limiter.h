/* The limit on the rate of requests: a bucket that holds one second's worth. */
#ifndef ANIMA_DAEMON_SERVICE_AUTH_RATE_LIMITER_H
#define ANIMA_DAEMON_SERVICE_AUTH_RATE_LIMITER_H

#include "core/anima.h"

/* A zeroed one is unspent. */
typedef struct {
    double spent;
    anima_tick tick; /* as of which */
} anima_rate_limiter;

/* Takes one request's share, or refuses. Time is the world's. */
anima_status anima_rate_limiter_take(anima_rate_limiter *allowance, const anima_world *world,
                                     uint32_t per_second, anima_error *err);

#endif
