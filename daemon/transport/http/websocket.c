/* Receives whole WebSocket messages, and pings the client. */
#include "daemon/transport/http/internal.h"

#include <string.h>

enum { TRY_AGAIN_LATER = 1013 }; /* a close code */

void anima_websocket_free(anima_websocket *websocket)
{
    anima_websocket_discard_output(websocket);
    anima_out_free(&websocket->fragments);
}

anima_out *anima_websocket_buffer(anima_connection *connection)
{
    return &connection->websocket.fragments;
}

int anima_websocket_on_open(anima_connection *connection)
{
    const anima_websocket_handler *handler = connection->request.route->websocket;
    connection->websocket.handler = handler;
    if (handler->on_open)
        handler->on_open(connection);
    anima_request_free(&connection->request);
    anima_shard_start_timeout(connection);
    return 0;
}

void anima_websocket_on_pong(anima_connection *connection)
{
    connection->websocket.awaits_pong = false;
    if (!connection->websocket.broken)
        anima_shard_start_timeout(connection);
}

void anima_websocket_on_timeout(anima_connection *connection)
{
    anima_websocket *ws = &connection->websocket;
    bool is_excused = connection->paused & (ANIMA_PAUSE_FOR_ROOM | ANIMA_PAUSE_FOR_HANDLER);
    if (ws->broken || (ws->awaits_pong && !is_excused)) {
        anima_connection_drop(connection);
        return;
    }
    ws->awaits_pong = true;
    anima_websocket_send_ping(connection);
    anima_shard_start_timeout(connection);
}

/* In the middle of another frame, there is no place for a close frame. */
static int close_with(anima_connection *connection, enum lws_close_status status, const char *why)
{
    anima_websocket *ws = &connection->websocket;
    if (ws->sent == 0)
        lws_close_reason(connection->wsi, status, (unsigned char *)why, strlen(why));
    anima_websocket_free(ws);
    anima_incoming_end(connection);
    return -1;
}

/* What the client still sends is discarded until it closes, or until the next timeout. To close on
 * it at once would reset the connection, and lose the reason. */
void anima_websocket_on_eviction(anima_connection *connection, const anima_error *why)
{
    if (!anima_websocket_send_close(connection, TRY_AGAIN_LATER, why->message))
        anima_connection_drop(connection);
    anima_websocket_free(&connection->websocket);
}

static void deliver(anima_connection *connection, const char *bytes, size_t size)
{
    connection->websocket.awaits_pong = false; /* a message proves as much */
    connection->websocket.handler->on_message(connection, size ? bytes : "", size);
    anima_out_free(&connection->websocket.fragments);
    anima_incoming_end(connection);
}

int anima_websocket_on_fragment(anima_connection *connection, const char *bytes, size_t size)
{
    anima_websocket *ws = &connection->websocket;
    if (ws->broken)
        return 0;
    size_t known = ws->fragments.size + size + lws_remaining_packet_payload(connection->wsi);
    if (known > anima_listener_of(connection)->message_bytes)
        return close_with(connection, LWS_CLOSE_STATUS_MESSAGE_TOO_LARGE,
                          "the message is longer than limits.message_bytes");
    bool is_final = lws_is_final_fragment(connection->wsi);
    if (is_final && ws->fragments.size == 0) {
        deliver(connection, bytes, size);
        return 0;
    }
    if (size > 0)
        anima_out_raw(&ws->fragments, bytes, size);
    if (ws->fragments.failed)
        return close_with(connection, LWS_CLOSE_STATUS_UNEXPECTED_CONDITION, "out of memory");
    if (is_final)
        deliver(connection, ws->fragments.bytes, ws->fragments.size);
    else /* libwebsockets does not tell in advance whether a frame is its message's last */
        anima_incoming_expect(connection, size, known, false);
    return 0;
}
