/* A hash table of clients by pipe id, under a lock. */
#include "daemon/transport/nng/control_clients.h"

#include <stdlib.h>

static void set_key(anima_control_client *client, nng_pipe pipe)
{
    unsigned id = (unsigned)nng_pipe_id(pipe);
    for (size_t i = 0; i + 1 < sizeof client->key; i++, id >>= 4)
        client->key[i] = "0123456789abcdef"[id & 15];
    client->key[sizeof client->key - 1] = '\0';
}

static anima_control_client *find_while_locked(const anima_control_clients *clients, nng_pipe pipe)
{
    anima_control_client wanted;
    set_key(&wanted, pipe);
    return anima_names_find(&clients->open, wanted.key);
}

bool anima_control_clients_add(anima_control_clients *clients, nng_pipe pipe)
{
    anima_control_client *client = calloc(1, sizeof *client);
    if (!client)
        return false;
    set_key(client, pipe);
    uv_mutex_lock(clients->lock);
    bool added = clients->open.count < clients->limit &&
                 anima_names_put(&clients->open, client->key, client);
    uv_mutex_unlock(clients->lock);
    if (!added)
        free(client);
    return added; /* NOLINT(clang-analyzer-unix.Malloc): the table holds it */
}

void anima_control_clients_close(anima_control_clients *clients, nng_pipe pipe)
{
    uv_mutex_lock(clients->lock);
    anima_control_client *client = find_while_locked(clients, pipe);
    if (client) {
        anima_names_remove(&clients->open, client->key);
        client->next_closed = clients->closed;
        clients->closed = client;
    }
    uv_mutex_unlock(clients->lock);
}

anima_control_client *anima_control_clients_find(anima_control_clients *clients, nng_pipe pipe)
{
    uv_mutex_lock(clients->lock);
    anima_control_client *client = find_while_locked(clients, pipe);
    uv_mutex_unlock(clients->lock);
    return client;
}

anima_control_client *anima_control_clients_take_closed(anima_control_clients *clients)
{
    uv_mutex_lock(clients->lock);
    anima_control_client *closed = clients->closed;
    clients->closed = NULL;
    uv_mutex_unlock(clients->lock);
    return closed;
}

size_t anima_control_clients_count(anima_control_clients *clients)
{
    uv_mutex_lock(clients->lock);
    size_t count = clients->open.count;
    uv_mutex_unlock(clients->lock);
    return count;
}

void anima_control_clients_free(anima_control_clients *clients)
{
    for (anima_control_client *client = anima_control_clients_take_closed(clients), *next; client;
         client = next) {
        next = client->next_closed;
        free(client);
    }
    anima_names_free_things(&clients->open);
}
