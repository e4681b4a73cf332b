/* NATS on the loop: messages, subscriptions and requests. Nothing here waits, and no callback is
 * made from inside the call that asked for it. */
#ifndef ANIMA_DAEMON_CLUSTER_NATS_CONNECTION_H
#define ANIMA_DAEMON_CLUSTER_NATS_CONNECTION_H

#include "daemon/cluster/nats/thread.h"

#include <sys/queue.h>

/* Room for the longest name, with every byte escaped, below the server's default line of 4,096. */
enum { ANIMA_SUBJECT_BYTES = 3600, ANIMA_INBOX_BYTES = 128 };

/* It lasts only for the call that delivers it. */
typedef struct {
    const char *subject, *reply; /* `reply` may be NULL */
    const char *bytes;
    size_t size;
    uint64_t arrived; /* on uv_hrtime's clock */
    natsMsg *whole;
} anima_nats_message;

/* NULL if it has none of that name. */
const char *anima_nats_header(const anima_nats_message *mail, const char *name);

typedef void anima_nats_message_handler(void *context, const anima_nats_message *mail);

typedef struct {
    const char *subject, *reply;
    const char *const *headers; /* each name and then its value, up to a NULL name; or NULL */
    const void *bytes;
    size_t size;
} anima_nats_outgoing;

/* One of `mail` and `failure` is NULL. */
typedef void anima_nats_reply_handler(void *context, const anima_nats_message *mail,
                                      const char *failure);

typedef struct anima_nats_request anima_nats_request;

typedef struct {
    uint64_t number;
    anima_nats_message_handler *read;
    void *context;
} anima_nats_subscription;

/* Fill in the first members, and zero the rest. */
typedef struct {
    char inbox[ANIMA_INBOX_BYTES]; /* a subject that is this process's own */
    uint64_t patience;             /* for an answer, in nanoseconds */
    /* With NULL it has connected, and has no subscriptions. Else it has none, for this reason. */
    void (*on_change)(void *context, const anima_error *cause);
    void *context;

    anima_nats_thread *courier;
    uv_async_t bell;
    bool opened, connected;
    uint64_t broke_off; /* when it left news unread, or 0 */
    size_t largest;     /* message that the server takes, headers included */
    uint64_t newest_number, bytes_in, bytes_out;
    ANIMA_LIST(anima_nats_subscription) subscribers;
    TAILQ_HEAD(, anima_nats_request) questions; /* oldest first */
} anima_nats_connection;

/* Close it whatever the outcome. Its memory must then stay until the loop has run once. */
anima_status anima_nats_open(anima_nats_connection *link, uv_loop_t *loop,
                             const anima_config *config, anima_error *err);

/* Fails the questions that are open. */
void anima_nats_close(anima_nats_connection *link);

/* False if it surely did not leave. */
bool anima_nats_send(anima_nats_connection *link, const anima_nats_outgoing *message);

/* Unless it returns false, `read` is called exactly once. */
bool anima_nats_send_request(anima_nats_connection *link, anima_nats_outgoing message,
                             anima_nats_reply_handler *read, void *context);

/* Call often: fails the questions that have waited too long. */
void anima_nats_expire(anima_nats_connection *link, uint64_t now);

/* Gives a number to unsubscribe by, or 0 if it failed. It ends with the connection. */
uint64_t anima_nats_subscribe(anima_nats_connection *link, const char *subject,
                              anima_nats_message_handler *read, void *context);
void anima_nats_unsubscribe(anima_nats_connection *link, uint64_t number);

#endif
