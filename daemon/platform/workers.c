/* A pool of threads that all run the same job, once for each round. */
#include "daemon/platform/workers.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <uv.h>

/* Waking a thread takes about this long, so a wait that may well be shorter spins first. */
enum { SPIN_NS = 50000 };

typedef struct pool pool;

typedef struct {
    pool *owner;
    unsigned number;
    uv_thread_t thread;
} worker;

struct pool {
    uv_mutex_t lock;
    uv_cond_t changed;
    atomic_uint round;                            /* goes up by one for each job */
    atomic_uint unfinished;                       /* threads that have yet to end this round */
    void (*job)(void *argument, unsigned worker); /* NULL ends the threads */
    void *argument;
    unsigned thread_count;
    worker threads[ANIMA_MAX_WORKERS];
};

static void wait_for(pool *p, const atomic_uint *counter, unsigned value)
{
    for (uint64_t until = uv_hrtime() + SPIN_NS; uv_hrtime() < until;)
        if (*counter == value)
            return;
    uv_mutex_lock(&p->lock);
    while (*counter != value)
        uv_cond_wait(&p->changed, &p->lock);
    uv_mutex_unlock(&p->lock);
}

/* Passing through the lock ensures that a waiter has either seen the change or is asleep. */
static void announce(pool *p)
{
    uv_mutex_lock(&p->lock);
    uv_mutex_unlock(&p->lock);
    uv_cond_broadcast(&p->changed);
}

static void work(void *argument)
{
    const worker *self = argument;
    pool *p = self->owner;
    for (unsigned round = 1;; round++) {
        wait_for(p, &p->round, round);
        if (!p->job)
            return;
        p->job(p->argument, self->number);
        if (--p->unfinished == 0)
            announce(p);
    }
}

static void begin_round(pool *p, void (*job)(void *, unsigned), void *argument)
{
    p->job = job;
    p->argument = argument;
    p->unfinished = p->thread_count;
    p->round++;
    announce(p);
}

static void run(void *context, void (*job)(void *, unsigned), void *argument)
{
    pool *p = context;
    begin_round(p, job, argument);
    job(argument, 0);
    wait_for(p, &p->unfinished, 0);
}

static pool *new_pool(void)
{
    pool *p = calloc(1, sizeof *p);
    if (p && uv_mutex_init(&p->lock) == 0) {
        if (uv_cond_init(&p->changed) == 0)
            return p;
        uv_mutex_destroy(&p->lock);
    }
    free(p);
    return NULL;
}

anima_status anima_workers_start(unsigned count, anima_workers *workers, anima_error *err)
{
    *workers = (anima_workers){0};
    if (count <= 1)
        return ANIMA_OK;
    pool *p = new_pool();
    if (!p)
        return anima_no_memory(err);
    *workers = (anima_workers){.count = count, .run = run, .pool = p};
    for (; p->thread_count < count - 1; p->thread_count++) {
        worker *next = &p->threads[p->thread_count];
        *next = (worker){.owner = p, .number = p->thread_count + 1};
        int failure = uv_thread_create(&next->thread, work, next);
        if (failure)
            return anima_fail(err, ANIMA_IO, "cannot start a thread: %s", uv_strerror(failure));
    }
    return ANIMA_OK;
}

void anima_workers_stop(anima_workers *workers)
{
    pool *p = workers->pool;
    if (!p)
        return;
    begin_round(p, NULL, NULL);
    for (unsigned i = 0; i < p->thread_count; i++)
        uv_thread_join(&p->threads[i].thread);
    uv_cond_destroy(&p->changed);
    uv_mutex_destroy(&p->lock);
    free(p);
    *workers = (anima_workers){0};
}
