/* The threads that the daemon lends to the world for its ticks. */
#ifndef ANIMA_DAEMON_PLATFORM_WORKERS_H
#define ANIMA_DAEMON_PLATFORM_WORKERS_H

#include "core/runtime/world.h"

/* Starts count - 1 threads, since whoever calls `run` is worker 0. Stop the workers whatever the
 * outcome. */
anima_status anima_workers_start(unsigned count, anima_workers *workers, anima_error *err);
void anima_workers_stop(anima_workers *workers);

#endif
