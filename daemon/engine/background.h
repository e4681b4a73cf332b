/* Runs what the service has put off: its jobs on libuv's threads, and its turns on the loop,
 * between the ticks. */
#ifndef ANIMA_DAEMON_ENGINE_BACKGROUND_H
#define ANIMA_DAEMON_ENGINE_BACKGROUND_H

#include "daemon/service/service.h"

#include <uv.h>

/* Set the first five members, and leave the rest zeroed. Its memory must stay until the loop has
 * run once after it is stopped. */
typedef struct anima_background {
    uv_loop_t *loop;
    anima_service *service;
    void (*before_resuming)(void *context); /* called before the service goes on with anything */
    void (*after_job)(void *context);
    void *context;

    uv_idle_t turn;
    struct anima_job_slot {
        uv_work_t work;
        anima_job *job; /* NULL while the slot is free */
    } slots[ANIMA_MOST_RUNNING_JOBS];
    unsigned running;
    atomic_bool stopping;
} anima_background;

void anima_background_start(anima_background *background);

/* The host's `start_job` and `request_turn`. */
bool anima_background_start_job(anima_background *background, anima_job *job);
void anima_background_request_turn(anima_background *background);

/* Cancels the running jobs, and runs the loop until they have ended. What has not begun is left
 * for anima_service_free. A zeroed one may be stopped. */
void anima_background_stop(anima_background *background);

#endif
