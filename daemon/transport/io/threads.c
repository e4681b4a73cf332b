#include "daemon/transport/io/internal.h"

#include "daemon/transport/io/budget.h"

#include <stdlib.h>

/* With no setting, there is a thread for each core but the world's, up to this many. */
enum { MOST_BY_DEFAULT = 4 };

static unsigned wanted_threads(const anima_config *config)
{
    unsigned spare = uv_available_parallelism() - 1;
    if (config->stream_threads > 0)
        return (unsigned)config->stream_threads;
    return spare < 1 ? 1 : spare < MOST_BY_DEFAULT ? spare : MOST_BY_DEFAULT;
}

static void run_loop(void *loop)
{
    uv_run(loop, UV_RUN_DEFAULT);
}

static void run_thread(void *context)
{
    anima_io_worker *worker = context;
    anima_run_watched_loop(&worker->watch, &worker->public.loop, "an I/O thread was busy for");
}

static anima_status start_thread(anima_io *io, anima_error *err)
{
    anima_io_worker *worker = &io->workers[io->count];
    anima_io_thread *thread = &worker->public;
    worker->io = io;
    thread->index = io->count;
    thread->world = &io->world;
    int failure = uv_loop_init(&thread->loop);
    if (failure)
        return anima_fail(err, ANIMA_IO, "cannot start a loop: %s", uv_strerror(failure));
    uv_idle_init(&thread->loop, &worker->sending);
    anima_status status = anima_io_make_sender(worker)
                              ? anima_mailbox_open(&thread->mailbox, &thread->loop, err)
                              : anima_no_memory(err);
    if (status == ANIMA_OK && (failure = uv_thread_create(&worker->thread, run_thread, worker))) {
        status = anima_fail(err, ANIMA_IO, "cannot start a thread: %s", uv_strerror(failure));
        anima_mailbox_close(&thread->mailbox);
    }
    io->count += status == ANIMA_OK;
    if (status == ANIMA_OK)
        return ANIMA_OK;
    uv_close((uv_handle_t *)&worker->sending, NULL);
    run_loop(&thread->loop);
    uv_loop_close(&thread->loop);
    anima_sender_free(worker->sender);
    return status;
}

anima_status anima_io_start(uv_loop_t *loop, anima_service *service, anima_ticker *ticker,
                            const anima_config *config, anima_io **io, anima_error *err)
{
    unsigned count = wanted_threads(config);
    anima_io *made = calloc(1, sizeof *made + count * sizeof *made->workers);
    *io = NULL;
    if (!made)
        return anima_no_memory(err);
    anima_status status =
        anima_session_queue_init(&made->queue, &made->world, service, ticker, err);
    if (status == ANIMA_OK && (status = anima_mailbox_open(&made->world, loop, err)) != ANIMA_OK)
        uv_mutex_destroy(&made->queue.lock);
    if (status != ANIMA_OK) {
        free(made);
        return status;
    }
    *io = made;
    while (made->count < count)
        ANIMA_TRY(start_thread(made, err));
    anima_streams_set_senders(anima_service_streams(service), made->senders, count);
    return anima_budget_new(made, config) ? ANIMA_OK : anima_no_memory(err);
}

unsigned anima_io_thread_count(const anima_io *io)
{
    return io->count;
}

anima_io_thread *anima_io_thread_at(anima_io *io, unsigned index)
{
    return &io->workers[index].public;
}

int64_t anima_io_stalls(const anima_io *io)
{
    int64_t count = 0;
    for (unsigned i = 0; io && i < io->count; i++)
        count += io->workers[i].watch.count;
    return count;
}

static void stop_loop(anima_task *task)
{
    uv_stop(&ANIMA_CONTAINER(task, anima_io_worker, stop)->public.loop);
}

/* Every thread ends before any mailbox closes, so that no task is posted to a closed one. This
 * thread then runs what is left on each loop. */
void anima_io_stop(anima_io *io)
{
    if (!io)
        return;
    for (unsigned i = 0; i < io->count; i++) {
        anima_io_worker *worker = &io->workers[i];
        worker->stop.run = stop_loop;
        anima_mailbox_post(&worker->public.mailbox, &worker->stop);
        uv_thread_join(&worker->thread);
    }
    for (bool busy = true; busy;) {
        busy = anima_mailbox_drain(&io->world);
        for (unsigned i = 0; i < io->count; i++) {
            busy |= anima_mailbox_drain(&io->workers[i].public.mailbox);
            uv_run(&io->workers[i].public.loop, UV_RUN_NOWAIT);
        }
    }
    anima_budget_close(io->workers[0].public.budget);
    anima_mailbox_close(&io->world);
    for (unsigned i = 0; i < io->count; i++) {
        anima_mailbox_close(&io->workers[i].public.mailbox);
        uv_close((uv_handle_t *)&io->workers[i].sending, NULL);
        run_loop(&io->workers[i].public.loop);
    }
}

void anima_io_free(anima_io *io)
{
    if (!io)
        return;
    for (unsigned i = 0; i < io->count; i++) {
        uv_loop_close(&io->workers[i].public.loop);
        anima_sender_free(io->workers[i].sender);
    }
    anima_budget_free(io->workers[0].public.budget);
    uv_mutex_destroy(&io->queue.lock);
    free(io);
}
