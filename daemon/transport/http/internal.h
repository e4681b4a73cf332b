/* The state of a listener and its connections, which only this folder's files share.
 * docs/workarounds.md lists the faults of libwebsockets that they work around. */
#ifndef ANIMA_DAEMON_TRANSPORT_HTTP_INTERNAL_H
#define ANIMA_DAEMON_TRANSPORT_HTTP_INTERNAL_H

#include "daemon/service/auth/tokens.h"
#include "daemon/transport/http/chunked.h"
#include "daemon/transport/http/listener.h"
#include "daemon/transport/http/origin_policy.h"

#include <libwebsockets.h>
#include <sys/queue.h>

struct anima_listener {
    anima_site site;
    const anima_config *config;
    anima_origin_policy origin_policy;
    bool needs_token, warned_of_limit;
    char url[ANIMA_URL_BYTES];
    anima_socket_address bound;
    LIST_HEAD(, anima_connection) connections;
    size_t connection_count;

    uv_tcp_t socket;
    uv_prepare_t before_wait;
    struct lws_context *lws;
    struct lws_vhost *vhost;
    uv_timer_t *lws_timer; /* owned by libwebsockets */
    lws_retry_bo_t pings;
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
    bool is_last; /* the connection closes after the response */

    anima_out body;
    bool awaits_body, is_chunked;
    bool is_sized;      /* it has a Content-Length above 0 */
    uint64_t body_left; /* bytes of that length that have yet to arrive */
    anima_chunked chunks;
    uint64_t body_deadline; /* in the loop's milliseconds */

    anima_out output;
    size_t sent; /* bytes of `output` */
    anima_body_source source;
    uint64_t source_left; /* bytes that the source has yet to supply */
    bool awaits_source;
} anima_http_request;

typedef struct {
    const anima_websocket_handler *handler;       /* NULL unless the WebSocket is open */
    anima_out fragments;                          /* of the message that is arriving */
    struct anima_websocket_message *first, *last; /* the queue of unsent messages */
    size_t unsent_bytes;
    bool paused; /* nothing is read until the client has taken the queue */
    bool broken; /* the connection is about to close */
} anima_websocket;

struct anima_connection {
    anima_listener *listener;
    struct lws *wsi; /* NULL once the connection has ended */
    anima_http_request request;
    anima_websocket websocket;
    anima_http_session session;
    char token[ANIMA_TOKEN_BYTES + 1]; /* holds the text of session.token */
    LIST_ENTRY(anima_connection) in_listener;
    size_t references;
};

/* connection.c --------------------------------------------------------------------------------- */

/* Takes ownership of the socket, whatever the outcome. */
void anima_connection_adopt(anima_listener *listener, lws_sockfd_type socket);

/* Sends a finished response or a close frame, and takes the connection off the listener's list. */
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
void anima_request_free(anima_http_request *request);

/* response.c ----------------------------------------------------------------------------------- */

int anima_request_on_writable(anima_connection *connection);

/* Sends the response if it is ready. Call this just before the connection is closed. */
void anima_request_send_last(anima_connection *connection);

void anima_request_stop_source(anima_http_request *request);

/* handshake.c and websocket.c ------------------------------------------------------------------ */

anima_status anima_handshake_check(const anima_connection *connection, anima_error *err);

int anima_websocket_on_open(anima_connection *connection);
int anima_websocket_on_fragment(anima_connection *connection, const char *bytes, size_t size);
int anima_websocket_on_writable(anima_connection *connection);
void anima_websocket_send_close(anima_connection *connection);
void anima_websocket_free(anima_websocket *websocket);

#endif
