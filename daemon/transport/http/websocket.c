/* Sends and receives whole WebSocket messages, with back-pressure on a client that reads slowly. */
#include "daemon/transport/http/internal.h"

#include <stdlib.h>
#include <string.h>

/* While more than PAUSE_BYTES wait for a client, nothing more is read from it. Replies to what was
 * read earlier may still lengthen the queue, and past MAX_UNSENT_BYTES the client is dropped. */
enum { PAUSE_BYTES = 256 << 10, MAX_UNSENT_BYTES = 64 << 20, MESSAGES_A_TURN = 64 };

typedef struct anima_websocket_message {
    struct anima_websocket_message *next;
    size_t size;
    bool binary;
    unsigned char frame[]; /* LWS_PRE bytes of room for the frame's header, then the message */
} queued_message;

void anima_websocket_free(anima_websocket *websocket)
{
    for (queued_message *message = websocket->first, *next; message; message = next) {
        next = message->next;
        free(message);
    }
    anima_out_free(&websocket->fragments);
    *websocket = (anima_websocket){.handler = websocket->handler, .broken = true};
}

static void give_up(anima_connection *connection)
{
    connection->websocket.broken = true;
    anima_connection_drop(connection);
}

/* Sends while the socket takes whole messages. libwebsockets buffers the rest of a message that
 * fits only in part, and calls back when that has been sent. */
static void flush(anima_connection *connection)
{
    anima_websocket *ws = &connection->websocket;
    for (int i = 0; i < MESSAGES_A_TURN && ws->first && !ws->broken; i++) {
        if (lws_partial_buffered(connection->wsi))
            break;
        queued_message *message = ws->first;
        ws->first = message->next;
        ws->unsent_bytes -= sizeof *message + message->size;
        if (lws_write(connection->wsi, message->frame + LWS_PRE, message->size,
                      message->binary ? LWS_WRITE_BINARY : LWS_WRITE_TEXT) < 0)
            give_up(connection);
        free(message);
    }
    if (ws->first)
        lws_callback_on_writable(connection->wsi);
    bool pause = ws->unsent_bytes > (ws->paused ? 0 : PAUSE_BYTES);
    if (pause != ws->paused)
        lws_rx_flow_control(connection->wsi, LWS_RXFLOW_REASON_USER_BOOL |
                                                 LWS_RXFLOW_REASON_FLAG_PROCESS_NOW |
                                                 (pause ? LWS_RXFLOW_REASON_APPLIES_DISABLE
                                                        : LWS_RXFLOW_REASON_APPLIES_ENABLE));
    ws->paused = pause;
}

void anima_websocket_send(anima_connection *connection, const void *bytes, size_t size, bool binary)
{
    anima_websocket *ws = &connection->websocket;
    if (!connection->wsi || ws->broken)
        return;
    queued_message *message =
        ws->unsent_bytes > MAX_UNSENT_BYTES ? NULL : malloc(sizeof *message + LWS_PRE + size);
    if (!message) {
        give_up(connection);
        return;
    }
    *message = (queued_message){.size = size, .binary = binary};
    memcpy(message->frame + LWS_PRE, bytes, size);
    *(ws->first ? &ws->last->next : &ws->first) = message;
    ws->last = message;
    ws->unsent_bytes += sizeof *message + size;
    flush(connection); /* to wait for the writable callback would cost four more system calls */
}

int anima_websocket_on_writable(anima_connection *connection)
{
    /* A paused client's pongs go unread, but it has just taken bytes, so it is alive. */
    if (connection->websocket.paused)
        lws_validity_confirmed(connection->wsi);
    flush(connection);
    return connection->websocket.broken ? -1 : 0;
}

int anima_websocket_on_open(anima_connection *connection)
{
    const anima_websocket_handler *handler = connection->request.route->websocket;
    connection->websocket.handler = handler;
    if (handler->on_open)
        handler->on_open(connection);
    anima_request_free(&connection->request);
    return 0;
}

static int close_with(anima_connection *connection, enum lws_close_status status, const char *why)
{
    connection->websocket.broken = true;
    lws_close_reason(connection->wsi, status, (unsigned char *)why, strlen(why));
    return -1;
}

int anima_websocket_on_fragment(anima_connection *connection, const char *bytes, size_t size)
{
    anima_websocket *ws = &connection->websocket;
    if (ws->broken)
        return 0;
    size_t known = ws->fragments.size + size + lws_remaining_packet_payload(connection->wsi);
    if (known > (size_t)connection->listener->config->message_bytes)
        return close_with(connection, LWS_CLOSE_STATUS_MESSAGE_TOO_LARGE,
                          "the message is longer than limits.message_bytes");
    bool is_final = lws_is_final_fragment(connection->wsi);
    if (is_final && ws->fragments.size == 0) {
        ws->handler->on_message(connection, size ? bytes : "", size);
        return 0;
    }
    if (size > 0)
        anima_out_raw(&ws->fragments, bytes, size);
    if (ws->fragments.failed)
        return close_with(connection, LWS_CLOSE_STATUS_UNEXPECTED_CONDITION, "out of memory");
    if (is_final) {
        ws->handler->on_message(connection, ws->fragments.bytes, ws->fragments.size);
        anima_out_free(&ws->fragments);
    }
    return 0;
}

/* libwebsockets sends no close frame when it is itself being destroyed. */
void anima_websocket_send_close(anima_connection *connection)
{
    unsigned char frame[] = {0x88, 2, LWS_CLOSE_STATUS_GOINGAWAY >> 8,
                             LWS_CLOSE_STATUS_GOINGAWAY & 0xFF};
    if (!connection->websocket.broken && !lws_partial_buffered(connection->wsi))
        lws_write(connection->wsi, frame, sizeof frame, LWS_WRITE_RAW);
}
