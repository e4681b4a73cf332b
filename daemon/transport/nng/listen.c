/* Starts an NNG listener on tcp:// or tls+tcp://. */
#include "daemon/transport/nng/listen.h"

#include "daemon/platform/nng_meter.h"
#include "daemon/platform/nng_workarounds.h"
#include "daemon/platform/secret_file.h"
#include "daemon/transport/security/certificate.h"

#include <nng/supplemental/tls/tls.h>
#include <stdio.h>

/* Free *tls, unless it is NULL, whatever the outcome. */
static anima_status read_certificate(const anima_config *config, nng_tls_config **tls,
                                     anima_error *err)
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

/* A meter that nobody has claimed counts as a handshake that is still under way. */
static void end_handshake(nng_pipe pipe, nng_pipe_ev event, void *context)
{
    (void)event, (void)context;
    anima_meter_release(anima_meter_claim(pipe, NULL, NULL));
}

/* Returns NNG's error number. */
static int start(nng_socket socket, const char *url, nng_tls_config *tls, nng_pipe_cb on_pipe,
                 void *context, int *port)
{
    nng_listener listener;
    int failure = nng_pipe_notify(socket, NNG_PIPE_EV_ADD_PRE, on_pipe, context);
    if (!failure)
        failure = nng_pipe_notify(socket, NNG_PIPE_EV_ADD_POST, end_handshake, NULL);
    if (!failure)
        failure = nng_pipe_notify(socket, NNG_PIPE_EV_REM_POST, on_pipe, context);
    if (!failure)
        failure = nng_listener_create(&listener, socket, url);
    if (!failure && tls)
        failure = nng_listener_set_ptr(listener, NNG_OPT_TLS_CONFIG, tls);
    if (!failure)
        failure = nng_listener_set_bool(listener, NNG_OPT_TCP_NODELAY, true);
    if (!failure)
        failure = anima_meter_start_listener(listener, tls != NULL);
    return failure ? failure : nng_listener_get_int(listener, NNG_OPT_TCP_BOUND_PORT, port);
}

anima_status anima_nng_listen(nng_socket socket, const char *url, const anima_config *config,
                              nng_pipe_cb on_pipe, void *context, char bound[ANIMA_URL_BYTES],
                              anima_error *err)
{
    anima_address address;
    ANIMA_TRY(anima_address_parse_url(url, &address, err));
    anima_nng_enable_workarounds();
    nng_tls_config *tls = NULL;
    anima_status status = address.tls ? read_certificate(config, &tls, err) : ANIMA_OK;
    int port = 0;
    int failure = status == ANIMA_OK ? start(socket, url, tls, on_pipe, context, &port) : 0;
    if (tls)
        nng_tls_config_free(tls); /* the listener holds its own reference */
    ANIMA_TRY(status);
    if (failure == NNG_EADDRINUSE)
        return anima_fail(err, ANIMA_IO,
                          "cannot listen on %s: port %u is in use; is another animad running?", url,
                          address.port);
    if (failure)
        return anima_fail(err, ANIMA_IO, "cannot listen on %s: %s", url, nng_strerror(failure));
    snprintf(bound, ANIMA_URL_BYTES, "%stcp://%s:%d", address.tls ? "tls+" : "", address.host,
             port);
    return ANIMA_OK;
}
