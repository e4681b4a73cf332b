/* The connections that NNG has accepted and not yet reported. This file bounds their number, and
 * finds the meter of each that becomes a pipe. */
#include "daemon/platform/nng_meter.h"

#ifdef __linux__

#include "core/base/names.h"
#include "daemon/platform/nng_meter_internal.h"

#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

enum { MOST_HANDSHAKES = 4096 }; /* past this, the oldest is ended */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static anima_names by_key;
static TAILQ_HEAD(, anima_meter) by_age = TAILQ_HEAD_INITIALIZER(by_age);

/* Keys ----------------------------------------------------------------------------------------- */

/* NNG does not say which socket a pipe has, so the two are matched by the addresses of their ends.
 * The port is in network order. */
static void append_end(char *key, const void *address, size_t size, uint16_t port)
{
    key += strlen(key);
    for (size_t i = 0; i < size; i++, key += 2)
        snprintf(key, sizeof "ff", "%02x", ((const uint8_t *)address)[i]);
    snprintf(key, sizeof "ffff", "%04x", port);
}

static bool append_socket_end(char *key, int socket, bool remote)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } end = {0};
    socklen_t size = sizeof end;
    if ((remote ? getpeername(socket, &end.any, &size) : getsockname(socket, &end.any, &size)) != 0)
        return false;
    if (end.any.sa_family == AF_INET)
        append_end(key, &end.v4.sin_addr, sizeof end.v4.sin_addr, end.v4.sin_port);
    else
        append_end(key, &end.v6.sin6_addr, sizeof end.v6.sin6_addr, end.v6.sin6_port);
    return true;
}

static bool append_pipe_end(char *key, nng_pipe pipe, const char *option)
{
    nng_sockaddr end;
    if (nng_pipe_get_addr(pipe, option, &end) != 0)
        return false;
    if (end.s_family == NNG_AF_INET)
        append_end(key, &end.s_in.sa_addr, sizeof end.s_in.sa_addr, end.s_in.sa_port);
    else
        append_end(key, end.s_in6.sa_addr, sizeof end.s_in6.sa_addr, end.s_in6.sa_port);
    return true;
}

/* Beginning and ending ------------------------------------------------------------------------- */

static void unlist_while_locked(anima_meter *meter)
{
    anima_names_remove(&by_key, meter->key);
    TAILQ_REMOVE(&by_age, meter, by_age);
}

/* A connection that has been reset already has no address, and is never claimed. */
bool anima_handshake_begin(anima_meter *meter)
{
    if (!append_socket_end(meter->key, meter->descriptor, true) ||
        !append_socket_end(meter->key, meter->descriptor, false))
        return true;
    pthread_mutex_lock(&lock);
    anima_meter *ended = anima_names_find(&by_key, meter->key); /* if so, it was reset */
    if (!ended && by_key.count == MOST_HANDSHAKES)
        ended = TAILQ_FIRST(&by_age);
    if (ended) {
        unlist_while_locked(ended);
        shutdown(ended->descriptor, SHUT_RDWR);
    }
    bool added = anima_names_put(&by_key, meter->key, meter);
    if (added)
        TAILQ_INSERT_TAIL(&by_age, meter, by_age);
    pthread_mutex_unlock(&lock);
    return added;
}

anima_meter *anima_handshake_finish(nng_pipe pipe)
{
    char key[sizeof((anima_meter *)NULL)->key] = "";
    if (!append_pipe_end(key, pipe, NNG_OPT_REMADDR) ||
        !append_pipe_end(key, pipe, NNG_OPT_LOCADDR))
        return NULL;
    pthread_mutex_lock(&lock);
    anima_meter *meter = anima_names_find(&by_key, key);
    if (meter) {
        unlist_while_locked(meter);
        meter->references++;
    }
    pthread_mutex_unlock(&lock);
    return meter;
}

void anima_handshake_abandon(anima_meter *meter)
{
    pthread_mutex_lock(&lock);
    if (anima_names_find(&by_key, meter->key) == meter)
        unlist_while_locked(meter);
    pthread_mutex_unlock(&lock);
}

#endif
