#include "daemon/cluster/nats/thread.h"

#include "daemon/cluster/nats/dial.h"
#include "daemon/platform/nats_workarounds.h"

#include <stdlib.h>
#include <string.h>

enum { REDIAL_NS = 200000000 };

/* It publishes its message; or with none, subscribes to its subject; or with none, unsubscribes. */
typedef struct order {
    struct order *next;
    natsMsg *message;
    uint64_t number;
    char subject[];
} order;

typedef struct subscription {
    struct subscription *next;
    uint64_t number;
    natsSubscription *handle;
} subscription;

struct anima_nats_thread {
    const anima_config *config;
    uv_async_t *bell;
    uv_thread_t thread;

    uv_mutex_t lock; /* guards the rest */
    uv_cond_t stirred;
    natsConnection *connection; /* NULL unless it is open */
    bool stopping;
    subscription *subscriptions; /* which only the thread changes */
    order *orders, **last_order;
    anima_nats_event *news, **last_news;
    size_t order_bytes, news_bytes;
};

static size_t size_of(const natsMsg *message)
{
    enum { OVERHEAD = 256 };
    return OVERHEAD + (message ? (size_t)natsMsg_GetDataLength(message) : 0);
}

/* News ---------------------------------------------------------------------------------------- */

void anima_nats_event_free(anima_nats_event *news)
{
    natsMsg_Destroy(news->message);
    free(news);
}

static void tell(anima_nats_thread *courier, anima_nats_event piece)
{
    anima_nats_event *news = malloc(sizeof *news + (piece.error ? sizeof *piece.error : 0));
    if (!news) {
        natsMsg_Destroy(piece.message);
        return;
    }
    *news = piece;
    news->arrived = uv_hrtime();
    if (piece.error)
        news->error = memcpy(news + 1, piece.error, sizeof *piece.error);

    uv_mutex_lock(&courier->lock);
    bool kept = !courier->stopping &&
                (!piece.message || courier->news_bytes < (size_t)ANIMA_NATS_QUEUE_BYTES);
    if (kept) {
        courier->news_bytes += size_of(piece.message);
        *courier->last_news = news;
        courier->last_news = &news->next;
        uv_async_send(courier->bell);
    }
    uv_mutex_unlock(&courier->lock);
    if (!kept)
        anima_nats_event_free(news);
}

anima_nats_event *anima_nats_thread_next_event(anima_nats_thread *courier)
{
    uv_mutex_lock(&courier->lock);
    anima_nats_event *news = courier->news;
    if (news) {
        courier->news_bytes -= size_of(news->message);
        courier->news = news->next;
    }
    if (!courier->news)
        courier->last_news = &courier->news;
    uv_mutex_unlock(&courier->lock);
    return news;
}

static void on_message(natsConnection *connection, natsSubscription *handle, natsMsg *message,
                       void *context)
{
    (void)connection;
    anima_nats_thread *courier = context;
    uv_mutex_lock(&courier->lock);
    const subscription *from = courier->subscriptions;
    while (from && from->handle != handle)
        from = from->next;
    uint64_t number = from ? from->number : 0;
    uv_mutex_unlock(&courier->lock);
    tell(courier,
         (anima_nats_event){.kind = ANIMA_NATS_MESSAGE, .number = number, .message = message});
}

static void on_closed(natsConnection *connection, void *context)
{
    anima_nats_thread *courier = context;
    uv_mutex_lock(&courier->lock);
    if (courier->connection == connection)
        courier->connection = NULL;
    uv_cond_signal(&courier->stirred);
    uv_mutex_unlock(&courier->lock);
}

/* Orders -------------------------------------------------------------------------------------- */

static bool give(anima_nats_thread *courier, natsMsg *message, const char *subject, uint64_t number)
{
    size_t size = strlen(subject) + 1;
    order *made = malloc(sizeof *made + size);
    uv_mutex_lock(&courier->lock);
    bool taken = made && courier->connection &&
                 (!message || courier->order_bytes < (size_t)ANIMA_NATS_QUEUE_BYTES);
    if (taken) {
        *made = (order){.message = message, .number = number};
        memcpy(made->subject, subject, size);
        courier->order_bytes += size_of(message);
        *courier->last_order = made;
        courier->last_order = &made->next;
    }
    uv_mutex_unlock(&courier->lock);
    if (taken) {
        uv_cond_signal(&courier->stirred);
    } else {
        natsMsg_Destroy(message);
        free(made);
    }
    return taken;
}

bool anima_nats_thread_publish(anima_nats_thread *courier, natsMsg *message)
{
    return give(courier, message, "", 0);
}

bool anima_nats_thread_subscribe(anima_nats_thread *courier, const char *subject, uint64_t number)
{
    return give(courier, NULL, subject, number);
}

bool anima_nats_thread_unsubscribe(anima_nats_thread *courier, uint64_t number)
{
    return give(courier, NULL, "", number);
}

