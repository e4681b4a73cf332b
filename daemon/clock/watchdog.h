/* Keeps systemd's watchdog fed. While there is something to animate, only a finished tick feeds it,
 * so a daemon that answers commands but no longer moves is restarted too. */
#ifndef ANIMA_DAEMON_CLOCK_WATCHDOG_H
#define ANIMA_DAEMON_CLOCK_WATCHDOG_H

#include "daemon/clock/ticker.h"

/* A zeroed watchdog is off. After stopping one, run the loop once before freeing its memory. */
typedef struct {
    const anima_ticker *ticker;
    uint64_t interval, fed; /* nanoseconds: between notifications, and the time of the last */
    uv_timer_t idle_timer;
} anima_watchdog;

/* Stays off, and costs no wake-up, unless systemd asks to be fed. */
void anima_watchdog_start(anima_watchdog *watchdog, uv_loop_t *loop, const anima_ticker *ticker);
void anima_watchdog_stop(anima_watchdog *watchdog);

void anima_watchdog_note_tick(anima_watchdog *watchdog);

#endif
