/* Gives each I/O thread a sender of streams, and runs it in turns with the thread's sockets. */
#include "daemon/transport/io/internal.h"

#include "daemon/platform/activity.h"

/* After writing messages for this long, the thread reads its sockets. */
enum { TURN_NS = 1000000 };

/* On the I/O thread ---------------------------------------------------------------------------- */

bool anima_io_after_sending(anima_io_thread *thread, anima_standing_task *task)
{
    anima_io_worker *worker = (anima_io_worker *)thread;
    if (worker->is_in_turn && !task->posted) {
        task->posted = true;
        STAILQ_INSERT_TAIL(&worker->after_sending, &task->task, link);
    }
    return worker->is_in_turn;
}

static void end_turn(anima_io_worker *worker)
{
    worker->is_in_turn = false;
    for (anima_task *task; (task = STAILQ_FIRST(&worker->after_sending));) {
        STAILQ_REMOVE_HEAD(&worker->after_sending, link);
        ANIMA_CONTAINER(task, anima_standing_task, task)->posted = false;
        task->run(task);
    }
}

static void take_turn(uv_idle_t *idle)
{
    anima_io_worker *worker = idle->data;
    anima_activity outer = anima_activity_begin((anima_activity){"sending streams"});
    uint64_t until = uv_hrtime() + TURN_NS;
    bool busy;
    worker->is_in_turn = true;
    while ((busy = anima_sender_run(worker->sender)) && uv_hrtime() < until)
        ;
    end_turn(worker);
    anima_activity_end(&outer);
    if (busy)
        uv_idle_start(idle, take_turn);
    else
        uv_idle_stop(idle);
}

void anima_io_keep_sending(anima_io_worker *worker)
{
    if (anima_sender_is_busy(worker->sender))
        uv_idle_start(&worker->sending, take_turn);
}

static void on_mail(anima_task *task)
{
    anima_io_worker *worker = ANIMA_CONTAINER(task, anima_io_worker, mail.task);
    worker->mail.posted = false;
    take_turn(&worker->sending);
}

static void wake_world(void *worker)
{
    anima_io *io = ((anima_io_worker *)worker)->io;
    anima_mailbox_post_once(&io->world, &io->reports);
}

static void finish(void *context)
{
    anima_io_worker *worker = context;
    anima_sender_run(worker->sender);
}

/* On the world's thread ------------------------------------------------------------------------ */

static void wake_sender(void *context)
{
    anima_io_worker *worker = context;
    anima_mailbox_post_once(&worker->public.mailbox, &worker->mail);
}

static void on_reports(anima_task *task)
{
    anima_io *io = ANIMA_CONTAINER(task, anima_io, reports.task);
    io->reports.posted = false;
    if (io->queue.service)
        anima_streams_take_reports(anima_service_streams(io->queue.service));
}

bool anima_io_make_sender(anima_io_worker *worker)
{
    worker->mail.task.run = on_mail;
    if (worker->public.index == 0)
        worker->io->reports.task.run = on_reports;
    worker->sender = anima_sender_new(&(anima_sender_host){worker, wake_sender, wake_world});
    worker->io->senders[worker->public.index] = worker->sender;
    worker->sending.data = worker;
    STAILQ_INIT(&worker->after_sending);
    return worker->sender;
}

/* The senders let go of their snapshots before the service frees the models that those refer to. */
void anima_io_leave_service(anima_io *io)
{
    if (!io)
        return;
    anima_streams_set_senders(anima_service_streams(io->queue.service), NULL, 0);
    io->queue.service = NULL;
    for (unsigned i = 0; i < io->count; i++)
        anima_mailbox_call(&io->workers[i].public.mailbox, finish, &io->workers[i]);
}
