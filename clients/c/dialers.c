/* Starts and stops the socket of each address, and sets up TLS. */
#include "clients/c/dialers.h"

#include "clients/c/failure.h"

#include <math.h>
#include <nng/supplemental/tls/tls.h>

#ifndef ANIMA_SYSTEM_CA_FILE
#define ANIMA_SYSTEM_CA_FILE "/etc/ssl/certs/ca-certificates.crt"
#endif

static const double INTERVAL = 0.25; /* seconds */

static void stop(anima_req_socket **sock)
{
    anima_req_socket_close(*sock);
    *sock = NULL;
}

static bool refuse(const char *address, int failed, anima_client_error *err)
{
    if (failed == NNG_ENOMEM)
        return anima_failure_no_memory(err);
    return anima_failure(err, "bad_url", "cannot dial \"%s\" (%s); an address looks like %s",
                         address, nng_strerror(failed), ANIMA_CLIENT_DEFAULT_URL);
}

/* TLS always verifies the daemon. The dialer takes the host name to expect from its URL. */
static bool verify_tls(nng_stream_dialer *dialer, const char *ca_file, anima_client_error *err)
{
    const char *path = ca_file ? ca_file : ANIMA_SYSTEM_CA_FILE;
    int failed =
        nng_stream_dialer_set_int(dialer, NNG_OPT_TLS_AUTH_MODE, NNG_TLS_AUTH_MODE_REQUIRED);
    failed = failed ? failed : nng_stream_dialer_set_string(dialer, NNG_OPT_TLS_CA_FILE, path);
    return !failed || anima_failure(err, "bad_value", "cannot read certificates from %s (%s)", path,
                                    nng_strerror(failed));
}

static bool prepare(anima_dialers *dialers, size_t i, anima_client_error *err)
{
    const char *address = dialers->to->addresses[i];
    int failed = anima_req_socket_open(address, &dialers->user, &dialers->each[i]);
    if (failed)
        return refuse(address, failed, err);
    return !anima_url_has_tls(address) ||
           verify_tls(anima_req_socket_dialer(dialers->each[i]), dialers->to->ca_file, err);
}

static bool dial(anima_dialers *dialers, size_t i, anima_client_error *err)
{
    if (!prepare(dialers, i, err))
        return false;
    anima_req_socket_start(dialers->each[i]);
    return true;
}

bool anima_dialers_start(anima_dialers *dialers, const anima_req_callbacks *user,
                         const anima_endpoint *to, anima_client_error *err)
{
    *dialers = (anima_dialers){.user = *user, .to = to, .next_at = INFINITY};
    for (size_t i = 1; i < to->address_count; i++) {
        if (!prepare(dialers, i, err))
            return false;
        stop(&dialers->each[i]);
    }
    return dial(dialers, 0, err);
}

void anima_dialers_stop(anima_dialers *dialers)
{
    for (size_t i = 0; i < ANIMA_MAX_ADDRESSES; i++)
        stop(&dialers->each[i]);
}

static void keep_only(anima_dialers *dialers, const anima_req_socket *connected)
{
    for (size_t i = 0; i < dialers->to->address_count; i++) {
        if (dialers->each[i] == connected)
            dialers->newest = i;
        else
            stop(&dialers->each[i]);
    }
    dialers->next_at = INFINITY;
}

void anima_dialers_tend(anima_dialers *dialers, const anima_req_socket *connected, double now)
{
    if (dialers->to->address_count == 1)
        return;
    if (connected) {
        keep_only(dialers, connected);
    } else if (isinf(dialers->next_at)) {
        dialers->next_at = now + INTERVAL;
    } else if (now >= dialers->next_at) {
        size_t next = dialers->newest = (dialers->newest + 1) % dialers->to->address_count;
        if (!dialers->each[next] && !dial(dialers, next, NULL))
            stop(&dialers->each[next]);
        dialers->next_at = now + INTERVAL;
    }
}

double anima_dialers_round(const anima_endpoint *to)
{
    return INTERVAL * (double)(to->address_count - 1);
}

bool anima_dialers_distrust(const anima_dialers *dialers)
{
    for (size_t i = 0; i < dialers->to->address_count; i++)
        if (dialers->each[i] && anima_req_socket_distrusts(dialers->each[i]))
            return true;
    return false;
}
