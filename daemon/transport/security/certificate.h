/* Checks the certificate before a listener gets it. NNG would start with a key that does not fit,
 * and libwebsockets with a file that it cannot read, and then fail every handshake. */
#ifndef ANIMA_DAEMON_TRANSPORT_SECURITY_CERTIFICATE_H
#define ANIMA_DAEMON_TRANSPORT_SECURITY_CERTIFICATE_H

#include "daemon/config/config.h"

anima_status anima_check_certificate(const anima_config *config, anima_error *err);

/* The key's file, or the certificate's if no other is set, since one file may hold both. */
const char *anima_tls_key_path(const anima_config *config);

#endif
