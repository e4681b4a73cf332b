/* The control socket's connections. NNG's threads report them, and the loop thread uses them. */
#ifndef ANIMA_DAEMON_TRANSPORT_NNG_CONTROL_CLIENTS_H
#define ANIMA_DAEMON_TRANSPORT_NNG_CONTROL_CLIENTS_H

#include "core/base/names.h"
#include "daemon/service/auth/rate_limiter.h"

#include <nng/nng.h>
#include <uv.h>

typedef struct anima_control_client {
    char key[sizeof "ffffffff"];
    struct anima_control_client *next_closed;

    /* The loop thread's own: */
    uint64_t connection; /* the service's number for it; 0 until its first message */
    uint32_t in_flight;  /* requests whose replies have not left */
    size_t unsent_bytes;
    anima_rate_limiter allowance;
    bool expelled;
} anima_control_client;

typedef struct {
    uv_mutex_t *lock; /* borrowed; guards the members below */
    size_t limit;
    anima_names open;
    anima_control_client *closed;
} anima_control_clients;

/* False at the limit, or when memory runs out. */
bool anima_control_clients_add(anima_control_clients *peers, nng_pipe pipe);
void anima_control_clients_close(anima_control_clients *peers, nng_pipe pipe);

/* NULL once it has closed. It stays valid until the caller takes the closed ones. */
anima_control_client *anima_control_clients_find(anima_control_clients *peers, nng_pipe pipe);

/* A list through `next_closed`. The caller frees each. */
anima_control_client *anima_control_clients_take_closed(anima_control_clients *peers);

size_t anima_control_clients_count(anima_control_clients *peers);
void anima_control_clients_free(anima_control_clients *peers);

#endif
