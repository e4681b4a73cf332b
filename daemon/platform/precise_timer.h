/* A timer that counts nanoseconds, where the system has one. libuv's count whole milliseconds. */
#ifndef ANIMA_DAEMON_PLATFORM_PRECISE_TIMER_H
#define ANIMA_DAEMON_PLATFORM_PRECISE_TIMER_H

#include <stdint.h>

/* A descriptor that is readable from its deadline until it is set again, or -1. */
int anima_precise_timer_open(void);

/* The deadline is on uv_hrtime's clock. 0 means never. */
void anima_precise_timer_set(int timer, uint64_t deadline);
void anima_precise_timer_close(int timer);

#endif
