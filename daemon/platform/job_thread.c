#include "daemon/platform/job_thread.h"

static void serve(void *context)
{
    anima_job_thread *job = context;
    for (uv_sem_wait(&job->begun); !job->stopping; uv_sem_wait(&job->begun)) {
        job->work(job->context);
        uv_sem_post(&job->ended);
        uv_async_send(&job->wake);
    }
}

static void finish(anima_job_thread *job)
{
    job->busy = false;
    job->after_work(job->context);
}

/* The job that woke the loop may have been waited for already. */
static void on_wake(uv_async_t *wake)
{
    anima_job_thread *job = wake->data;
    if (uv_sem_trywait(&job->ended) == 0)
        finish(job);
}

/* Returns libuv's code. */
static int start_thread(anima_job_thread *job, uv_loop_t *loop)
{
    int failure = uv_async_init(loop, &job->wake, on_wake);
    job->wake.data = job;
    if (!failure && (failure = uv_thread_create(&job->thread, serve, job)))
        uv_close((uv_handle_t *)&job->wake, NULL);
    return failure;
}

anima_status anima_job_thread_start(anima_job_thread *job, uv_loop_t *loop, anima_error *err)
{
    int failure = uv_sem_init(&job->begun, 0);
    if (!failure) {
        failure = uv_sem_init(&job->ended, 0);
        if (!failure && (failure = start_thread(job, loop)))
            uv_sem_destroy(&job->ended);
        if (failure)
            uv_sem_destroy(&job->begun);
    }
    job->started = !failure;
    return failure ? anima_fail(err, ANIMA_IO, "cannot start a thread: %s", uv_strerror(failure))
                   : ANIMA_OK;
}

void anima_job_thread_run(anima_job_thread *job)
{
    job->busy = true;
    uv_sem_post(&job->begun);
}

void anima_job_thread_wait(anima_job_thread *job)
{
    if (!job->busy)
        return;
    uv_sem_wait(&job->ended);
    finish(job);
}

void anima_job_thread_stop(anima_job_thread *job)
{
    if (!job->started)
        return;
    anima_job_thread_wait(job);
    job->stopping = true;
    uv_sem_post(&job->begun);
    uv_thread_join(&job->thread);
    uv_close((uv_handle_t *)&job->wake, NULL);
    uv_sem_destroy(&job->begun);
    uv_sem_destroy(&job->ended);
    job->started = false;
}
