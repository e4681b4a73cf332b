/* A session ties one connection on an I/O thread to the service. It answers pulls on that thread,
 * and queues every other message for the world's thread, which takes the sessions in turn.
 *
 * Call a session only on its thread. Its callbacks come on that thread too. */
#ifndef ANIMA_DAEMON_TRANSPORT_IO_SESSION_H
#define ANIMA_DAEMON_TRANSPORT_IO_SESSION_H

#include "daemon/shares/account.h"
#include "daemon/transport/io/threads.h"

typedef struct anima_session anima_session;

typedef struct {
    /* Answers the message that came with `target`: perhaps before anima_session_receive returns,
     * and perhaps after the session was closed. Each message gets exactly one answer that is
     * `last`; only a pull with credit gets others before it. `size` is 0 when there is nothing to
     * say. The bytes may be binary (see anima_is_binary_message), and are valid only during the
     * call, which must not call the session. */
    void (*answer)(void *target, const char *bytes, size_t size, bool last);
    /* Takes the place of `answer` for a long last answer, and may take its memory. Optional. */
    void (*take_answer)(void *target, anima_out *answer);
    /* The queue that anima_session_receive found full has room again. Optional. */
    void (*resume)(void *connection);
    /* Whether earlier answers still wait for the socket, in which case no message is sent on
     * credit. NULL for a transport that gives each request one answer, and so takes no credit. */
    bool (*is_congested)(void *connection);
    bool always_answer; /* a request with no id is answered too */
} anima_session_ops;

/* `ops` must outlive the session. NULL when memory runs out. */
anima_session *anima_session_open(anima_io_thread *thread, const anima_session_ops *ops,
                                  void *connection, bool needs_token);

/* Takes one JSON-RPC message. `token` is for requests that carry none, and may be NULL; it and the
 * bytes are copied. Returns false if the session's queue is full, though it has taken the message.
 * The transport should then read no more from the connection until `resume`. */
bool anima_session_receive(anima_session *session, const char *bytes, size_t size,
                           const char *token, void *target);

/* The same for a message from malloc, which has a NUL after it. The session frees it. */
bool anima_session_take(anima_session *session, char *bytes, size_t size, const char *token,
                        void *target);

/* The account of the first token that the service accepted on this session. NULL if it has accepted
 * none, or if the session is NULL. Any thread may call this while the session is open. */
anima_account *anima_session_account(const anima_session *session);

/* The queued messages still run, and then the service sees a disconnection. Only `answer` is called
 * from now on. NULL is allowed. */
void anima_session_close(anima_session *session);

#endif
