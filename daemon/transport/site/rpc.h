/* Hands the service what comes in by POST and by WebSocket. */
#ifndef ANIMA_DAEMON_TRANSPORT_SITE_RPC_H
#define ANIMA_DAEMON_TRANSPORT_SITE_RPC_H

#include "daemon/transport/http/connection.h"

void anima_serve_rpc(anima_connection *connection);
extern const anima_websocket_handler anima_rpc_websocket;

/* Makes a call on behalf of an HTTP request. `answer` must respond, and release the connection. */
typedef void anima_rpc_answer(void *connection, const char *bytes, size_t size);
void anima_http_call(anima_connection *connection, const char *request, anima_rpc_answer *answer);

/* Lets go of what the connection held in the service. */
void anima_rpc_on_end(anima_connection *connection);

#endif
