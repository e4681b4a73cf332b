/* The daemon's HTTP site: JSON-RPC, the pages, and models' files. routes.c lists what is where. */
#ifndef ANIMA_DAEMON_TRANSPORT_SITE_SITE_H
#define ANIMA_DAEMON_TRANSPORT_SITE_SITE_H

#include "daemon/clock/ticker.h"
#include "daemon/engine/engine.h"
#include "daemon/transport/http/listener.h"
#include "daemon/transport/site/renderers.h"

/* Starts zeroed. Close and free its listener whatever the outcome, after the engine has stopped,
 * so that the last answers get out. */
typedef struct {
    anima_listener listener;
    anima_engine *engine;
    anima_ticker *ticker;
    anima_renderers renderers;
} anima_http;

anima_status anima_http_open(anima_http *http, uv_loop_t *loop, anima_engine *engine,
                             anima_ticker *ticker, const anima_config *config, anima_error *err);

static inline anima_http *anima_http_of(const anima_connection *connection)
{
    return connection->listener->site.context;
}

#endif
