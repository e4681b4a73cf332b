/* The result of `server.status` in Prometheus's text format. */
#ifndef ANIMA_DAEMON_TRANSPORT_SITE_METRICS_H
#define ANIMA_DAEMON_TRANSPORT_SITE_METRICS_H

#include "daemon/transport/http/connection.h"

void anima_serve_metrics(anima_connection *connection);

#endif
