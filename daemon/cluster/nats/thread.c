/* Two queues under one lock, commands from the loop and events for it, and the thread that serves
 * them. */
#include "daemon/cluster/nats/thread.h"

#include "daemon/cluster/nats/dial.h"
#include "daemon/platform/nats_workarounds.h"

#include <stdlib.h>
#include <string.h>

enum { REDIAL_NS = 200000000 };

/* A command with a message publishes it, one with a subject subscribes, and one with neither
 * unsubscribes. `number` identifies the subscription. */
typedef struct {
    anima_nats_event item; /* first, so that it can be queued and freed as an event is */
    char subject[];
} command;

typedef struct {
    anima_nats_event *first, *last;
    size_t bytes;
} queue;

typedef struct active_subscription {
    struct active_subscription *next;
    uint64_t number;
    natsSubscription *handle;
} active_subscription;

struct anima_nats_thread {
    const anima_config *config;
    uv_async_t *wake_loop;
    uv_thread_t thread;

    uv_mutex_t lock; /* guards the rest */
    uv_cond_t changed;
    natsConnection *connection; /* NULL unless it is open */
    bool stopping;
    active_subscription *subscriptions; /* only the NATS thread changes this list */
    queue commands, events;
};

static size_t size_of(const natsMsg *message)
{
    enum { OVERHEAD = 256 };
    return OVERHEAD + (message ? (size_t)natsMsg_GetDataLength(message) : 0);
}

/* Returns false if the queue is full. Only messages are ever refused. */
static bool enqueue(queue *q, anima_nats_event *item)
{
    if (item->message && q->bytes >= (size_t)ANIMA_NATS_QUEUE_BYTES)
        return false;
    q->bytes += size_of(item->message);
    *(q->first ? &q->last->next : &q->first) = item;
    q->last = item;
    return true;
}

static anima_nats_event *dequeue(queue *q)
{
    anima_nats_event *item = q->first;
    if (item) {
        q->bytes -= size_of(item->message);
        q->first = item->next;
    }
    return item;
}

/* Events -------------------------------------------------------------------------------------- */

void anima_nats_event_free(anima_nats_event *event)
{
    natsMsg_Destroy(event->message);
    free(event);
}

static void push_event(anima_nats_thread *nats, anima_nats_event content)
{
    anima_nats_event *event = malloc(sizeof *event + (content.error ? sizeof *content.error : 0));
    if (!event) {
        natsMsg_Destroy(content.message);
        return;
    }
    *event = content;
    event->arrived = uv_hrtime();
    if (content.error)
        event->error = memcpy(event + 1, content.error, sizeof *content.error);

    uv_mutex_lock(&nats->lock);
    bool queued = !nats->stopping && enqueue(&nats->events, event);
    if (queued)
        uv_async_send(nats->wake_loop);
    uv_mutex_unlock(&nats->lock);
    if (!queued)
        anima_nats_event_free(event);
}

anima_nats_event *anima_nats_thread_next_event(anima_nats_thread *nats)
{
    uv_mutex_lock(&nats->lock);
    anima_nats_event *event = dequeue(&nats->events);
    uv_mutex_unlock(&nats->lock);
    return event;
}

static void on_message(natsConnection *connection, natsSubscription *handle, natsMsg *message,
                       void *context)
{
    (void)connection;
    anima_nats_thread *nats = context;
    uv_mutex_lock(&nats->lock);
    const active_subscription *from = nats->subscriptions;
    while (from && from->handle != handle)
        from = from->next;
    uint64_t number = from ? from->number : 0;
    uv_mutex_unlock(&nats->lock);
    push_event(
        nats, (anima_nats_event){.kind = ANIMA_NATS_MESSAGE, .number = number, .message = message});
}

static void on_closed(natsConnection *connection, void *context)
{
    anima_nats_thread *nats = context;
    uv_mutex_lock(&nats->lock);
    if (nats->connection == connection)
        nats->connection = NULL;
    uv_cond_signal(&nats->changed);
    uv_mutex_unlock(&nats->lock);
}

/* Commands ------------------------------------------------------------------------------------ */

static bool push_command(anima_nats_thread *nats, natsMsg *message, const char *subject,
                         uint64_t number)
{
    size_t size = strlen(subject) + 1;
    command *made = malloc(sizeof *made + size);
    if (made) {
        made->item = (anima_nats_event){.message = message, .number = number};
        memcpy(made->subject, subject, size);
    }
    uv_mutex_lock(&nats->lock);
    bool taken = made && nats->connection && enqueue(&nats->commands, &made->item);
    uv_mutex_unlock(&nats->lock);
    if (taken) {
        uv_cond_signal(&nats->changed);
    } else {
        natsMsg_Destroy(message);
        free(made);
    }
    return taken;
}

bool anima_nats_thread_publish(anima_nats_thread *nats, natsMsg *message)
{
    return push_command(nats, message, "", 0);
}

bool anima_nats_thread_subscribe(anima_nats_thread *nats, const char *subject, uint64_t number)
{
    return push_command(nats, NULL, subject, number);
}

bool anima_nats_thread_unsubscribe(anima_nats_thread *nats, uint64_t number)
{
    return push_command(nats, NULL, "", number);
}

