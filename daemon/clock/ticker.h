/* Steps the service in time with the clock, and sleeps while no step could have any effect. */
#ifndef ANIMA_DAEMON_CLOCK_TICKER_H
#define ANIMA_DAEMON_CLOCK_TICKER_H

#include "daemon/clock/deadlines.h"
#include "daemon/clock/stalls.h"
#include "daemon/clock/timings.h"
#include "daemon/config/config.h"
#include "daemon/platform/alarm.h"
#include "daemon/service/service.h"

/* Starts zeroed. A ticker's memory must stay until the loop has run once after it is stopped. */
typedef struct {
    anima_service *service;
    anima_world *world;
    void (*before_tick)(void *context); /* optional, and may give commands */
    void (*after_ticks)(void *context);
    void *context;
    anima_deadlines deadlines;
    anima_alarm alarm;
    uv_prepare_t before_wait;
    bool asleep, overloaded;
    /* The ticker keeps to a cluster's timeline: it never sleeps, and skips ticks after a stall. */
    bool follows;

    uint64_t started; /* on uv_hrtime's clock */
    int64_t run;      /* ticks that have run */
    int64_t missed;   /* ticks that began when the next was due already */
    int64_t lost;     /* ticks' worth of time that was given up */
    double load;      /* the cost of a tick as a share of the time that it has */
    anima_timings cost, lateness;
    anima_timings gap; /* from one frame to the next, unless the ticker slept in between */
    anima_stalls stalls;
} anima_ticker;

/* Tick 0 is due at once. `after_ticks` is called when there is a new frame to send out: after each
 * tick, or after the last of several that were overdue. */
void anima_ticker_start(anima_ticker *ticker, uv_loop_t *loop, anima_service *service,
                        const anima_config *config, void (*after_ticks)(void *), void *context);
void anima_ticker_stop(anima_ticker *ticker);

/* Keeps to a timeline on which tick 0 was due `elapsed` nanoseconds before now. */
void anima_ticker_follow(anima_ticker *ticker, int64_t elapsed, uint64_t now);

/* Brings a sleeping world to the present tick. Call it before handing the service a message. */
void anima_ticker_sync(anima_ticker *ticker);

/* Adds the clock's members to the result of `server.status`. */
void anima_ticker_write_status(const anima_ticker *ticker, anima_out *out);

#endif
