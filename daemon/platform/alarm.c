#include "daemon/platform/alarm.h"

#include "daemon/platform/precise_timer.h"

enum { NS_PER_MS = 1000000 };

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
    *alarm = (anima_alarm){.ring = ring, .context = context, .precise_timer = -1};
    uv_timer_init(loop, &alarm->timer);
    alarm->timer.data = alarm->poll.data = alarm;
    int timer = precise ? anima_precise_timer_open() : -1;
    if (timer < 0)
        return;
    if (uv_poll_init(loop, &alarm->poll, timer) != 0) {
        anima_precise_timer_close(timer);
        return;
    }
    alarm->precise_timer = timer;
    uv_poll_start(&alarm->poll, UV_READABLE, on_readable);
}

void anima_alarm_close(anima_alarm *alarm)
{
    uv_close((uv_handle_t *)&alarm->timer, NULL);
    if (alarm->precise_timer < 0)
        return;
    uv_close((uv_handle_t *)&alarm->poll, NULL);
    anima_precise_timer_close(alarm->precise_timer);
}

void anima_alarm_set(anima_alarm *alarm, uint64_t deadline)
{
    alarm->deadline = deadline;
    if (alarm->precise_timer >= 0) {
        anima_precise_timer_set(alarm->precise_timer, deadline);
        return;
    }
    /* Never 0: libuv would run that timer again without polling in between. */
    uv_update_time(alarm->timer.loop);
    uint64_t now = uv_hrtime();
    uint64_t wait = deadline > now ? (deadline - now + NS_PER_MS - 1) / NS_PER_MS : 1;
    uv_timer_start(&alarm->timer, on_timer, wait, 0);
}

void anima_alarm_clear(anima_alarm *alarm)
{
    if (alarm->precise_timer >= 0)
        anima_precise_timer_set(alarm->precise_timer, 0);
    else
        uv_timer_stop(&alarm->timer);
}
