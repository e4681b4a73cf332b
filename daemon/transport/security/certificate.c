/* Tries the certificate and its key in OpenSSL. */
#include "daemon/transport/security/certificate.h"

#include "daemon/platform/secret_file.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

const char *anima_tls_key_path(const anima_config *config)
{
    return config->tls_key ? config->tls_key : config->tls_certificate;
}

static anima_status check_readable(const char *path, anima_error *err)
{
    anima_out text = {0};
    anima_status status = anima_read_secret(path, &text, err);
    anima_out_free(&text);
    return status;
}

anima_status anima_check_certificate(const anima_config *config, anima_error *err)
{
    const char *certificate = config->tls_certificate, *key = anima_tls_key_path(config);
    if (!certificate)
        return anima_fail(err, ANIMA_BAD_VALUE, "TLS needs --tls-certificate and --tls-key");
    ANIMA_TRY(check_readable(certificate, err));
    ANIMA_TRY(check_readable(key, err));
    SSL_CTX *trial = SSL_CTX_new(TLS_server_method());
    if (!trial)
        return anima_no_memory(err);
    SSL_CTX_set_default_passwd_cb_userdata(trial, ""); /* or OpenSSL would prompt for one */
    bool fits = SSL_CTX_use_certificate_chain_file(trial, certificate) == 1 &&
                SSL_CTX_use_PrivateKey_file(trial, key, SSL_FILETYPE_PEM) == 1 &&
                SSL_CTX_check_private_key(trial) == 1;
    SSL_CTX_free(trial);
    ERR_clear_error();
    if (fits)
        return ANIMA_OK;
    return anima_fail(err, ANIMA_BAD_FILE,
                      "cannot use the certificate %s with the key %s; they must be a pair, in PEM, "
                      "with no passphrase",
                      certificate, key);
}
