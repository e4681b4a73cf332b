/* /files/<avatar>/…: the files that an avatar's model names, and no others. */
#ifndef ANIMA_DAEMON_TRANSPORT_SITE_MODEL_FILES_H
#define ANIMA_DAEMON_TRANSPORT_SITE_MODEL_FILES_H

#include "daemon/transport/http/connection.h"

void anima_serve_model_file(anima_connection *connection);

#endif
