/* Tokens over HTTP, and who may have what is served outside the method table. */
#ifndef ANIMA_DAEMON_TRANSPORT_SITE_AUTHORIZATION_H
#define ANIMA_DAEMON_TRANSPORT_SITE_AUTHORIZATION_H

#include "daemon/transport/http/connection.h"

/* Notes on the connection the token of the present request: from `Authorization: Bearer`, or else
 * from `?token=`. A WebSocket keeps that of its opening. */
void anima_read_request_token(anima_connection *connection);

/* The token that was noted, or NULL. */
const char *anima_connection_token(const anima_connection *connection);

/* Each of these responds with 401 or 403 if it refuses. */

/* Whether the request may have the files of this avatar's model, should there be such an avatar. */
bool anima_authorize_files(anima_connection *connection, const char *avatar);

/* Whether it may have figures about the whole daemon. */
bool anima_authorize_metrics(anima_connection *connection);

#endif
