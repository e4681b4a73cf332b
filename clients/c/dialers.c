#include "clients/c/dialers.h"

#include "clients/c/failure.h"
#include "clients/c/tls.h"

#include <math.h>

static const double INTERVAL = 0.25; /* seconds */

static bool is_dialling(nng_dialer dialer)
{
    return nng_dialer_id(dialer) > 0;
}

static void stop(nng_dialer *dialer)
{
    if (is_dialling(*dialer))
        nng_dialer_close(*dialer);
    *dialer = (nng_dialer){0};
}

static bool refuse(const char *address, int failed, anima_client_error *err)
{
    if (failed == NNG_ENOMEM)
        return anima_failure_no_memory(err);
    return anima_failure(err, "bad_url", "cannot dial \"%s\" (%s); an address looks like %s",
                         address, nng_strerror(failed), ANIMA_CLIENT_DEFAULT_URL);
}

static bool prepare(anima_dialers *dialers, size_t i, anima_client_error *err)
{
    const char *address = dialers->to->addresses[i];
    int failed = nng_dialer_create(&dialers->each[i], dialers->socket, address);
    if (failed)
        return refuse(address, failed, err);
    return !anima_url_has_tls(address) ||
           anima_tls_verify(dialers->each[i], dialers->to->ca_file, err);
}

static bool dial(anima_dialers *dialers, size_t i, anima_client_error *err)
{
    if (!prepare(dialers, i, err))
        return false;
    int failed = nng_dialer_start(dialers->each[i], NNG_FLAG_NONBLOCK);
    return !failed || refuse(dialers->to->addresses[i], failed, err);
}

bool anima_dialers_start(anima_dialers *dialers, nng_socket socket, const anima_endpoint *to,
                         anima_client_error *err)
{
    *dialers = (anima_dialers){.socket = socket, .to = to, .next_at = INFINITY};
    for (size_t i = 1; i < to->address_count; i++) {
        if (!prepare(dialers, i, err))
            return false;
        stop(&dialers->each[i]);
    }
    return dial(dialers, 0, err);
}

static void keep_only(anima_dialers *dialers, int connected)
{
    size_t count = dialers->to->address_count, kept = 0;
    while (kept < count && nng_dialer_id(dialers->each[kept]) != connected)
        kept++;
    if (kept == count)
        return; /* it connected just as it was stopped, and its connection is about to end */
    for (size_t i = 0; i < count; i++)
        if (i != kept)
            stop(&dialers->each[i]);
    dialers->newest = kept;
    dialers->next_at = INFINITY;
}

void anima_dialers_tend(anima_dialers *dialers, int connected, double now)
{
    if (dialers->to->address_count == 1)
        return;
    if (connected) {
        keep_only(dialers, connected);
    } else if (isinf(dialers->next_at)) {
        dialers->next_at = now + INTERVAL;
    } else if (now >= dialers->next_at) {
        size_t next = dialers->newest = (dialers->newest + 1) % dialers->to->address_count;
        if (!is_dialling(dialers->each[next]) && !dial(dialers, next, NULL))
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
        if (anima_url_has_tls(dialers->to->addresses[i]) && is_dialling(dialers->each[i]) &&
            anima_tls_has_failed(dialers->each[i]))
            return true;
    return false;
}
