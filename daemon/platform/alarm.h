/* A one-shot timer on the loop, aimed at an absolute deadline. It never rings early. */
#ifndef ANIMA_DAEMON_PLATFORM_ALARM_H
#define ANIMA_DAEMON_PLATFORM_ALARM_H

#include <stdbool.h>
#include <uv.h>

typedef struct {
    void (*ring)(void *context);
    void *context;
    uint64_t deadline;
    uv_timer_t timer;
    uv_poll_t poll; /* watches the timerfd, if there is one, in place of `timer` */
    int timerfd;    /* -1 if there is none */
} anima_alarm;

/* A `precise` alarm counts nanoseconds where the system allows. The alarm's memory must stay until
 * the loop has run once after anima_alarm_close. */
void anima_alarm_open(anima_alarm *alarm, uv_loop_t *loop, bool precise, void (*ring)(void *),
                      void *context);
void anima_alarm_close(anima_alarm *alarm);

/* The deadline is on uv_hrtime's clock. Even if the deadline has passed, the loop serves its other
 * handles first. `ring` must set or clear the alarm. */
void anima_alarm_set(anima_alarm *alarm, uint64_t deadline);
void anima_alarm_clear(anima_alarm *alarm);

#endif
