/* The table of the control socket's connections. NNG's threads add and close them, and the loop
 * thread looks them up and frees them. */
#ifndef ANIMA_DAEMON_TRANSPORT_NNG_CONTROL_CLIENTS_H
#define ANIMA_DAEMON_TRANSPORT_NNG_CONTROL_CLIENTS_H

#include "core/base/names.h"
#include "daemon/service/base/rate_limiter.h"

#include <nng/nng.h>
#include <uv.h>

typedef struct anima_control_client {
    char key[sizeof "ffffffff"]; /* the id of its NNG pipe, as text */
    struct anima_control_client *next_closed;

    /* Only the loop thread uses these: */
    uint64_t connection; /* the service's number for it; 0 until its first message */
    uint32_t in_flight;  /* requests whose replies have not left */
    size_t unsent_bytes;
    anima_rate_limiter rate_limiter;
    bool evicted; /* it is being closed for not reading its replies */
} anima_control_client;

typedef struct {
    uv_mutex_t *lock; /* borrowed; guards the members below */
    size_t limit;
    anima_names open;
    anima_control_client *closed;
} anima_control_clients;

/* Returns false at the limit, or when memory runs out. */
bool anima_control_clients_add(anima_control_clients *clients, nng_pipe pipe);
void anima_control_clients_close(anima_control_clients *clients, nng_pipe pipe);

/* Returns NULL once the pipe has closed. The client stays valid until the next take_closed. */
anima_control_client *anima_control_clients_find(anima_control_clients *clients, nng_pipe pipe);

/* Returns the clients that have closed, linked by `next_closed`. The caller frees each one. */
anima_control_client *anima_control_clients_take_closed(anima_control_clients *clients);

size_t anima_control_clients_count(anima_control_clients *clients);
void anima_control_clients_free(anima_control_clients *clients);

#endif
