#include "daemon/transport/nng/listen.h"

#include "daemon/platform/nng_workarounds.h"
#include "daemon/transport/nng/tls.h"

#include <stdio.h>

/* Returns NNG's error number. */
static int start(nng_socket socket, const char *url, nng_tls_config *tls, nng_pipe_cb on_pipe,
                 void *context, int *port)
{
    nng_listener listener;
    int failure = nng_pipe_notify(socket, NNG_PIPE_EV_ADD_PRE, on_pipe, context);
    if (!failure)
        failure = nng_pipe_notify(socket, NNG_PIPE_EV_REM_POST, on_pipe, context);
    if (!failure)
        failure = nng_listener_create(&listener, socket, url);
    if (!failure && tls)
        failure = nng_listener_set_ptr(listener, NNG_OPT_TLS_CONFIG, tls);
    if (!failure)
        failure = nng_listener_set_bool(listener, NNG_OPT_TCP_NODELAY, true);
    if (!failure)
        failure = nng_listener_start(listener, 0);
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
    anima_status status = address.tls ? anima_nng_tls(config, &tls, err) : ANIMA_OK;
    int port = 0;
    int failure = status == ANIMA_OK ? start(socket, url, tls, on_pipe, context, &port) : 0;
    if (tls)
        nng_tls_config_free(tls); /* the listener holds it too */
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
