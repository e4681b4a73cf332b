#include "daemon/platform/precise_timer.h"

#ifdef __linux__

#include <sys/timerfd.h>
#include <unistd.h>

int anima_precise_timer_open(void)
{
    return timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
}

void anima_precise_timer_set(int timer, uint64_t deadline)
{
    const uint64_t second = 1000000000;
    struct itimerspec when = {
        .it_value = {.tv_sec = (time_t)(deadline / second), .tv_nsec = (long)(deadline % second)}};
    timerfd_settime(timer, TFD_TIMER_ABSTIME, &when, NULL);
}

void anima_precise_timer_close(int timer)
{
    close(timer);
}

#else

int anima_precise_timer_open(void)
{
    return -1;
}

void anima_precise_timer_set(int timer, uint64_t deadline)
{
    (void)timer;
    (void)deadline;
}

void anima_precise_timer_close(int timer)
{
    (void)timer;
}

#endif
