/* Switches a thread between Linux's SCHED_OTHER and SCHED_BATCH, and reads its CPU clock. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for SCHED_BATCH */

#include "daemon/platform/scheduling.h"

#include <sched.h>
#include <time.h>

void anima_schedule_as_batch(bool batch)
{
#ifdef __linux__
    static _Thread_local bool last_asked, is_batch;
    if (batch == last_asked)
        return;
    last_asked = batch;
    /* On Linux these calls affect only the calling thread. */
    const struct sched_param none = {0};
    if (!batch && is_batch)
        is_batch = sched_setscheduler(0, SCHED_OTHER, &none) != 0;
    else if (batch && sched_getscheduler(0) == SCHED_OTHER)
        is_batch = sched_setscheduler(0, SCHED_BATCH, &none) == 0;
#else
    (void)batch;
#endif
}

uint64_t anima_thread_cpu_time(void)
{
    struct timespec time = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}
