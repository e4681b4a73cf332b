/* A port that speaks HTTP/1.1 and WebSocket, through libwebsockets on the daemon's loop. What it
 * serves is the table of routes that it is given, so the daemon may open several. */
#ifndef ANIMA_DAEMON_TRANSPORT_HTTP_LISTENER_H
#define ANIMA_DAEMON_TRANSPORT_HTTP_LISTENER_H

#include "daemon/transport/http/connection.h"
#include "daemon/transport/http/origin_policy.h"

#include <uv.h>

struct anima_http_route {
    const char *path;
    bool is_prefix;
    unsigned methods; /* ANIMA_HTTP_GET and so on */
    /* Called once the whole body is here; see request.h. NULL for a WebSocket. */
    void (*handle)(anima_connection *connection);
    const anima_websocket_handler *websocket;
};

typedef struct {
    const char *address;            /* HOST:PORT */
    bool tls;                       /* with the config's certificate */
    const anima_http_route *routes; /* the first that matches is taken; the last has no path */
    void *context;                  /* for the routes */
    /* A connection has ended, so nothing more can be sent on it. May be NULL. */
    void (*on_end)(anima_connection *connection);
} anima_site;

/* Starts zeroed, and may be closed and freed without having been opened. */
struct anima_listener {
    anima_site site;
    const anima_config *config;
    anima_origin_policy guard;
    bool needs_token;
    char url[ANIMA_URL_BYTES];
    anima_connection *connections;
    size_t connection_count;

    uv_tcp_t socket;
    uv_prepare_t before_wait;
    struct lws_context *lws;
    struct lws_vhost *vhost;
    uv_timer_t *lws_timer;
    lws_retry_bo_t pings;
    bool warned_of_limit;
};

/* Close it whatever the outcome. The config must outlive it. */
anima_status anima_listener_open(anima_listener *listener, uv_loop_t *loop, const anima_site *site,
                                 const anima_config *config, anima_error *err);

/* Sends what can be sent without waiting, and ends every connection. */
void anima_listener_close(anima_listener *listener);

/* Call it once the loop has run out after anima_listener_close. */
void anima_listener_free(anima_listener *listener);

#endif
