/* A rate is a number of poses a second. This header says on which ticks poses are due. */
#ifndef ANIMA_DAEMON_STREAMS_BASE_RATES_H
#define ANIMA_DAEMON_STREAMS_BASE_RATES_H

#include "core/base/tick.h"

#include <math.h>
#include <stdbool.h>

/* A rate's steps are the ticks on which a pose is due. This returns the first step after `tick`,
 * which is the first tick at which floor(tick * rate / tick_rate) rises. */
static inline anima_tick anima_next_step(anima_tick tick, double rate, double tick_rate)
{
    double step = floor((double)tick * rate / tick_rate);
    anima_tick next = (anima_tick)ceil((step + 1) * tick_rate / rate);
    return next > tick ? next : tick + 1;
}

/* The rates at which streams watch one avatar. With none, only its events are wanted. */
enum { ANIMA_MAX_RATES = 8 };
typedef struct {
    double items[ANIMA_MAX_RATES];
    uint32_t count;
} anima_rates;

/* Adds a rate. The tick rate covers every other rate, so it also replaces a list that is full. */
void anima_rates_add(anima_rates *rates, double rate, double tick_rate);
bool anima_rates_equal(const anima_rates *a, const anima_rates *b);

/* The first step of any of the rates after `tick`; INT64_MAX with none. */
anima_tick anima_rates_next(const anima_rates *rates, anima_tick tick, double tick_rate);

#endif
