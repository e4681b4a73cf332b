/* A connection's lifetime, and the dispatch of libwebsockets' events to it. */
#include "daemon/transport/http/internal.h"

#include <stdlib.h>

anima_http_session *anima_connection_session(anima_connection *connection)
{
    return &connection->session;
}

void anima_connection_retain(anima_connection *connection)
{
    connection->references++;
}

void anima_connection_release(anima_connection *connection)
{
    if (--connection->references > 0)
        return;
    anima_request_free(&connection->request);
    anima_websocket_free(&connection->websocket);
    free(connection);
}

void anima_connection_drop(anima_connection *connection)
{
    if (!connection->wsi)
        return;
    lws_set_timeout(connection->wsi, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_ASYNC);
    lws_cancel_service_pt(connection->wsi); /* wakes libwebsockets to see the new timeout */
}

void anima_connection_adopt(anima_listener *listener, lws_sockfd_type socket)
{
    struct lws *wsi = socket < 0 ? NULL : lws_adopt_socket_vhost(listener->vhost, socket);
    if (!wsi)
        return;
    anima_connection *connection = malloc(sizeof *connection);
    if (!connection) {
        lws_set_timeout(wsi, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_SYNC);
        return;
    }
    *connection = (anima_connection){
        .listener = listener,
        .wsi = wsi,
        .references = 1,
        .session = {.context = listener->site.context, .needs_token = listener->needs_token}};
    LIST_INSERT_HEAD(&listener->connections, connection, in_listener);
    listener->connection_count++;
    lws_set_opaque_user_data(wsi, connection);
}

static void end_connection(anima_connection *connection)
{
    anima_listener *listener = connection->listener;
    lws_set_opaque_user_data(connection->wsi, NULL);
    connection->wsi = NULL;
    anima_request_stop_source(&connection->request);
    if (listener->site.on_end)
        listener->site.on_end(connection);
    LIST_REMOVE(connection, in_listener);
    listener->connection_count--;
    anima_connection_release(connection);
}

void anima_connection_shut_down(anima_connection *connection)
{
    if (connection->websocket.handler)
        anima_websocket_send_close(connection);
    else
        anima_request_send_last(connection);
    end_connection(connection);
}

int anima_connection_event(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in,
                           size_t size)
{
    (void)user;
    anima_connection *connection = wsi ? lws_get_opaque_user_data(wsi) : NULL;
    if (!connection)
        return 0;
    switch (reason) {
    case LWS_CALLBACK_HTTP:
        return anima_request_on_head(connection);
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return anima_request_on_upgrade(connection, in);
    case LWS_CALLBACK_HTTP_BODY:
        return anima_request_on_body(connection, in, size);
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
        return anima_request_on_body_end(connection);
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return anima_request_on_writable(connection);
    case LWS_CALLBACK_ESTABLISHED:
        return anima_websocket_on_open(connection);
    case LWS_CALLBACK_RECEIVE:
        return anima_websocket_on_fragment(connection, in, size);
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return anima_websocket_on_writable(connection);
    case LWS_CALLBACK_RAW_ADOPT: /* follows CONNECT, which would stay open with no timeout */
        return -1;
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_CLOSED_HTTP:
    case LWS_CALLBACK_WSI_DESTROY: /* the only notice if no request was ever finished */
        end_connection(connection);
        return 0;
    default:
        return 0;
    }
}
