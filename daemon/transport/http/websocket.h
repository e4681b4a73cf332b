/* Whole messages over a WebSocket, with back-pressure. It knows nothing of what they say. */
#ifndef ANIMA_DAEMON_TRANSPORT_HTTP_WEBSOCKET_H
#define ANIMA_DAEMON_TRANSPORT_HTTP_WEBSOCKET_H

#include "protocol/json_out.h"

typedef struct anima_connection anima_connection;

/* With the first of these waiting for a client, nothing more is read from it. Answers to what was
 * read before may still take it to the second, where it is dropped. */
enum { ANIMA_WEBSOCKET_PAUSE_BYTES = 256 << 10, ANIMA_WEBSOCKET_MAX_UNSENT_BYTES = 64 << 20 };

typedef struct {
    /* The request's headers can be read only here. May be NULL. */
    void (*on_open)(anima_connection *connection);
    /* Text or binary. The bytes last only for the call. */
    void (*on_message)(anima_connection *connection, const char *bytes, size_t size);
} anima_websocket_handler;

typedef struct {
    const anima_websocket_handler *handler; /* NULL unless it is open */
    anima_out pieces;                       /* of the message that is arriving */
    struct anima_websocket_message *first, *last;
    size_t unsent_bytes;
    bool paused, broken;
} anima_websocket;

/* Copies the bytes. Messages leave in order. */
void anima_websocket_send(anima_connection *connection, const void *bytes, size_t size,
                          bool binary);

/* For the connection. Those that return int give libwebsockets -1 to close it. ----------------- */

int anima_websocket_on_open(anima_connection *connection);
int anima_websocket_on_fragment(anima_connection *connection, const char *bytes, size_t size);
int anima_websocket_on_writable(anima_connection *connection);
void anima_websocket_send_close(anima_connection *connection);
void anima_websocket_free(anima_websocket *websocket);

#endif
