#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for SCHED_BATCH */

#include "daemon/platform/scheduling.h"

#include <sched.h>
#include <stdbool.h>

/* Below this there is little to gain, and on a busy machine patience delays a command. */
enum { MANY_CONNECTIONS = 128 };

void anima_schedule_as_batch(size_t connections)
{
#ifdef __linux__
    static _Thread_local bool was_crowded, is_patient;
    bool crowded = connections >= MANY_CONNECTIONS;
    if (crowded == was_crowded)
        return;
    was_crowded = crowded;
    /* On Linux these concern only the calling thread. */
    const struct sched_param none = {0};
    if (!crowded && is_patient)
        is_patient = sched_setscheduler(0, SCHED_OTHER, &none) != 0;
    else if (crowded && sched_getscheduler(0) == SCHED_OTHER)
        is_patient = sched_setscheduler(0, SCHED_BATCH, &none) == 0;
#else
    (void)connections;
#endif
}
