/* The server's side of tls+tcp://. */
#ifndef ANIMA_DAEMON_TRANSPORT_NNG_TLS_H
#define ANIMA_DAEMON_TRANSPORT_NNG_TLS_H

#include "daemon/config/config.h"

#include <nng/nng.h>
#include <nng/supplemental/tls/tls.h>

/* Reads the config's certificate and key. Free *tls, unless it is NULL, whatever the outcome. */
anima_status anima_nng_tls(const anima_config *config, nng_tls_config **tls, anima_error *err);

#endif
