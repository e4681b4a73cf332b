/* One client of a listener: a run of HTTP requests, of which the last may open a WebSocket. */
#ifndef ANIMA_DAEMON_TRANSPORT_HTTP_CONNECTION_H
#define ANIMA_DAEMON_TRANSPORT_HTTP_CONNECTION_H

#include "daemon/service/auth/tokens.h"
#include "daemon/transport/http/request.h"
#include "daemon/transport/http/websocket.h"

typedef struct anima_listener anima_listener;

struct anima_connection {
    anima_listener *listener;
    struct lws *wsi; /* NULL once it has ended */
    anima_http_request request;
    anima_websocket websocket;
    uint64_t number; /* the site's own; 0 at first */
    anima_rate_limiter allowance;
    bool has_token;
    char token[ANIMA_TOKEN_BYTES + 1];

    anima_connection *previous, *next;
    size_t holds;
};

/* Whoever will use a connection after the present callback holds it until then. It may end
 * meanwhile; sending on it then does nothing. */
void anima_connection_retain(anima_connection *connection);
void anima_connection_release(anima_connection *connection);

/* Ends it soon, with no further word to the client. */
void anima_connection_drop(anima_connection *connection);

/* For the listener ----------------------------------------------------------------------------- */

/* Takes the socket, whatever the outcome. */
void anima_connection_adopt(anima_listener *listener, lws_sockfd_type socket);

/* Sends its last words, ends it, and takes it off the listener's list. */
void anima_connection_shut_down(anima_connection *connection);

int anima_connection_event(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in,
                           size_t size);

#endif
