/* A connection's lifetime, and the dispatch of libwebsockets' events to it. */
#include "daemon/transport/http/internal.h"

#include "daemon/platform/log.h"

#include <stdlib.h>

anima_http_session *anima_connection_session(anima_connection *connection)
{
    return &connection->session;
}

anima_io_thread *anima_connection_thread(const anima_connection *connection)
{
    return connection->shard->thread;
}

anima_account *anima_connection_owner(const anima_connection *connection)
{
    anima_account *owner = anima_session_account(connection->session.messages);
    return owner ? owner : anima_session_account(connection->session.requests);
}

void anima_connection_retain(anima_connection *connection)
{
    connection->references++;
}

void anima_connection_release(anima_connection *connection)
{
    if (--connection->references > 0)
        return;
    anima_claim_release(&connection->incoming);
    anima_request_free(&connection->request);
    free(connection);
}

bool anima_connection_is_open(const anima_connection *connection)
{
    return connection->wsi;
}

void anima_connection_drop(anima_connection *connection)
{
    if (!connection->wsi)
        return;
    lws_set_timeout(connection->wsi, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_ASYNC);
    lws_cancel_service_pt(connection->wsi); /* wakes libwebsockets to see the new timeout */
}

/* A client that does not read cannot be told why, so the log says it. */
static void on_unread(anima_claim *claim, const anima_error *why)
{
    anima_connection *connection = ANIMA_CONTAINER(claim, anima_connection, outgoing);
    anima_log(ANIMA_LOG_DEBUG, "%s drops a client: %s", anima_listener_of(connection)->url,
              why->message);
    anima_connection_close(connection);
}

const anima_claim_ops anima_outgoing_ops = {.evicted = on_unread};

/* A message that a handler still has stays charged until the last reference goes. */
void anima_connection_end(anima_connection *connection)
{
    const anima_site *site = &anima_listener_of(connection)->site;
    if (connection->wsi)
        lws_set_opaque_user_data(connection->wsi, NULL);
    connection->wsi = NULL;
    anima_newcomer_close(connection);
    anima_shard_enqueue(connection, NULL);
    anima_incoming_end(connection);
    anima_claim_release(&connection->outgoing);
    anima_websocket_free(&connection->websocket);
    anima_request_stop_source(&connection->request);
    if (site->on_end)
        site->on_end(connection);
    LIST_REMOVE(connection, in_shard);
    connection->shard->connection_count--;
    anima_connection_release(connection);
}

/* libwebsockets may linger over closing, but then no longer finds the connection. */
void anima_connection_close(anima_connection *connection)
{
    struct lws *wsi = connection->wsi;
    anima_connection_end(connection);
    if (wsi)
        lws_set_timeout(wsi, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_SYNC);
}

void anima_connection_shut_down(anima_connection *connection)
{
    if (connection->websocket.handler)
        anima_websocket_send_close(connection, LWS_CLOSE_STATUS_GOINGAWAY, "");
    else
        anima_request_send_last(connection);
    anima_connection_end(connection);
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
    case LWS_CALLBACK_RECEIVE_PONG:
        anima_websocket_on_pong(connection);
        return 0;
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return anima_websocket_on_writable(connection);
    case LWS_CALLBACK_TIMER:
        anima_incoming_pause(connection, ANIMA_PAUSE_FOR_RESPONSE, false);
        return 0;
    case LWS_CALLBACK_RAW_ADOPT: /* follows CONNECT, which would stay open with no timeout */
        return -1;
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_CLOSED_HTTP:
    case LWS_CALLBACK_WSI_DESTROY: /* the only notice if no request was ever finished */
        anima_connection_end(connection);
        return 0;
    default:
        return 0;
    }
}
