#include "daemon/engine/background.h"

#include "daemon/platform/activity.h"

static void run_off_the_loop(uv_work_t *work)
{
    const anima_background *background = work->data;
    anima_job *job = ANIMA_CONTAINER(work, struct anima_job_slot, work)->job;
    job->run(job, &background->stopping);
}

static void on_job_done(uv_work_t *work, int cancelled)
{
    ANIMA_ACTIVITY("the end of a job");
    (void)cancelled;
    anima_background *background = work->data;
    struct anima_job_slot *slot = ANIMA_CONTAINER(work, struct anima_job_slot, work);
    anima_job *job = slot->job;
    slot->job = NULL;
    background->running--;
    background->before_resuming(background->context);
    anima_job_finish(job);
    background->after_job(background->context);
}

bool anima_background_start_job(anima_background *background, anima_job *job)
{
    if (background->stopping)
        return false;
    struct anima_job_slot *slot = background->slots;
    while (slot->job)
        slot++;
    *slot = (struct anima_job_slot){.work.data = background, .job = job};
    background->running++;
    uv_queue_work(background->loop, &slot->work, run_off_the_loop, on_job_done);
    return true;
}

static void on_turn(uv_idle_t *handle)
{
    ANIMA_ACTIVITY("messages that waited");
    anima_background *background = handle->data;
    uv_idle_stop(handle);
    background->before_resuming(background->context);
    anima_service_take_turn(background->service);
}

void anima_background_request_turn(anima_background *background)
{
    if (!background->stopping)
        uv_idle_start(&background->turn, on_turn);
}

void anima_background_start(anima_background *background)
{
    uv_idle_init(background->loop, &background->turn);
    background->turn.data = background;
}

void anima_background_stop(anima_background *background)
{
    if (!background->turn.data)
        return;
    background->stopping = true;
    uv_close((uv_handle_t *)&background->turn, NULL);
    while (background->running > 0)
        uv_run(background->loop, UV_RUN_ONCE);
}
