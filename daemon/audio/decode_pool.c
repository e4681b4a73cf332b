/* Queues each audio decode on libuv's thread pool. */
#include "daemon/audio/decode_pool.h"

#include "daemon/platform/activity.h"

#include <stdlib.h>

typedef struct {
    uv_work_t work;
    anima_decode_pool *pool;
    anima_decode *decode;
} task;

static void run_off_the_loop(uv_work_t *work)
{
    const task *t = work->data;
    anima_decode_run(t->decode, &t->pool->stopping);
}

static void on_done(uv_work_t *work, int cancelled)
{
    ANIMA_ACTIVITY("decoded audio");
    (void)cancelled;
    task *t = work->data;
    anima_decode_pool *pool = t->pool;
    pool->running--;
    pool->before_resuming(pool->context);
    anima_decode_finish(t->decode);
    pool->after_resuming(pool->context);
    free(t);
}

bool anima_decode_pool_start(anima_decode_pool *pool, anima_decode *decode)
{
    if (pool->stopping) {
        anima_decode_run(decode, &pool->stopping);
        return false;
    }
    task *t = malloc(sizeof *t);
    if (!t) {
        anima_decode_run(decode, NULL);
        return false;
    }
    *t = (task){.work.data = t, .pool = pool, .decode = decode};
    pool->running++;
    uv_queue_work(pool->loop, &t->work, run_off_the_loop, on_done);
    return true;
}

void anima_decode_pool_stop(anima_decode_pool *pool)
{
    pool->stopping = true;
    while (pool->running > 0)
        uv_run(pool->loop, UV_RUN_ONCE);
}
