/* The thread that talks to libnats, whose every call may wait on the network. It takes orders from
 * the loop and brings back news. It connects, and connects again, by itself. */
#ifndef ANIMA_DAEMON_CLUSTER_NATS_THREAD_H
#define ANIMA_DAEMON_CLUSTER_NATS_THREAD_H

#include "daemon/config/config.h"

#include <nats/nats.h>
#include <uv.h>

/* Past this much waiting in either direction, messages are dropped, as if lost on the way. */
enum { ANIMA_NATS_QUEUE_BYTES = 256 << 20 };

typedef struct anima_nats_thread anima_nats_thread;

typedef enum {
    ANIMA_NATS_CONNECTED,    /* with no subscriptions; `number` is the largest message, in bytes */
    ANIMA_NATS_DISCONNECTED, /* or could not connect; see `error` */
    ANIMA_NATS_MESSAGE,      /* `number` is its subscription's */
} anima_nats_event_kind;

typedef struct anima_nats_event {
    struct anima_nats_event *next;
    anima_nats_event_kind kind;
    uint64_t number;
    uint64_t arrived; /* on uv_hrtime's clock */
    natsMsg *message;
    anima_error *error; /* ANIMA_UNAVAILABLE if trying again may help */
} anima_nats_event;

/* Once in a process. `bell` is rung when there is news, and must outlive the courier, as must the
 * config. */
anima_status anima_nats_thread_start(const anima_config *config, uv_async_t *bell,
                                     anima_nats_thread **courier, anima_error *err);

/* First sends what it has been given, if it is connected. NULL is allowed. */
void anima_nats_thread_stop(anima_nats_thread *courier);

/* The oldest piece, or NULL. */
anima_nats_event *anima_nats_thread_next_event(anima_nats_thread *courier);
void anima_nats_event_free(anima_nats_event *news);

/* Orders are carried out in order, and dropped while there is no connection. These return false if
 * one was dropped at once. The message is taken over. */
bool anima_nats_thread_publish(anima_nats_thread *courier, natsMsg *message);
bool anima_nats_thread_subscribe(anima_nats_thread *courier, const char *subject, uint64_t number);
bool anima_nats_thread_unsubscribe(anima_nats_thread *courier, uint64_t number);

#endif
