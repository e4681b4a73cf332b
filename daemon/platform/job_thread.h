/* A thread that does one blocking job for a loop, again and again. A job on libuv's pool would wait
 * behind whatever else is there, such as downloads. */
#ifndef ANIMA_DAEMON_PLATFORM_JOB_THREAD_H
#define ANIMA_DAEMON_PLATFORM_JOB_THREAD_H

#include "core/base/error.h"

#include <stdbool.h>
#include <uv.h>

/* Set the first three members and zero the rest. Only `work` runs on the thread. While it is
 * `busy`, the loop must leave alone whatever `work` uses. */
typedef struct {
    void (*work)(void *context);
    void (*after_work)(void *context);
    void *context;

    bool started, busy, stopping;
    uv_thread_t thread;
    uv_sem_t begun, ended;
    uv_async_t wake;
} anima_job_thread;

anima_status anima_job_thread_start(anima_job_thread *job, uv_loop_t *loop, anima_error *err);

/* Has the job done once. The thread must not be busy. */
void anima_job_thread_run(anima_job_thread *job);

/* If the thread is busy, waits for it and calls `after_work`. */
void anima_job_thread_wait(anima_job_thread *job);

/* Waits, and ends the thread if it was started. The struct's memory must stay until the loop has
 * run once more. */
void anima_job_thread_stop(anima_job_thread *job);

#endif
