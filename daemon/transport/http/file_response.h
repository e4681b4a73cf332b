/* Responds with a file on disk. libuv's pool opens it, and reads it as the client takes it. */
#ifndef ANIMA_DAEMON_TRANSPORT_HTTP_FILE_RESPONSE_H
#define ANIMA_DAEMON_TRANSPORT_HTTP_FILE_RESPONSE_H

#include "core/import/files.h"
#include "daemon/transport/http/connection.h"

/* The file must lie in one of the roots. `type` and `headers` must be constants. */
void anima_respond_with_file(anima_connection *connection, const anima_files *files,
                             const char *path, const char *type, const char *headers);

#endif
