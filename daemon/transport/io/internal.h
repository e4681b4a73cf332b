/* The state of the I/O threads and their sessions, private to this folder. */
#ifndef ANIMA_DAEMON_TRANSPORT_IO_INTERNAL_H
#define ANIMA_DAEMON_TRANSPORT_IO_INTERNAL_H

#include "daemon/service/auth/tokens.h"
#include "daemon/transport/io/session.h"

#include "daemon/clock/loop_watch.h"

#include <stdatomic.h>

/* A message on its way to the service, and then its answer on the way back. */
typedef struct anima_queued_message {
    anima_task task; /* takes it from one thread to another */
    STAILQ_ENTRY(anima_queued_message) link;
    anima_session *session;
    void *target;
    anima_out answer;
    char *bytes; /* freed by the world's thread, once the service has read them */
    size_t size;
    bool orders_pulls; /* it counts in its session's `ordering` */

    anima_pull pull;
    bool is_plain_pull;
    char pull_token[ANIMA_TOKEN_BYTES]; /* of a plain pull; padded with zeros */

    bool has_token;
    char token[];
} anima_queued_message;

typedef struct {
    anima_io_thread public;
    anima_io *io;
    uv_thread_t thread;
    anima_task stop;
    anima_loop_watch watch;
    anima_sender *sender;
    anima_standing_task mail; /* the world has posted to the sender */
    uv_idle_t sending;        /* active while the sender has messages to write */
    bool is_in_turn;
    STAILQ_HEAD(, anima_task) after_sending;
} anima_io_worker;

struct anima_session {
    anima_io_worker *worker;
    const anima_session_ops *ops;
    void *connection;
    bool needs_token;
    anima_account *_Atomic account; /* set once, by the service */
    atomic_bool was_congested;      /* when its thread last looked, for other threads' senders */

    /* On the session's thread. */
    uint32_t references; /* unanswered messages, and one until the service has seen the close */
    anima_task on_resume, on_disconnected;
    uint32_t ordering; /* queued messages about streams, which no pull may overtake */
    struct {
        uint64_t connection, token; /* as in anima_pull; the first is 0 until there is one */
        char token_text[ANIMA_TOKEN_BYTES];
    } checked; /* the last plain pull that the service accepted */

    /* Under the queue's lock. Only the session's thread sets `closed`. */
    STAILQ_HEAD(, anima_queued_message) messages;
    STAILQ_ENTRY(anima_session) in_turn;
    size_t queued, queued_bytes; /* of those messages, and of the one that is running */
    bool has_turn, closed;
    bool full, resuming; /* the transport awaits `resume`; `on_resume` has been posted */

    /* On the world's thread. */
    uint64_t number; /* from anima_service_connect; 0 until the first message */
    anima_rate_limiter rate_limiter;
    anima_charge charge; /* for the connection */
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
    anima_standing_task reports; /* a sender has made some */
    anima_sender *senders[ANIMA_MAX_WORKERS];
    unsigned count; /* of the threads that have started */
    anima_io_worker workers[];
};

/* session.c */

/* Queues a message for the service. False if the session is now full. */
bool anima_session_enqueue(anima_queued_message *message);
void anima_session_end_ordering(anima_queued_message *message);

/* Gives the transport an answer. The last one frees the message. */
void anima_session_answer(anima_queued_message *message, const anima_out *text, bool last);

/* The same for a last answer, from any thread. `target` is the message. */
void anima_session_post_answer(void *target, const char *bytes, size_t size);

/* pulls.c */

/* Gives the message to a sender, if it is a pull that the service need not see. */
bool anima_session_try_pull(anima_queued_message *message);

/* As anima_caller's `take_pull`, on the world's thread. */
void anima_session_take_pull(void *target, const anima_pull *pull);

/* sending.c */

/* Call before the worker's thread starts. False when memory runs out. */
bool anima_io_make_sender(anima_io_worker *worker);

/* Call on the worker's thread, after giving its sender a pull. */
void anima_io_keep_sending(anima_io_worker *worker);

/* session_queue.c */

anima_status anima_session_queue_init(anima_session_queue *queue, anima_mailbox *world,
                                      anima_service *service, anima_ticker *ticker,
                                      anima_error *err);

/* Queues a message, or with NULL the end of the connection. False if the session is now full. */
bool anima_session_queue_add(anima_session *session, anima_queued_message *message);

/* Call on the session's thread when `on_resume` runs. Returns whether reading may resume. */
bool anima_session_queue_resume(anima_session *session);

#endif
