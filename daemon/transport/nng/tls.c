#include "daemon/transport/nng/tls.h"

#include "daemon/platform/secret_file.h"
#include "daemon/transport/security/certificate.h"

anima_status anima_nng_tls(const anima_config *config, nng_tls_config **tls, anima_error *err)
{
    *tls = NULL;
    int failure = nng_tls_config_alloc(tls, NNG_TLS_MODE_SERVER);
    if (failure)
        return anima_fail(err, ANIMA_IO, "NNG cannot do TLS: %s", nng_strerror(failure));
    const char *key_path = anima_tls_key_path(config);
    anima_out certificate = {0}, key = {0};
    anima_status status = anima_read_secret(config->tls_certificate, &certificate, err);
    if (status == ANIMA_OK)
        status = anima_read_secret(key_path, &key, err);
    if (status == ANIMA_OK && nng_tls_config_own_cert(*tls, certificate.bytes, key.bytes, NULL))
        status = anima_fail(err, ANIMA_BAD_FILE, "NNG cannot use %s; it takes RSA and ECDSA keys",
                            key_path);
    anima_out_free(&certificate);
    anima_out_free(&key);
    return status;
}