/* Returns NULL once the queue is empty and either the connection or the thread is ending. */
static command *await_command(anima_nats_thread *nats)
{
    uv_mutex_lock(&nats->lock);
    while (!nats->commands.first && nats->connection && !nats->stopping)
        uv_cond_wait(&nats->changed, &nats->lock);
    command *next = (command *)dequeue(&nats->commands);
    uv_mutex_unlock(&nats->lock);
    return next;
}

static natsStatus subscribe(anima_nats_thread *nats, natsConnection *connection,
                            const command *wanted)
{
    active_subscription *made = malloc(sizeof *made);
    if (!made)
        return NATS_NO_MEMORY;
    *made = (active_subscription){nats->subscriptions, wanted->item.number};
    natsStatus status =
        natsConnection_Subscribe(&made->handle, connection, wanted->subject, on_message, nats);
    if (status != NATS_OK) {
        free(made);
        return status;
    }
    uv_mutex_lock(&nats->lock);
    nats->subscriptions = made;
    uv_mutex_unlock(&nats->lock);
    return NATS_OK;
}

static void unsubscribe(anima_nats_thread *nats, active_subscription **slot)
{
    active_subscription *ended = *slot;
    uv_mutex_lock(&nats->lock);
    *slot = ended->next;
    uv_mutex_unlock(&nats->lock);
    natsSubscription_Destroy(ended->handle);
    free(ended);
}

static natsStatus run_command(anima_nats_thread *nats, natsConnection *connection,
                              const command *next)
{
    if (next->item.message)
        return natsConnection_PublishMsg(connection, next->item.message);
    if (*next->subject)
        return subscribe(nats, connection, next);
    active_subscription **slot = &nats->subscriptions;
    while (*slot && (*slot)->number != next->item.number)
        slot = &(*slot)->next;
    if (*slot)
        unsubscribe(nats, slot);
    return NATS_OK;
}

/* The thread ---------------------------------------------------------------------------------- */

static void set_connection(anima_nats_thread *nats, natsConnection *connection)
{
    uv_mutex_lock(&nats->lock);
    nats->connection = connection;
    uv_mutex_unlock(&nats->lock);
}

/* After a failed write, part of a message may have left, so the connection is of no more use. */
static void serve(anima_nats_thread *nats, natsConnection *connection)
{
    set_connection(nats, connection);
    bool usable = !natsConnection_IsClosed(connection);
    if (usable)
        push_event(
            nats, (anima_nats_event){.kind = ANIMA_NATS_CONNECTED,
                                     .number = (uint64_t)natsConnection_GetMaxPayload(connection)});
    for (;;) {
        if (!usable)
            set_connection(nats, NULL);
        command *next = await_command(nats);
        if (!next)
            break;
        natsStatus status = usable ? run_command(nats, connection, next) : NATS_OK;
        usable &= status == NATS_OK || status == NATS_MAX_PAYLOAD;
        anima_nats_event_free(&next->item);
    }
    set_connection(nats, NULL);
    while (nats->subscriptions)
        unsubscribe(nats, &nats->subscriptions);
    natsConnection_Destroy(connection);
}

/* Returns false if the thread is to stop. */
static bool wait_to_redial(anima_nats_thread *nats)
{
    uv_mutex_lock(&nats->lock);
    if (!nats->stopping)
        uv_cond_timedwait(&nats->changed, &nats->lock, REDIAL_NS);
    bool goes_on = !nats->stopping;
    uv_mutex_unlock(&nats->lock);
    return goes_on;
}

static void run(void *context)
{
    anima_nats_thread *nats = context;
    do {
        anima_error err;
        natsConnection *connection;
        if (anima_nats_dial(nats->config, on_closed, nats, &connection, &err) == ANIMA_OK) {
            serve(nats, connection);
            anima_error_set(&err, ANIMA_UNAVAILABLE, "the connection was lost");
        }
        push_event(nats, (anima_nats_event){.kind = ANIMA_NATS_DISCONNECTED, .error = &err});
    } while (wait_to_redial(nats));
    nats_ReleaseThreadMemory();
}

/* libnats is left running at exit, since closing it races with its own threads. They may still
 * call back, so a process has one anima_nats_thread, which is never freed. */
anima_status anima_nats_thread_start(const anima_config *config, uv_async_t *wake_loop,
                                     anima_nats_thread **nats, anima_error *err)
{
    static anima_nats_thread only;
    only = (anima_nats_thread){config, wake_loop};
    *nats = NULL;
    anima_nats_enable_workarounds();
    if (uv_mutex_init(&only.lock) != 0 || uv_cond_init(&only.changed) != 0 ||
        nats_Open(0) != NATS_OK || uv_thread_create(&only.thread, run, &only) != 0)
        return anima_fail(err, ANIMA_IO, "cannot start the threads for NATS");
    *nats = &only;
    return ANIMA_OK;
}

void anima_nats_thread_stop(anima_nats_thread *nats)
{
    if (!nats)
        return;
    uv_mutex_lock(&nats->lock);
    nats->stopping = true;
    uv_mutex_unlock(&nats->lock);
    uv_cond_signal(&nats->changed);
    uv_thread_join(&nats->thread);
    for (anima_nats_event *event; (event = anima_nats_thread_next_event(nats));)
        anima_nats_event_free(event);
}
