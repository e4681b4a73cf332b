/* The thread that talks to libnats, whose every call may wait on the network. It takes commands
 * from the loop and queues events for the loop. It connects, and connects again, by itself. */
#ifndef ANIMA_DAEMON_CLUSTER_NATS_THREAD_H
#define ANIMA_DAEMON_CLUSTER_NATS_THREAD_H

#include "daemon/config/config.h"

#include <nats/nats.h>
#include <uv.h>

/* When this many bytes wait in either direction, messages are dropped, as if lost on the way. */
enum { ANIMA_NATS_QUEUE_BYTES = 256 << 20 };

typedef struct anima_nats_thread anima_nats_thread;

typedef enum {
    ANIMA_NATS_CONNECTED, /* no subscription survives; `number` is the largest message, in bytes */
    ANIMA_NATS_DISCONNECTED, /* the connection was lost or could not be made; see `error` */
    ANIMA_NATS_MESSAGE,      /* `number` identifies the subscription */
} anima_nats_event_kind;

typedef struct anima_nats_event {
    struct anima_nats_event *next;
    anima_nats_event_kind kind;
    uint64_t number;
    uint64_t arrived; /* on uv_hrtime's clock */
    natsMsg *message;
    anima_error *error; /* ANIMA_UNAVAILABLE if trying again may help */
} anima_nats_event;

/* Call it on the loop's thread, once in a process. `wake_loop` is signalled for each event. It and
 * the config must outlive the thread. */
anima_status anima_nats_thread_start(const anima_config *config, uv_async_t *wake_loop,
                                     anima_nats_thread **nats, anima_error *err);

/* If the thread is connected, it first sends what is queued. NULL is allowed. */
void anima_nats_thread_stop(anima_nats_thread *nats);

/* Takes the oldest event, which the caller must free. Returns NULL if there is none. */
anima_nats_event *anima_nats_thread_next_event(anima_nats_thread *nats);
void anima_nats_event_free(anima_nats_event *event);

/* Commands run in order, and are dropped while there is no connection. These return false if the
 * command was dropped at once. Publishing takes ownership of the message, whatever the outcome. */
bool anima_nats_thread_publish(anima_nats_thread *nats, natsMsg *message);
bool anima_nats_thread_subscribe(anima_nats_thread *nats, const char *subject, uint64_t number);
bool anima_nats_thread_unsubscribe(anima_nats_thread *nats, uint64_t number);

#endif
