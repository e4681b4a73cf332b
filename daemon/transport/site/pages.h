/* The pages and the JavaScript client, which are built into the program. */
#ifndef ANIMA_DAEMON_TRANSPORT_SITE_PAGES_H
#define ANIMA_DAEMON_TRANSPORT_SITE_PAGES_H

#include "daemon/transport/http/connection.h"

void anima_serve_page(anima_connection *connection);   /* from clients/web */
void anima_serve_view(anima_connection *connection);   /* its view.html, whatever the path */
void anima_serve_client(anima_connection *connection); /* from clients/js/src */

#endif
