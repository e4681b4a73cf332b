/* libuv's timers count whole milliseconds. On Linux a precise alarm polls a timerfd instead, which
 * counts nanoseconds. */
#include "daemon/platform/alarm.h"

#include <unistd.h>
#ifdef __linux__
#include <sys/timerfd.h>
#endif

enum { NS_PER_MS = 1000000, NS_PER_SECOND = 1000000000 };

/* Returns false if the alarm has no timerfd. A deadline of 0 means never. */
static bool set_timerfd(const anima_alarm *alarm, uint64_t deadline)
{
#ifdef __linux__
    struct itimerspec when = {.it_value = {.tv_sec = (time_t)(deadline / NS_PER_SECOND),
                                           .tv_nsec = (long)(deadline % NS_PER_SECOND)}};
    if (alarm->timerfd >= 0)
        timerfd_settime(alarm->timerfd, TFD_TIMER_ABSTIME, &when, NULL);
#endif
    return alarm->timerfd >= 0;
}

static void ring_if_due(anima_alarm *alarm)
{
    if (uv_hrtime() < alarm->deadline)
        anima_alarm_set(alarm, alarm->deadline);
    else
        alarm->ring(alarm->context);
}

static void on_timer(uv_timer_t *timer)
{
    ring_if_due(timer->data);
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    ring_if_due(poll->data);
}

void anima_alarm_open(anima_alarm *alarm, uv_loop_t *loop, bool precise, void (*ring)(void *),
                      void *context)
{
    *alarm = (anima_alarm){.ring = ring, .context = context, .timerfd = -1};
    uv_timer_init(loop, &alarm->timer);
    alarm->timer.data = alarm->poll.data = alarm;
#ifdef __linux__
    int timerfd = precise ? timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC) : -1;
    if (timerfd >= 0 && uv_poll_init(loop, &alarm->poll, timerfd) == 0) {
        alarm->timerfd = timerfd;
        uv_poll_start(&alarm->poll, UV_READABLE, on_readable);
    } else if (timerfd >= 0) {
        close(timerfd);
    }
#endif
}

void anima_alarm_close(anima_alarm *alarm)
{
    uv_close((uv_handle_t *)&alarm->timer, NULL);
    if (alarm->timerfd < 0)
        return;
    uv_close((uv_handle_t *)&alarm->poll, NULL);
    close(alarm->timerfd);
}

void anima_alarm_set(anima_alarm *alarm, uint64_t deadline)
{
    alarm->deadline = deadline;
    if (set_timerfd(alarm, deadline))
        return;
    /* The wait is never 0, or libuv would run the timer again without polling in between. */
    uv_update_time(alarm->timer.loop);
    uint64_t now = uv_hrtime();
    uint64_t wait = deadline > now ? (deadline - now + NS_PER_MS - 1) / NS_PER_MS : 1;
    uv_timer_start(&alarm->timer, on_timer, wait, 0);
}

void anima_alarm_clear(anima_alarm *alarm)
{
    if (!set_timerfd(alarm, 0))
        uv_timer_stop(&alarm->timer);
}
