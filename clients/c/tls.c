#include "clients/c/tls.h"

#include "clients/c/failure.h"

#include <nng/supplemental/tls/tls.h>
#include <string.h>

#ifndef ANIMA_SYSTEM_CA_FILE
#define ANIMA_SYSTEM_CA_FILE "/etc/ssl/certs/ca-certificates.crt"
#endif

bool anima_url_has_tls(const char *url)
{
    return strncmp(url, "tls+", strlen("tls+")) == 0;
}

/* The dialer takes the name to expect from its URL. */
bool anima_tls_verify(nng_stream_dialer *dialer, const char *ca_file, anima_client_error *err)
{
    const char *path = ca_file ? ca_file : ANIMA_SYSTEM_CA_FILE;
    int failed =
        nng_stream_dialer_set_int(dialer, NNG_OPT_TLS_AUTH_MODE, NNG_TLS_AUTH_MODE_REQUIRED);
    failed = failed ? failed : nng_stream_dialer_set_string(dialer, NNG_OPT_TLS_CA_FILE, path);
    return !failed || anima_failure(err, "bad_value", "cannot read certificates from %s (%s)", path,
                                    nng_strerror(failed));
}
