/* A mailbox runs tasks on one loop's thread, in the order in which any threads posted them. */
#ifndef ANIMA_DAEMON_PLATFORM_MAILBOX_H
#define ANIMA_DAEMON_PLATFORM_MAILBOX_H

#include "core/base/error.h"
#include "core/base/list.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>
#include <uv.h>

/* The poster embeds a task in its own state, so posting cannot fail. `run` may free the task or
 * post it again. */
typedef struct anima_task {
    void (*run)(struct anima_task *task);
    STAILQ_ENTRY(anima_task) link;
} anima_task;

typedef struct {
    uv_async_t wake;
    uv_mutex_t lock;
    STAILQ_HEAD(anima_task_queue, anima_task) posted, urgent; /* under the lock */
    struct anima_task_queue taken; /* by the loop's thread, and not yet run */
} anima_mailbox;

/* Call on the loop's thread, or before the loop runs. */
anima_status anima_mailbox_open(anima_mailbox *mailbox, uv_loop_t *loop, anima_error *err);

/* Runs the tasks that have been posted, on the loop's thread. Returns whether there were any. */
bool anima_mailbox_drain(anima_mailbox *mailbox);

/* Runs the tasks that are left. Call it on the loop's thread, once no other thread can post. The
 * mailbox's memory must stay until the loop has run once more. */
void anima_mailbox_close(anima_mailbox *mailbox);

void anima_mailbox_post(anima_mailbox *mailbox, anima_task *task);

/* The task goes ahead of ordinary ones, so that no backlog of those can delay it. Urgent tasks keep
 * no order among themselves. */
void anima_mailbox_post_urgent(anima_mailbox *mailbox, anima_task *task);

/* A task that any thread may ask for at any time. Its `run` must first clear `posted`. */
typedef struct {
    anima_task task;
    atomic_bool posted;
} anima_standing_task;

/* Posts the task as urgent, unless it is waiting to run already. */
void anima_mailbox_post_once(anima_mailbox *mailbox, anima_standing_task *standing);

/* Posts a call and waits for it. This is for starting and stopping, from another thread. */
void anima_mailbox_call(anima_mailbox *mailbox, void (*run)(void *context), void *context);

#endif
