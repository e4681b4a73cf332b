/* Checks a request for a WebSocket, since libwebsockets hangs up on a bad one without a word. */
#ifndef ANIMA_DAEMON_TRANSPORT_HTTP_HANDSHAKE_H
#define ANIMA_DAEMON_TRANSPORT_HTTP_HANDSHAKE_H

#include "core/base/error.h"
#include "daemon/transport/http/request.h"

anima_status anima_handshake_check(const anima_connection *connection, anima_error *err);

#endif
