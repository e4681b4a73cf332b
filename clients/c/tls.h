/* The client's side of tls+tcp://, which always verifies the daemon. */
#ifndef ANIMA_CLIENT_TLS_H
#define ANIMA_CLIENT_TLS_H

#include "clients/c/anima_client.h"

#include <nng/nng.h>

bool anima_url_has_tls(const char *url);

/* Trusts the authorities in this file, or with NULL the system's. Call it before dialling. */
bool anima_tls_verify(nng_stream_dialer *dialer, const char *ca_file, anima_client_error *err);

#endif
