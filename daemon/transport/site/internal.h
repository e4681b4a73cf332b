/* The site's handlers, and the helpers that they share. */
#ifndef ANIMA_DAEMON_TRANSPORT_SITE_INTERNAL_H
#define ANIMA_DAEMON_TRANSPORT_SITE_INTERNAL_H

#include "daemon/transport/site/site.h"

static inline anima_http *anima_http_of(anima_connection *connection)
{
    return anima_connection_session(connection)->context;
}

void anima_serve_rpc(anima_connection *connection);
void anima_serve_rpc_message(anima_connection *connection, const char *bytes, size_t size);
void anima_serve_metrics(anima_connection *connection);
void anima_serve_model_file(anima_connection *connection);
void anima_serve_renderer(anima_connection *connection);
void anima_serve_page(anima_connection *connection);   /* from clients/web */
void anima_serve_view(anima_connection *connection);   /* view.html, whatever the path */
void anima_serve_client(anima_connection *connection); /* from clients/js/src */

/* Calls the service with the token of the current HTTP request. `answer` gets the service's reply,
 * and must respond and then release the connection. */
typedef void anima_rpc_answer(void *connection, const char *bytes, size_t size);
void anima_http_call(anima_connection *connection, const char *request, anima_rpc_answer *answer);

/* Tells the service that the connection has ended, which closes the connection's streams. */
void anima_rpc_on_end(anima_connection *connection);

/* A request that needs the world's thread, to check its token and to look something up. A handler
 * puts one at the start of its own state, and sets the first three members. */
typedef struct anima_http_query {
    /* The token must allow the files of this avatar's model. The avatar need not exist. With NULL,
     * the token must allow metrics about all avatars. */
    const char *avatar;
    /* Runs on the world's thread. It must not touch the connection. */
    void (*look_up)(struct anima_http_query *query, const anima_engine *engine);
    /* Runs afterwards on the connection's thread, and must respond. */
    void (*respond)(struct anima_http_query *query, anima_connection *connection);

    anima_task task;
    anima_connection *connection;
    anima_error refusal;
} anima_http_query;

/* Takes a query from malloc, and frees it in the end. If the token does not allow it, neither
 * callback runs, and the response is 401 or 403. */
void anima_http_ask(anima_connection *connection, anima_http_query *query);

/* Looks for the renderers on disk at start, so that no request blocks the loop with that search. A
 * configured path that does not exist is only a warning, since the pages can still draw their
 * built-in puppet. */
void anima_renderers_find(anima_http *http, const anima_config *config);

/* Returns the media type for the path's extension. Only the daemon's own files (`is_our_own`) get a
 * type that a browser executes, such as HTML or JavaScript. */
const char *anima_media_type(const char *path, bool is_our_own);

#endif
