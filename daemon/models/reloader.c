/* Queues requests to reload, and runs their loads on libuv's thread pool. */
#include "daemon/models/reloader.h"

#include "daemon/platform/activity.h"
#include "daemon/platform/log.h"

#include <stdlib.h>
#include <string.h>

static const anima_error stopping = {ANIMA_UNAVAILABLE, "the daemon is stopping"};

static void begin_next(anima_reloader *reloader);

static void answer(anima_pending *call, const char *result, const anima_error *err)
{
    if (call)
        anima_service_finish(call, result, err);
    else if (err)
        anima_log(ANIMA_LOG_ERROR, "cannot reload the models: %s", err->message);
    else
        anima_log(ANIMA_LOG_INFO, "reloaded the models");
}

/* An answer may lead to further requests, so each is out of the list before it is answered. */
static void answer_at(anima_reloader *reloader, uint32_t index, const char *result,
                      const anima_error *err)
{
    anima_reload_request request = reloader->requests.items[index];
    ANIMA_REMOVE(&reloader->requests, index);
    free(request.name);
    answer(request.call, result, err);
}

static void read_off_the_loop(uv_work_t *work)
{
    anima_reloader *reloader = work->data;
    anima_load_read(&reloader->load);
}

/* Answers the requests that the load was for, and begins the next. */
static void finish(void *context)
{
    anima_reloader *reloader = context;
    bool loaded = reloader->error.code == ANIMA_OK;
    reloader->moves_avatars = false;
    for (uint32_t i = 0; i < reloader->requests.count;) {
        if (reloader->requests.items[i].under_way)
            answer_at(reloader, i, loaded ? reloader->result.bytes : NULL,
                      loaded ? NULL : &reloader->error);
        else
            i++;
    }
    anima_out_free(&reloader->result);
    reloader->busy = false;
    begin_next(reloader);
}

static void on_read(uv_work_t *work, int cancelled)
{
    ANIMA_ACTIVITY("a reload of models");
    (void)cancelled;
    anima_reloader *reloader = work->data;
    anima_service *service = reloader->library->service;
    reloader->error.code = anima_load_end(&reloader->load, &reloader->result, &reloader->error);
    if (reloader->error.code == ANIMA_OK) /* the load was begun for the first request */
        anima_journal_add(anima_service_journal(service), "model.reload",
                          (const char *[]){"model", reloader->requests.items[0].name, NULL});
    if (!reloader->stopping) {
        reloader->after_load(reloader->context);
        reloader->moves_avatars = anima_service_await_models(service, finish, reloader);
    }
    if (!reloader->moves_avatars)
        finish(reloader);
}

static bool same_name(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* One load serves every waiting request for the same thing. */
static void begin_next(anima_reloader *reloader)
{
    if (reloader->busy || reloader->stopping || reloader->requests.count == 0)
        return;
    anima_reload_request *requests = reloader->requests.items;
    for (uint32_t i = 0; i < reloader->requests.count; i++)
        requests[i].under_way = same_name(requests[i].name, requests[0].name);
    anima_load_begin(&reloader->load, reloader->library, requests[0].name);
    reloader->busy = true;
    reloader->work.data = reloader;
    uv_queue_work(reloader->loop, &reloader->work, read_off_the_loop, on_read);
}

static anima_status enqueue(anima_reloader *reloader, const char *name, anima_pending *call,
                            anima_error *err)
{
    if (reloader->stopping)
        return anima_fail(err, stopping.code, "%s", stopping.message);
    if (reloader->requests.count >= ANIMA_MAX_WAITING_RELOADS)
        return anima_fail(err, ANIMA_LIMIT, "%d reloads are waiting already, which is the limit",
                          ANIMA_MAX_WAITING_RELOADS);
    if (!ANIMA_RESERVE(&reloader->requests, 1))
        return anima_no_memory(err);
    anima_reload_request request = {.name = name ? strdup(name) : NULL, .call = call};
    if (name && !request.name)
        return anima_no_memory(err);
    reloader->requests.items[reloader->requests.count++] = request;
    return ANIMA_OK;
}

void anima_reloader_ask(anima_reloader *reloader, const char *name, anima_pending *call)
{
    anima_error err;
    if (enqueue(reloader, name, call, &err) == ANIMA_OK)
        begin_next(reloader);
    else
        answer(call, NULL, &err);
}

bool anima_reloader_has_more_for_all(const anima_reloader *reloader)
{
    for (uint32_t i = 0; i < reloader->requests.count; i++)
        if (!reloader->requests.items[i].name && !reloader->requests.items[i].under_way)
            return true;
    return false;
}

void anima_reloader_stop(anima_reloader *reloader)
{
    reloader->stopping = true;
    reloader->load.cancelled = true;
    if (reloader->moves_avatars) {
        anima_service_await_models(reloader->library->service, NULL, NULL);
        finish(reloader);
    }
    while (reloader->busy)
        uv_run(reloader->loop, UV_RUN_ONCE);
    while (reloader->requests.count > 0)
        answer_at(reloader, 0, NULL, &stopping);
    free(reloader->requests.items);
    reloader->requests.items = NULL;
    reloader->requests.capacity = 0;
}
