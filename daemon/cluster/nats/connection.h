/* A node's connection to NATS: publishing, subscriptions, and requests that await a reply. A
 * transport carries the messages: driver.h's in the daemon, or a simulated network in tests.
 * Nothing here waits, and no handler is called from inside the call that registered it. */
#ifndef ANIMA_DAEMON_CLUSTER_NATS_CONNECTION_H
#define ANIMA_DAEMON_CLUSTER_NATS_CONNECTION_H

#include "core/base/error.h"
#include "core/base/list.h"
#include "daemon/cluster/nats/clock.h"

#include <sys/queue.h>

/* A subject has room for the longest name with every byte escaped, and still fits in the server's
 * default line of 4,096 bytes. */
enum { ANIMA_SUBJECT_BYTES = 3600, ANIMA_INBOX_BYTES = 128 };

/* A message that has arrived. It lasts only for the call that delivers it. */
typedef struct {
    const char *subject, *reply; /* `reply` may be NULL */
    const char *bytes;
    size_t size;
    uint64_t arrived;   /* on the node's clock */
    bool no_responders; /* the server's reply to a request that no subscriber received */
    void *headers;      /* in the transport's own form */
    const char *(*find_header)(void *headers, const char *name);
} anima_nats_message;

/* NULL if the message has no header of that name. */
static inline const char *anima_nats_header(const anima_nats_message *message, const char *name)
{
    return message->find_header(message->headers, name);
}

typedef struct {
    const char *subject, *reply;
    /* Pairs of name and value, up to a NULL name; or NULL. A pair with a NULL value is left out. */
    const char *const *headers;
    const void *bytes;
    size_t size;
} anima_nats_outgoing;

/* These calls copy their arguments and take effect in order. False means dropped at once. */
typedef struct {
    void *context;
    bool (*publish)(void *context, const anima_nats_outgoing *message);
    bool (*subscribe)(void *context, const char *subject, uint64_t number);
    void (*unsubscribe)(void *context, uint64_t number);
} anima_nats_transport;

typedef void anima_nats_message_handler(void *context, const anima_nats_message *message);

/* Either `reply` or `failure` is NULL. */
typedef void anima_nats_reply_handler(void *context, const anima_nats_message *reply,
                                      const char *failure);

typedef struct anima_nats_request anima_nats_request;

typedef struct {
    uint64_t number;
    anima_nats_message_handler *handle;
    void *context;
} anima_nats_subscription;

/* Fill in the first group of members, and zero the rest. */
typedef struct {
    char inbox[ANIMA_INBOX_BYTES]; /* a subject that only this process subscribes under */
    uint64_t timeout;              /* for a reply, in nanoseconds */
    /* `cause` says why there is no connection. NULL means a new one, with no subscriptions. */
    void (*on_change)(void *context, const anima_error *cause);
    void *context;
    anima_clock clock;

    anima_nats_transport transport; /* set by the transport before it first connects */
    bool connected;
    size_t max_payload; /* the largest message that the server takes, headers included */
    uint64_t newest_number, bytes_in, bytes_out;
    ANIMA_LIST(anima_nats_subscription) subscriptions;
    TAILQ_HEAD(, anima_nats_request) requests; /* oldest first */
} anima_nats_connection;

static inline uint64_t anima_nats_now(const anima_nats_connection *nats)
{
    return nats->clock.now(nats->clock.context);
}

/* Fails the requests that await a reply. The transport must report nothing afterward. */
void anima_nats_close(anima_nats_connection *nats);

/* False if the message certainly was not sent. */
bool anima_nats_send(anima_nats_connection *nats, const anima_nats_outgoing *message);

/* Unless this returns false, `handle` is called exactly once. */
bool anima_nats_send_request(anima_nats_connection *nats, anima_nats_outgoing message,
                             anima_nats_reply_handler *handle, void *context);

/* Call often: fails the requests that have timed out. */
void anima_nats_expire(anima_nats_connection *nats, uint64_t now);

/* Returns a number to unsubscribe by, or 0 on failure. A subscription ends with the connection. */
uint64_t anima_nats_subscribe(anima_nats_connection *nats, const char *subject,
                              anima_nats_message_handler *handle, void *context);
void anima_nats_unsubscribe(anima_nats_connection *nats, uint64_t number);

/* The transport reports through these three. `number` is that of a subscription. */
void anima_nats_on_connect(anima_nats_connection *nats, size_t max_payload);
void anima_nats_on_disconnect(anima_nats_connection *nats, const anima_error *cause);
void anima_nats_on_message(anima_nats_connection *nats, uint64_t number,
                           const anima_nats_message *message);

#endif
