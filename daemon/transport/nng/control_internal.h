/* The parts of the control socket. NNG's threads receive each request (control.c) into an exchange
 * (control_exchange.c), and post it to the I/O thread of its connection (control_client.c). */
#ifndef ANIMA_DAEMON_TRANSPORT_NNG_CONTROL_INTERNAL_H
#define ANIMA_DAEMON_TRANSPORT_NNG_CONTROL_INTERNAL_H

#include "core/base/names.h"
#include "daemon/platform/address.h"
#include "daemon/platform/nng_meter.h"
#include "daemon/transport/io/budget.h"
#include "daemon/transport/io/session.h"
#include "daemon/transport/nng/control.h"

#include <stdatomic.h>

/* The service can refuse a long message only if NNG reads it. Past this, NNG hangs up. */
enum { ANIMA_READ_PAST_LIMIT_BYTES = 64 << 20 };

/* One connection, which NNG calls a pipe. */
typedef struct anima_control_client {
    anima_control *control;
    anima_io_thread *thread;
    nng_pipe pipe;
    anima_meter *meter;
    atomic_uint references; /* one until it has closed, and one for each exchange and posted task */
    atomic_uint in_flight;  /* requests whose replies have not left */
    atomic_uint in_mailbox; /* requests that its thread has yet to take */
    atomic_size_t queued_bytes; /* of the replies that wait behind the one that NNG is sending */
    anima_task on_meter, on_close;
    atomic_bool on_meter_posted;

    /* Under the control's lock. */
    char key[sizeof "ffffffff"]; /* the id of its pipe, as text */
    STAILQ_ENTRY(anima_control_client) among_closed;
    uint64_t number;             /* in order of arrival */
    bool is_leaving;             /* it has closed, or has given way to another */
    _Atomic uint64_t posted_end; /* of the last request that was posted; its thread reads this */

    /* On its thread. Positions are counts of the meter. */
    anima_session *_Atomic session; /* NNG's threads read its account, under the lock */
    anima_claim request_claim, reply_claim;
    uint64_t taken_end;   /* of the last request that the session has taken */
    uint64_t progress;    /* of the next one, as the budget knows it */
    uint64_t replies_end; /* where the meter will be when every reply has left */
    size_t reserved;      /* in the budget, for the next request */
    bool awaits_room, session_full, holds_replies;
    bool ended; /* it has closed, or is being closed */
} anima_control_client;

/* One request and its reply. It is spare, then receiving, then with a session, then sending. */
typedef struct anima_exchange {
    anima_control *control;
    anima_control_client *client;
    nng_ctx context;
    nng_aio *sending;
    nng_msg *request;
    uint64_t request_end; /* as a count of the client's meter */
    size_t reply_bytes;
    anima_out uncopied; /* the start of a long reply, which has yet to go into its message */
    anima_task task;    /* on the client's thread: delivers the request, or copies the reply */
    SLIST_ENTRY(anima_exchange) among_spares;
    LIST_ENTRY(anima_exchange) among_all;
} anima_exchange;

typedef struct {
    uv_mutex_t lock;
    LIST_HEAD(, anima_exchange) all;
    SLIST_HEAD(, anima_exchange) spares;
    size_t spare_count;
} anima_exchange_pool;

struct anima_control {
    anima_io *io;
    const anima_config *config; /* only the world's thread reads it */
    char url[ANIMA_URL_BYTES];
    bool needs_token, tls;
    nng_socket socket;
    anima_exchange_pool exchanges;
    uint64_t arrivals; /* connections so far */
    atomic_size_t connections;
    atomic_bool closing;
    struct {
        atomic_size_t connections, message_bytes, in_flight, unsent_bytes;
    } limits;

    /* NNG runs one callback of `receiving` at a time, and only that uses these. */
    nng_aio *receiving, *polling;
    anima_exchange *receiver;

    uv_mutex_t lock; /* guards the members below */
    anima_names clients;
    STAILQ_HEAD(, anima_control_client) closed; /* whose threads have not been told */
    bool waiting;                               /* `receiving` waits for a request */
};

/* control_exchange.c: any thread may call these */

/* NULL when memory runs out. */
anima_exchange *anima_exchange_take(anima_control *control);

/* Each ends the exchange. The first two return false if they cannot send the reply. The second
 * takes its memory, and must be called on the client's thread. */
bool anima_exchange_reply(anima_exchange *exchange, const char *bytes, size_t size);
bool anima_exchange_reply_long(anima_exchange *exchange, anima_out *reply);
void anima_exchange_retire(anima_exchange *exchange);

/* Frees some spares, if there are too many. Do not call it from an exchange's own callback. */
void anima_exchanges_trim(anima_control *control);

/* Call both when no other thread takes, sends or trims any more. */
void anima_exchanges_stop(anima_control *control);
void anima_exchanges_free(anima_control *control);

/* control_client.c: any thread may call these */

/* NULL when memory runs out. */
anima_control_client *anima_control_client_new(anima_control *control, nng_pipe pipe,
                                               anima_io_thread *thread);

/* Call these two under the control's lock. Nothing may be posted after the close. */
void anima_control_client_post_request(anima_control_client *client, anima_exchange *exchange);
void anima_control_client_post_close(anima_control_client *client);

/* A request is no longer in flight. This may free the client. */
void anima_control_client_end_request(anima_control_client *client, size_t reply_bytes);

#endif
