/* Notifies systemd after ticks, or from a timer while the ticker sleeps. */
#include "daemon/clock/watchdog.h"

#include "daemon/platform/systemd.h"

/* Several notifications fit in the timeout, since the ticker may skip one as it wakes or sleeps. */
enum { FEEDS_PER_TIMEOUT = 4, NS_PER_MS = 1000000 };

static void feed(anima_watchdog *watchdog)
{
    watchdog->fed = uv_hrtime();
    anima_systemd_notify("WATCHDOG=1");
}

static void feed_if_idle(uv_timer_t *timer)
{
    anima_watchdog *watchdog = timer->data;
    if (watchdog->ticker->asleep)
        feed(watchdog);
}

void anima_watchdog_note_tick(anima_watchdog *watchdog)
{
    if (watchdog->ticker && uv_hrtime() - watchdog->fed >= watchdog->interval)
        feed(watchdog);
}

void anima_watchdog_start(anima_watchdog *watchdog, uv_loop_t *loop, const anima_ticker *ticker)
{
    uint64_t interval = anima_systemd_watchdog_timeout() / FEEDS_PER_TIMEOUT;
    if (interval == 0)
        return;
    *watchdog = (anima_watchdog){.ticker = ticker, .interval = interval};
    uv_timer_init(loop, &watchdog->idle_timer);
    watchdog->idle_timer.data = watchdog;
    uv_timer_start(&watchdog->idle_timer, feed_if_idle, 0, (interval + NS_PER_MS - 1) / NS_PER_MS);
}

void anima_watchdog_stop(anima_watchdog *watchdog)
{
    if (watchdog->ticker)
        uv_close((uv_handle_t *)&watchdog->idle_timer, NULL);
}