/* NULL once none is left, and none can come. */
static order *await_order(anima_nats_thread *courier)
{
    uv_mutex_lock(&courier->lock);
    while (!courier->orders && courier->connection && !courier->stopping)
        uv_cond_wait(&courier->stirred, &courier->lock);
    order *next = courier->orders;
    if (next) {
        courier->order_bytes -= size_of(next->message);
        courier->orders = next->next;
    }
    if (!courier->orders)
        courier->last_order = &courier->orders;
    uv_mutex_unlock(&courier->lock);
    return next;
}

static natsStatus subscribe(anima_nats_thread *courier, natsConnection *connection,
                            const order *wish)
{
    subscription *made = malloc(sizeof *made);
    if (!made)
        return NATS_NO_MEMORY;
    *made = (subscription){courier->subscriptions, wish->number};
    natsStatus status =
        natsConnection_Subscribe(&made->handle, connection, wish->subject, on_message, courier);
    if (status != NATS_OK) {
        free(made);
        return status;
    }
    uv_mutex_lock(&courier->lock);
    courier->subscriptions = made;
    uv_mutex_unlock(&courier->lock);
    return NATS_OK;
}

static void unsubscribe(anima_nats_thread *courier, subscription **link)
{
    subscription *ended = *link;
    uv_mutex_lock(&courier->lock);
    *link = ended->next;
    uv_mutex_unlock(&courier->lock);
    natsSubscription_Destroy(ended->handle);
    free(ended);
}

static natsStatus carry_out(anima_nats_thread *courier, natsConnection *connection,
                            const order *next)
{
    if (next->message)
        return natsConnection_PublishMsg(connection, next->message);
    if (*next->subject)
        return subscribe(courier, connection, next);
    subscription **link = &courier->subscriptions;
    while (*link && (*link)->number != next->number)
        link = &(*link)->next;
    if (*link)
        unsubscribe(courier, link);
    return NATS_OK;
}

/* The thread ---------------------------------------------------------------------------------- */

static void set_connection(anima_nats_thread *courier, natsConnection *connection)
{
    uv_mutex_lock(&courier->lock);
    courier->connection = connection;
    uv_mutex_unlock(&courier->lock);
}

/* After a failed write, part of a message may have left, so the connection is of no more use. */
static void serve(anima_nats_thread *courier, natsConnection *connection)
{
    set_connection(courier, connection);
    bool sound = !natsConnection_IsClosed(connection);
    if (sound)
        tell(courier,
             (anima_nats_event){.kind = ANIMA_NATS_CONNECTED,
                                .number = (uint64_t)natsConnection_GetMaxPayload(connection)});
    for (;;) {
        if (!sound)
            set_connection(courier, NULL);
        order *next = await_order(courier);
        if (!next)
            break;
        natsStatus status = sound ? carry_out(courier, connection, next) : NATS_OK;
        sound &= status == NATS_OK || status == NATS_MAX_PAYLOAD;
        natsMsg_Destroy(next->message);
        free(next);
    }
    set_connection(courier, NULL);
    while (courier->subscriptions)
        unsubscribe(courier, &courier->subscriptions);
    natsConnection_Destroy(connection);
}

/* False if it is to stop. */
static bool rest(anima_nats_thread *courier)
{
    uv_mutex_lock(&courier->lock);
    if (!courier->stopping)
        uv_cond_timedwait(&courier->stirred, &courier->lock, REDIAL_NS);
    bool goes_on = !courier->stopping;
    uv_mutex_unlock(&courier->lock);
    return goes_on;
}

static void run(void *context)
{
    anima_nats_thread *courier = context;
    do {
        anima_error err;
        natsConnection *connection;
        if (anima_nats_dial(courier->config, on_closed, courier, &connection, &err) == ANIMA_OK) {
            serve(courier, connection);
            anima_error_set(&err, ANIMA_UNAVAILABLE, "the connection was lost");
        }
        tell(courier, (anima_nats_event){.kind = ANIMA_NATS_DISCONNECTED, .error = &err});
    } while (rest(courier));
    nats_ReleaseThreadMemory();
}

/* libnats is left running at exit, since closing it races with its own threads. They may still
 * call back, so a process has one courier, which is never freed. */
anima_status anima_nats_thread_start(const anima_config *config, uv_async_t *bell,
                                     anima_nats_thread **courier, anima_error *err)
{
    static anima_nats_thread only;
    only = (anima_nats_thread){config, bell, .last_order = &only.orders, .last_news = &only.news};
    *courier = NULL;
    anima_nats_enable_workarounds();
    if (uv_mutex_init(&only.lock) != 0 || uv_cond_init(&only.stirred) != 0 ||
        nats_Open(0) != NATS_OK || uv_thread_create(&only.thread, run, &only) != 0)
        return anima_fail(err, ANIMA_IO, "cannot start the threads for NATS");
    *courier = &only;
    return ANIMA_OK;
}

void anima_nats_thread_stop(anima_nats_thread *courier)
{
    if (!courier)
        return;
    uv_mutex_lock(&courier->lock);
    courier->stopping = true;
    uv_mutex_unlock(&courier->lock);
    uv_cond_signal(&courier->stirred);
    uv_thread_join(&courier->thread);
    for (anima_nats_event *news; (news = anima_nats_thread_next_event(courier));)
        anima_nats_event_free(news);
}
