/* The state of a listener and its connections, which only this folder's files share.
 * docs/workarounds.md lists the faults of libwebsockets that they work around. */
#ifndef ANIMA_DAEMON_TRANSPORT_HTTP_INTERNAL_H
#define ANIMA_DAEMON_TRANSPORT_HTTP_INTERNAL_H

#include "daemon/service/auth/tokens.h"
#include "daemon/transport/http/chunked.h"
#include "daemon/transport/http/listener.h"
#include "daemon/transport/http/origin_policy.h"
#include "daemon/transport/io/budget.h"

#include <libwebsockets.h>
#include <stdatomic.h>
#include <sys/queue.h>

typedef TAILQ_HEAD(anima_connection_queue, anima_connection) anima_connection_queue;

typedef struct {
    anima_connection *connection; /* retained */
    size_t start, size;           /* in the burst's `bytes` */
} anima_burst_frame;

/* Streams' short messages, at most one for each connection, that wait to be sent together. */
typedef struct {
    anima_standing_task send;
    anima_burst_frame frames[256];
    size_t count, size;
    unsigned char bytes[32 << 10];
} anima_burst;

/* The part of a listener that lives on one I/O thread: a context of libwebsockets, and its
 * connections. */
typedef struct {
    anima_listener *listener;
    anima_io_thread *thread;
    atomic_size_t connection_count; /* the accepting thread adds to it */
    LIST_HEAD(, anima_connection) connections;
    bool is_open;

    anima_connection_queue ready; /* newcomers that wait for a turn */
    uv_idle_t adopter;
    anima_connection_queue timed; /* silent newcomers and WebSockets, in the order of `due` */
    uv_timer_t timer;
    anima_connection_queue handled; /* whose requests have come since the loop last waited */

    struct lws_context *lws;
    struct lws_vhost *vhost;
    SSL_CTX *client_tls;   /* never used; without it, libwebsockets makes one and leaks it */
    uv_timer_t *lws_timer; /* owned by libwebsockets */
    uv_prepare_t before_wait;
    unsigned char *frame; /* room to put a WebSocket message behind its header */
    anima_burst burst;
} anima_shard;

struct anima_listener {
    anima_site site;
    bool needs_token;
    unsigned timeout; /* http.timeout, in seconds */
    char url[ANIMA_URL_BYTES];
    anima_socket_address bound;
    atomic_bool warned_of_limit;

    /* Copies of the settings that a reload may change. */
    atomic_size_t most_connections, message_bytes;
    uv_mutex_t lock; /* guards the next two */
    anima_origin_policy origin_policy;
    anima_arena patterns;

    /* On the first shard's thread, which accepts for all. */
    uv_tcp_t socket;
    uv_idle_t accept_later;
    uint64_t accepts_since; /* when this turn's accepting began, by uv_hrtime */
    bool has_socket;

    unsigned shard_count;
    anima_shard shards[];
};

/* One request, and the progress of its response. */
typedef struct {
    enum {
        ANIMA_REQUEST_NONE,
        ANIMA_REQUEST_READING,
        ANIMA_REQUEST_HANDLING,
        ANIMA_REQUEST_WRITING,
        ANIMA_REQUEST_DISCARDING /* it was refused, and the rest of its body is still arriving */
    } stage;
    const anima_http_route *route;
    const char *path; /* decoded, without the query; lasts until the response is sent */
    int method;       /* LWSHUMETH_GET and so on */
    bool origin_allowed;
    bool is_last;     /* the connection closes after the response */
    bool is_followed; /* another request has come too early, so only the response is awaited */

    anima_out body;
    bool awaits_body, is_chunked;
    bool is_sized;      /* it has a Content-Length above 0 */
    uint64_t body_left; /* bytes of that length that have yet to arrive */
    anima_chunked chunks;
    uint64_t body_deadline; /* in the loop's milliseconds */

    anima_out output;
    anima_out taken; /* a long body, which follows `output` */
    size_t sent;     /* bytes of those two */
    anima_body_source source;
    uint64_t source_left; /* bytes that the source has yet to supply */
    bool awaits_source;
} anima_http_request;

