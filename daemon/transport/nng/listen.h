/* Makes an NNG socket listen. */
#ifndef ANIMA_DAEMON_TRANSPORT_NNG_LISTEN_H
#define ANIMA_DAEMON_TRANSPORT_NNG_LISTEN_H

#include "daemon/config/config.h"
#include "daemon/platform/address.h"

#include <nng/nng.h>

/* `on_pipe` is called on NNG's threads for each connection, before its first message
 * (NNG_PIPE_EV_ADD_PRE) and once it has closed (NNG_PIPE_EV_REM_POST). To read more than
 * ANIMA_METER_FIRST_BYTES from a connection, the first call must claim its meter. The config gives
 * the certificate. `bound` gets the URL with the port that was really bound. */
anima_status anima_nng_listen(nng_socket socket, const char *url, const anima_config *config,
                              nng_pipe_cb on_pipe, void *context, char bound[ANIMA_URL_BYTES],
                              anima_error *err);

#endif
