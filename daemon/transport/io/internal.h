/* The state of the I/O threads and their sessions, private to this folder. */
#ifndef ANIMA_DAEMON_TRANSPORT_IO_INTERNAL_H
#define ANIMA_DAEMON_TRANSPORT_IO_INTERNAL_H

#include "daemon/transport/io/session.h"

#include "daemon/clock/loop_watch.h"

#include <stdatomic.h>

/* A message on its way to the service, and then its answer on the way back. */
typedef struct anima_queued_message {
    anima_task answered;
    STAILQ_ENTRY(anima_queued_message) link;
    anima_session *session;
    void *target;
    anima_out answer;
    char *bytes; /* freed by the world's thread, once the service has read them */
    size_t size;
    bool has_token;
    char token[];
} anima_queued_message;

typedef struct {
    anima_io_thread public;
    anima_io *io;
    uv_thread_t thread;
    anima_task stop;
    anima_loop_watch watch;
} anima_io_worker;

struct anima_session {
    anima_io_worker *worker;
    const anima_session_ops *ops;
    void *connection;
    bool needs_token;
    _Atomic uint64_t token;

    /* On the session's thread. */
    uint32_t references; /* unanswered messages, and one until the service has seen the close */
    anima_task on_resume, on_disconnected;

    /* Under the queue's lock. Only the session's thread sets `closed`. */
    STAILQ_HEAD(, anima_queued_message) messages;
    STAILQ_ENTRY(anima_session) in_turn;
    size_t queued, queued_bytes; /* of those messages, and of the one that is running */
    bool has_turn, closed;
    bool full, resuming; /* the transport awaits `resume`; `on_resume` has been posted */

    /* On the world's thread. */
    uint64_t number; /* from anima_service_connect; 0 until the first message */
    anima_rate_limiter rate_limiter;
};

/* The sessions that have something for the service, in the order of their turns. */
typedef struct {
    uv_mutex_t lock;
    STAILQ_HEAD(, anima_session) sessions;
    bool posted;
    anima_task turn;
    anima_mailbox *world;

    /* On the world's thread. */
    anima_service *service; /* NULL once it is stopping */
    anima_ticker *ticker;
    uint64_t yielded_at; /* when the last turn ended with messages left, else 0 */
} anima_session_queue;

struct anima_io {
    anima_mailbox world;
    anima_session_queue queue;
    unsigned count; /* of the threads that have started */
    anima_io_worker workers[];
};

/* session_queue.c */

anima_status anima_session_queue_init(anima_session_queue *queue, anima_mailbox *world,
                                      anima_service *service, anima_ticker *ticker,
                                      anima_error *err);

/* Queues a message, or with NULL the end of the connection. False if the session is now full. */
bool anima_session_queue_add(anima_session *session, anima_queued_message *message);

/* Call on the session's thread when `on_resume` runs. Returns whether reading may resume. */
bool anima_session_queue_resume(anima_session *session);

#endif