/* A longer WebSocket message leaves in pieces of this size. */
enum { ANIMA_WEBSOCKET_PIECE_BYTES = 256 << 10, ANIMA_FRAME_HEADER_BYTES = 10 };

typedef struct {
    const anima_websocket_handler *handler;       /* NULL unless the WebSocket is open */
    anima_out fragments;                          /* of the message that is arriving */
    struct anima_websocket_message *first, *last; /* the queue of unsent messages */
    size_t queued_bytes;
    size_t buffered_bytes; /* at most this much of the last write is still in libwebsockets */
    size_t sent;           /* bytes of the first message, if it leaves in pieces */
    bool is_in_burst;
    bool awaits_pong;
    bool broken; /* the connection is about to close */
} anima_websocket;

/* The reasons to read nothing from a client. */
enum {
    ANIMA_PAUSE_FOR_ROOM = 1,      /* the budget has none for its message */
    ANIMA_PAUSE_FOR_HANDLER = 2,   /* see anima_connection_pause */
    ANIMA_PAUSE_FOR_CLIENT = 4,    /* it has much to read */
    ANIMA_PAUSE_FOR_GOOD = 8,      /* it has pipelined a request */
    ANIMA_PAUSE_FOR_RESPONSE = 16, /* see anima_request_pause_new */
};

struct anima_connection {
    anima_shard *shard;
    struct lws *wsi; /* NULL until libwebsockets adopts the connection, and once it has ended */
    size_t references;
    uint8_t paused;
    anima_http_session session;
    char token[ANIMA_TOKEN_BYTES + 1]; /* holds the text of session.token */
    anima_websocket websocket;
    anima_http_request request;

    anima_claim incoming, outgoing;
    size_t reserved;    /* by `incoming`, for the message that is arriving */
    bool holds_message; /* `incoming` is for a whole message, which the handler still has */

    LIST_ENTRY(anima_connection) in_shard;
    anima_connection_queue *queue; /* one of the shard's, or NULL */
    TAILQ_ENTRY(anima_connection) in_queue;
    uint64_t due; /* in the loop's milliseconds */

    /* Until libwebsockets adopts the connection. */
    anima_task arrived;
    lws_sockfd_type socket; /* negative afterwards */
    uv_poll_t *first_bytes;
    bool is_extra; /* it came past limits.connections, and has yet to find a place */
};

static inline anima_listener *anima_listener_of(const anima_connection *connection)
{
    return connection->shard->listener;
}

/* accept.c, on the first shard's thread -------------------------------------------------------- */

/* Binds to `bound`, and sets that to the address that the socket really has. Each returns 0 or
 * libuv's error. */
int anima_accept_bind(anima_listener *listener);
int anima_accept_start(anima_listener *listener);
void anima_accept_stop(anima_listener *listener);

/* Tells a client that there are too many connections. Any thread may call this. */
void anima_accept_refuse(anima_listener *listener, lws_sockfd_type socket);

/* shard.c -------------------------------------------------------------------------------------- */

/* Close the shard whatever the outcome. Free it when its loop has ended. */
anima_status anima_shard_open(anima_shard *shard, const anima_config *config, anima_error *err);
void anima_shard_close(anima_shard *shard);
void anima_shard_free(anima_shard *shard);

/* Moves the connection to the end of one of its shard's queues, or with NULL out of them. */
void anima_shard_enqueue(anima_connection *connection, anima_connection_queue *queue);

/* After http.timeout, ends a newcomer, or calls anima_websocket_on_timeout. */
void anima_shard_start_timeout(anima_connection *connection);

/* newcomers.c ---------------------------------------------------------------------------------- */

