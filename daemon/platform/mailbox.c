#include "daemon/platform/mailbox.h"

/* After running tasks for this long, the mailbox lets the loop serve its other handles. */
enum { TURN_NS = 1000000 };

/* Takes what has been posted. Returns whether there is a task to run. */
static bool take_tasks(anima_mailbox *mailbox)
{
    uv_mutex_lock(&mailbox->lock);
    STAILQ_CONCAT(&mailbox->urgent, &mailbox->taken);
    STAILQ_CONCAT(&mailbox->urgent, &mailbox->posted);
    STAILQ_CONCAT(&mailbox->taken, &mailbox->urgent);
    uv_mutex_unlock(&mailbox->lock);
    return !STAILQ_EMPTY(&mailbox->taken);
}

/* Runs the oldest task that has been taken. Returns whether there is another. */
static bool run_task(anima_mailbox *mailbox)
{
    anima_task *task = STAILQ_FIRST(&mailbox->taken);
    STAILQ_REMOVE_HEAD(&mailbox->taken, link);
    task->run(task);
    return !STAILQ_EMPTY(&mailbox->taken);
}

static void on_wake(uv_async_t *wake)
{
    anima_mailbox *mailbox = wake->data;
    uint64_t until = uv_hrtime() + TURN_NS;
    bool more = take_tasks(mailbox);
    while (more && (more = run_task(mailbox)) && uv_hrtime() < until)
        ;
    if (more)
        uv_async_send(wake);
}

bool anima_mailbox_drain(anima_mailbox *mailbox)
{
    bool any = take_tasks(mailbox);
    for (bool more = any; more;)
        more = run_task(mailbox);
    return any;
}

anima_status anima_mailbox_open(anima_mailbox *mailbox, uv_loop_t *loop, anima_error *err)
{
    STAILQ_INIT(&mailbox->posted);
    STAILQ_INIT(&mailbox->urgent);
    STAILQ_INIT(&mailbox->taken);
    int failure = uv_mutex_init(&mailbox->lock);
    if (!failure && (failure = uv_async_init(loop, &mailbox->wake, on_wake)))
        uv_mutex_destroy(&mailbox->lock);
    if (failure)
        return anima_fail(err, ANIMA_IO, "cannot open a mailbox: %s", uv_strerror(failure));
    mailbox->wake.data = mailbox;
    return ANIMA_OK;
}

static void on_closed(uv_handle_t *wake)
{
    anima_mailbox *mailbox = wake->data;
    uv_mutex_destroy(&mailbox->lock);
}

void anima_mailbox_close(anima_mailbox *mailbox)
{
    while (anima_mailbox_drain(mailbox))
        ;
    uv_close((uv_handle_t *)&mailbox->wake, on_closed);
}

static void post(anima_mailbox *mailbox, struct anima_task_queue *queue, anima_task *task)
{
    uv_mutex_lock(&mailbox->lock);
    bool is_first = STAILQ_EMPTY(queue);
    STAILQ_INSERT_TAIL(queue, task, link);
    uv_mutex_unlock(&mailbox->lock);
    if (is_first)
        uv_async_send(&mailbox->wake);
}

void anima_mailbox_post(anima_mailbox *mailbox, anima_task *task)
{
    post(mailbox, &mailbox->posted, task);
}

void anima_mailbox_post_urgent(anima_mailbox *mailbox, anima_task *task)
{
    post(mailbox, &mailbox->urgent, task);
}

void anima_mailbox_post_once(anima_mailbox *mailbox, anima_standing_task *standing)
{
    if (!atomic_exchange(&standing->posted, true))
        anima_mailbox_post_urgent(mailbox, &standing->task);
}

typedef struct {
    anima_task task;
    void (*run)(void *context);
    void *context;
    uv_sem_t done;
} awaited_call;

static void run_awaited(anima_task *task)
{
    awaited_call *call = (awaited_call *)task;
    call->run(call->context);
    uv_sem_post(&call->done);
}

void anima_mailbox_call(anima_mailbox *mailbox, void (*run)(void *context), void *context)
{
    awaited_call call = {{run_awaited}, run, context};
    uv_sem_init(&call.done, 0);
    anima_mailbox_post(mailbox, &call.task);
    uv_sem_wait(&call.done);
    uv_sem_destroy(&call.done);
}
