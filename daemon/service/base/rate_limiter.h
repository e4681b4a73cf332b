/* Limits the rate of requests, with a token bucket that holds one second's worth. */
#ifndef ANIMA_DAEMON_SERVICE_BASE_RATE_LIMITER_H
#define ANIMA_DAEMON_SERVICE_BASE_RATE_LIMITER_H

#include "core/anima.h"

/* A zeroed limiter has its whole bucket left. */
typedef struct {
    double spent;    /* in requests */
    anima_tick tick; /* when `spent` was last brought up to date */
} anima_rate_limiter;

/* Counts one request, or refuses it with ANIMA_LIMIT. Time is measured in the world's ticks. */
anima_status anima_rate_limiter_take(anima_rate_limiter *limiter, const anima_world *world,
                                     uint32_t per_second, anima_error *err);

#endif
