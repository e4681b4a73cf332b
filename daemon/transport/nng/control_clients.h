/* The control socket's connections. NNG's threads report them, and the loop thread uses them. */
#ifndef ANIMA_DAEMON_TRANSPORT_NNG_CONTROL_CLIENTS_H
#define ANIMA_DAEMON_TRANSPORT_NNG_CONTROL_CLIENTS_H

#include "core/base/names.h"
#include "daemon/service/auth/allowance.h"

#include <nng/nng.h>
#include <uv.h>

typedef struct anima_peer {
    char key[sizeof "ffffffff"];
    struct anima_peer *next_closed;

    /* The loop thread's own: */
    uint64_t connection; /* the service's number for it; 0 until its first message */
    uint32_t in_flight;  /* requests whose replies have not left */
    size_t unsent_bytes;
    anima_allowance allowance;
    bool expelled;
} anima_peer;

typedef struct {
    uv_mutex_t *lock; /* borrowed; guards the members below */
    size_t limit;
    anima_names open;
    anima_peer *closed;
} anima_peers;

/* False at the limit, or when memory runs out. */
bool anima_peers_add(anima_peers *peers, nng_pipe pipe);
void anima_peers_close(anima_peers *peers, nng_pipe pipe);

/* NULL once it has closed. It stays valid until the caller takes the closed ones. */
anima_peer *anima_peers_find(anima_peers *peers, nng_pipe pipe);

/* A list through `next_closed`. The caller frees each. */
anima_peer *anima_peers_take_closed(anima_peers *peers);

size_t anima_peers_count(anima_peers *peers);
void anima_peers_free(anima_peers *peers);

#endif
