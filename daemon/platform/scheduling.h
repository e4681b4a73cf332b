/* Chooses how the system schedules the calling thread, and tells how long it has run. */
#ifndef ANIMA_DAEMON_PLATFORM_SCHEDULING_H
#define ANIMA_DAEMON_PLATFORM_SCHEDULING_H

#include <stdbool.h>
#include <stdint.h>

/* A thread that is woken usually takes the core from its waker at once. A batch thread waits for
 * its turn instead, and so finds more work to do each time that it runs. This does nothing except
 * on Linux, and never replaces a scheduling policy that the user chose. */
void anima_schedule_as_batch(bool batch);

/* The nanoseconds of CPU time that the calling thread has used. */
uint64_t anima_thread_cpu_time(void);

#endif
