/* Hands the service what comes in by POST and by WebSocket. */
#ifndef ANIMA_DAEMON_HTTP_RPC_H
#define ANIMA_DAEMON_HTTP_RPC_H

#include "daemon/http/connection.h"

void anima_serve_rpc(anima_connection *connection);
extern const anima_websocket_handler anima_rpc_websocket;

/* Lets go of what the connection held in the service. */
void anima_rpc_on_end(anima_connection *connection);

#endif