/* Gives a socket to a shard, from any thread. It takes the socket whatever the outcome. */
void anima_newcomer_post(anima_shard *shard, lws_sockfd_type socket, bool is_extra);

/* Call when the budget has granted the room for the newcomer's head. */
void anima_newcomer_on_room(anima_connection *connection);
void anima_newcomer_close(anima_connection *connection);

/* incoming.c ----------------------------------------------------------------------------------- */

extern const anima_claim_ops anima_incoming_ops;

/* Sets or clears one of the reasons to read nothing. */
void anima_incoming_pause(anima_connection *connection, unsigned reason, bool paused);

/* Call when `arrived` bytes have come, and have not finished the message. It is `known` to have at
 * least so many in all, or if `is_exact` just so many. */
void anima_incoming_expect(anima_connection *connection, size_t arrived, size_t known,
                           bool is_exact);

/* Call when a message is whole or abandoned, after any handler has seen it. */
void anima_incoming_end(anima_connection *connection);

/* connection.c --------------------------------------------------------------------------------- */

extern const anima_claim_ops anima_outgoing_ops;

/* Whom the budget charges for the connection. */
anima_account *anima_connection_owner(const anima_connection *connection);

/* Call at most once, and only if libwebsockets does not have the connection or is closing it. */
void anima_connection_end(anima_connection *connection);

/* Ends the connection before it returns, so it must not be called from libwebsockets. */
void anima_connection_close(anima_connection *connection);

/* Sends a finished response or a close frame, and takes the connection off the shard's list. */
void anima_connection_shut_down(anima_connection *connection);

/* The one callback from libwebsockets. It passes each event to an anima_request_on_ or
 * anima_websocket_on_ function, which returns -1 to have the connection closed and otherwise 0. */
int anima_connection_event(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in,
                           size_t size);

/* request.c ------------------------------------------------------------------------------------ */

/* Copies a header. Returns NULL if the request has none, and empty text if it does not fit. */
const char *anima_request_header(const anima_connection *connection, enum lws_token_indexes name,
                                 char *buffer, size_t size);

int anima_request_on_head(anima_connection *connection);
int anima_request_on_upgrade(anima_connection *connection, char *protocol);
int anima_request_on_body(anima_connection *connection, const char *bytes, size_t size);
int anima_request_on_body_end(anima_connection *connection);
void anima_request_on_room(anima_connection *connection);
void anima_request_on_eviction(anima_connection *connection, const anima_error *why);

/* libwebsockets closes as soon as it reads the end of the input, which a client such as `nc -N`
 * sends right behind its request. So a request that waits for its response is not read for a
 * moment. Call this before the loop waits, when libwebsockets has parsed all that it has read. */
void anima_request_pause_new(anima_shard *shard);

void anima_request_free(anima_http_request *request);

/* response.c ----------------------------------------------------------------------------------- */

int anima_request_on_writable(anima_connection *connection);

/* Sends the response if it is ready. Call this just before the connection is closed. */
void anima_request_send_last(anima_connection *connection);

void anima_request_stop_source(anima_http_request *request);

/* handshake.c, websocket.c and websocket_output.c ---------------------------------------------- */

anima_status anima_handshake_check(const anima_connection *connection, anima_error *err);

int anima_websocket_on_open(anima_connection *connection);
int anima_websocket_on_fragment(anima_connection *connection, const char *bytes, size_t size);
void anima_websocket_on_pong(anima_connection *connection);
void anima_websocket_on_timeout(anima_connection *connection);
void anima_websocket_on_eviction(anima_connection *connection, const anima_error *why);
void anima_websocket_free(anima_websocket *websocket);

int anima_websocket_on_writable(anima_connection *connection);
void anima_websocket_send_ping(anima_connection *connection);
void anima_websocket_discard_output(anima_websocket *websocket);

/* Sends nothing, and returns false, if the socket is congested. */
bool anima_websocket_send_close(anima_connection *connection, int code, const char *reason);

#endif
