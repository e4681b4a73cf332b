#include "daemon/nng/listen.h"

#include "daemon/nng/hang_ups.h"

#include <stdio.h>

/* Returns NNG's error number. */
static int start(nng_socket socket, const char *url, size_t max_receive, nng_pipe_cb on_pipe,
                 void *context, int *port)
{
    nng_listener listener;
    int failure = nng_pipe_notify(socket, NNG_PIPE_EV_ADD_PRE, on_pipe, context);
    if (!failure)
        failure = nng_pipe_notify(socket, NNG_PIPE_EV_REM_POST, on_pipe, context);
    if (!failure)
        failure = nng_listener_create(&listener, socket, url);
    if (!failure)
        failure = nng_listener_set_size(listener, NNG_OPT_RECVMAXSZ, max_receive);
    if (!failure)
        failure = nng_listener_set_bool(listener, NNG_OPT_TCP_NODELAY, true);
    if (!failure)
        failure = nng_listener_start(listener, 0);
    return failure ? failure : nng_listener_get_int(listener, NNG_OPT_TCP_BOUND_PORT, port);
}

anima_status anima_nng_listen(nng_socket socket, const char *url, size_t max_receive,
                              nng_pipe_cb on_pipe, void *context, char bound[ANIMA_URL_BYTES],
                              anima_error *err)
{
    anima_address address;
    ANIMA_TRY(anima_address_parse_url(url, &address, err));
    anima_nng_survive_hang_ups();
    int port;
    int failure = start(socket, url, max_receive, on_pipe, context, &port);
    if (failure == NNG_EADDRINUSE)
        return anima_fail(err, ANIMA_IO,
                          "cannot listen on %s: port %u is in use; is another animad running?", url,
                          address.port);
    if (failure)
        return anima_fail(err, ANIMA_IO, "cannot listen on %s: %s", url, nng_strerror(failure));
    snprintf(bound, ANIMA_URL_BYTES, "tcp://%s:%d", address.host, port);
    return ANIMA_OK;
}
