#include "daemon/platform/workers.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <uv.h>

enum { WORKERS = 5, ROUNDS = 300 };

typedef struct {
    uv_barrier_t all_in;
    unsigned calls[WORKERS];
    uv_thread_t threads[WORKERS];
} call_counts;

static void count_call(void *argument, unsigned worker)
{
    call_counts *t = argument;
    uv_barrier_wait(&t->all_in);
    t->calls[worker]++;
    t->threads[worker] = uv_thread_self();
}

static void each_worker_runs_each_job_once_and_all_at_the_same_time(void **state)
{
    (void)state;
    anima_workers workers;
    anima_error err;
    call_counts t = {0};
    assert_int_equal(uv_barrier_init(&t.all_in, WORKERS), 0);
    assert_int_equal(anima_workers_start(WORKERS, &workers, &err), ANIMA_OK);
    for (unsigned round = 1; round <= ROUNDS; round++) {
        workers.run(workers.pool, count_call, &t);
        for (unsigned worker = 0; worker < WORKERS; worker++)
            assert_int_equal(t.calls[worker], round);
    }
    uv_thread_t caller = uv_thread_self();
    assert_true(uv_thread_equal(&t.threads[0], &caller));
    anima_workers_stop(&workers);
    uv_barrier_destroy(&t.all_in);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_worker_runs_each_job_once_and_all_at_the_same_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
