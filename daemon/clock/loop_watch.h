/* Finds the stalls of a loop that runs no ticks: the turns in which it is busy for too long. */
#ifndef ANIMA_DAEMON_CLOCK_LOOP_WATCH_H
#define ANIMA_DAEMON_CLOCK_LOOP_WATCH_H

#include "daemon/clock/stalls.h"

#include <uv.h>

typedef struct {
    anima_stalls stalls;
    uv_prepare_t before_wait;
    uv_timer_t flush;
    _Atomic int64_t count; /* of the stalls so far; any thread may read it */
} anima_loop_watch;

/* Runs the loop on the calling thread until it stops, and logs each stall as `words` and its
 * length. `watch` starts zeroed, and its memory must stay until the loop has run once more. */
void anima_run_watched_loop(anima_loop_watch *watch, uv_loop_t *loop, const char *words);

#endif
