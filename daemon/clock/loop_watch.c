#include "daemon/clock/loop_watch.h"

#include "daemon/platform/scheduling.h"

/* Reading a thread's CPU time is a system call, so short turns are measured together. */
enum { SHORTEST_SPAN_NS = 5000000 };

/* A loop that falls idle ends no span, so a timer logs the stall that had to wait for its line. */
enum { FLUSH_MS = 1000 };

static void flush(uv_timer_t *timer)
{
    anima_stalls_flush(timer->data);
}

static void end_span(anima_loop_watch *watch)
{
    anima_stalls_end_busy_span(&watch->stalls);
    watch->count = watch->stalls.count;
}

static void end_turn(uv_prepare_t *handle)
{
    anima_loop_watch *watch = handle->data;
    if (uv_hrtime() - watch->stalls.began < SHORTEST_SPAN_NS)
        return;
    end_span(watch);
    if (watch->stalls.unlogged_count > 0)
        uv_timer_start(&watch->flush, flush, FLUSH_MS, 0);
}

void anima_run_watched_loop(anima_loop_watch *watch, uv_loop_t *loop, const char *words)
{
    anima_stalls_start(&watch->stalls,
                       (anima_stall_settings){words, 0, uv_hrtime, anima_thread_cpu_time});
    uv_timer_init(loop, &watch->flush);
    watch->flush.data = &watch->stalls;
    uv_prepare_init(loop, &watch->before_wait);
    watch->before_wait.data = watch;
    uv_prepare_start(&watch->before_wait, end_turn);
    uv_unref((uv_handle_t *)&watch->before_wait);
    uv_run(loop, UV_RUN_DEFAULT);
    end_span(watch);
    uv_close((uv_handle_t *)&watch->before_wait, NULL);
    uv_close((uv_handle_t *)&watch->flush, NULL);
    anima_stalls_stop(&watch->stalls);
}
