#include "daemon/transport/nng/control_clients.h"

#include <stdlib.h>

static void name_after(anima_control_client *peer, nng_pipe pipe)
{
    unsigned id = (unsigned)nng_pipe_id(pipe);
    for (size_t i = 0; i + 1 < sizeof peer->key; i++, id >>= 4)
        peer->key[i] = "0123456789abcdef"[id & 15];
    peer->key[sizeof peer->key - 1] = '\0';
}

static anima_control_client *find_while_locked(const anima_control_clients *peers, nng_pipe pipe)
{
    anima_control_client wanted;
    name_after(&wanted, pipe);
    return anima_names_find(&peers->open, wanted.key);
}

bool anima_control_clients_add(anima_control_clients *peers, nng_pipe pipe)
{
    anima_control_client *peer = calloc(1, sizeof *peer);
    if (!peer)
        return false;
    name_after(peer, pipe);
    uv_mutex_lock(peers->lock);
    bool added = peers->open.count < peers->limit && anima_names_put(&peers->open, peer->key, peer);
    uv_mutex_unlock(peers->lock);
    if (!added)
        free(peer);
    return added; /* NOLINT(clang-analyzer-unix.Malloc): the table holds it */
}

void anima_control_clients_close(anima_control_clients *peers, nng_pipe pipe)
{
    uv_mutex_lock(peers->lock);
    anima_control_client *peer = find_while_locked(peers, pipe);
    if (peer) {
        anima_names_remove(&peers->open, peer->key);
        peer->next_closed = peers->closed;
        peers->closed = peer;
    }
    uv_mutex_unlock(peers->lock);
}

anima_control_client *anima_control_clients_find(anima_control_clients *peers, nng_pipe pipe)
{
    uv_mutex_lock(peers->lock);
    anima_control_client *peer = find_while_locked(peers, pipe);
    uv_mutex_unlock(peers->lock);
    return peer;
}

anima_control_client *anima_control_clients_take_closed(anima_control_clients *peers)
{
    uv_mutex_lock(peers->lock);
    anima_control_client *closed = peers->closed;
    peers->closed = NULL;
    uv_mutex_unlock(peers->lock);
    return closed;
}

size_t anima_control_clients_count(anima_control_clients *peers)
{
    uv_mutex_lock(peers->lock);
    size_t count = peers->open.count;
    uv_mutex_unlock(peers->lock);
    return count;
}

void anima_control_clients_free(anima_control_clients *peers)
{
    for (anima_control_client *peer = anima_control_clients_take_closed(peers), *next; peer;
         peer = next) {
        next = peer->next_closed;
        free(peer);
    }
    for (size_t i = 0; i < peers->open.capacity; i++)
        if (peers->open.cells[i].name)
            free(peers->open.cells[i].thing);
    anima_names_free(&peers->open);
}
