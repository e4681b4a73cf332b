/* A port that speaks HTTP/1.1 and WebSocket, through libwebsockets on the I/O threads. A listener
 * serves the table of routes that it is given, so the daemon may open several. Call these functions
 * on the world's thread. The site's callbacks come on the thread of their connection. */
#ifndef ANIMA_DAEMON_TRANSPORT_HTTP_LISTENER_H
#define ANIMA_DAEMON_TRANSPORT_HTTP_LISTENER_H

#include "daemon/config/config.h"
#include "daemon/platform/address.h"
#include "daemon/transport/http/connection.h"

typedef struct anima_listener anima_listener;

/* Bits for a route's `methods`. A route that takes GET takes HEAD too. */
enum { ANIMA_HTTP_GET = 1, ANIMA_HTTP_POST = 2 };

typedef struct {
    /* The request's headers can be read only during this call. May be NULL. */
    void (*on_open)(anima_connection *connection);
    /* A whole message, text or binary. The bytes last only for the call. */
    void (*on_message)(anima_connection *connection, const char *bytes, size_t size);
} anima_websocket_handler;

/* Set either `handle` or `websocket`. */
typedef struct {
    const char *path;
    bool is_prefix;
    unsigned methods;
    /* Called once the whole body has arrived. It must respond exactly once, at once or later. */
    void (*handle)(anima_connection *connection);
    const anima_websocket_handler *websocket;
} anima_http_route;

/* What one listener serves, and where. */
typedef struct {
    const char *address;            /* HOST:PORT */
    bool tls;                       /* uses the config's certificate */
    const anima_texts *origins;     /* in the config: other sites whose pages may call */
    const anima_http_route *routes; /* the first that matches is taken; the last has no path */
    void *context;                  /* handlers find it in each connection's session */
    /* Called when a connection has ended, so nothing more can be sent on it. May be NULL. */
    void (*on_end)(anima_connection *connection);
} anima_site;

/* Close and free *listener whatever the outcome. */
anima_status anima_listener_open(anima_io *io, const anima_site *site, const anima_config *config,
                                 anima_listener **listener, anima_error *err);

/* Takes the settings from a config that has been reloaded. NULL is allowed. */
void anima_listener_reconfigure(anima_listener *listener, const anima_config *config);

/* Sends what can be sent without waiting, and ends every connection. NULL is allowed. */
void anima_listener_close(anima_listener *listener);

/* Call between anima_io_stop and anima_io_free. NULL is allowed. */
void anima_listener_free(anima_listener *listener);

/* Both give the port that the listener really has, even if the site asked for port 0. */
const char *anima_listener_url(const anima_listener *listener);
anima_socket_address anima_listener_address(const anima_listener *listener);

size_t anima_listener_connections(const anima_listener *listener);

#endif
