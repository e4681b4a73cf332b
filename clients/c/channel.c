/* Hands replies from NNG's threads to the channel's owner, through a locked inbox. */
#include "clients/c/channel.h"

#include "clients/c/dialers.h"
#include "clients/c/failure.h"

#include <math.h>
#include <nng/nng.h>
#include <nng/supplemental/util/platform.h>
#include <stdlib.h>
#include <time.h>

enum { LONGEST_WAIT_MS = 60000 };

/* The REQ protocol marks the end of a message's route by the top bit of the request's number. */
#define LAST_HOP UINT32_C(0x80000000)

typedef struct {
    uint32_t request;
    nng_msg *message;
    double time;
} inbox_entry;

struct anima_rpc_channel {
    anima_endpoint to;
    anima_dialers dialers;
    nng_msg *taken;
    uint32_t requests;

    nng_mtx *lock; /* guards all that follows */
    nng_cv *changed;
    anima_req_socket *sock; /* the connected socket, or NULL; only the owner's thread frees it */
    uint32_t connections;   /* how many have been made so far */
    inbox_entry inbox[ANIMA_QUEUED_MESSAGES];
    size_t oldest, count;
};

double anima_monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Accepts only the first socket that connects, since all requests must go to one node. */
static bool admit(void *context, anima_req_socket *sock)
{
    anima_rpc_channel *channel = context;
    nng_mtx_lock(channel->lock);
    bool welcome = !channel->sock;
    if (welcome) {
        channel->sock = sock;
        channel->connections = channel->connections % UINT32_MAX + 1;
        nng_cv_wake(channel->changed);
    }
    nng_mtx_unlock(channel->lock);
    return welcome;
}

static void on_end(void *context)
{
    anima_rpc_channel *channel = context;
    nng_mtx_lock(channel->lock);
    channel->sock = NULL;
    nng_cv_wake(channel->changed);
    nng_mtx_unlock(channel->lock);
}

static void on_reply(void *context, uint32_t request, nng_msg *body)
{
    anima_rpc_channel *channel = context;
    inbox_entry arrived = {request, body, anima_monotonic_seconds()};
    nng_mtx_lock(channel->lock);
    if (channel->count < ANIMA_QUEUED_MESSAGES)
        channel->inbox[(channel->oldest + channel->count++) % ANIMA_QUEUED_MESSAGES] = arrived;
    else
        nng_msg_free(body); /* nobody asked for so many */
    nng_cv_wake(channel->changed);
    nng_mtx_unlock(channel->lock);
}

anima_rpc_channel *anima_rpc_channel_open(const anima_endpoint *to, anima_client_error *err)
{
    anima_rpc_channel *channel = calloc(1, sizeof *channel);
    anima_req_callbacks user = {channel, admit, on_end, on_reply};
    if (!channel || nng_mtx_alloc(&channel->lock) != 0 ||
        nng_cv_alloc(&channel->changed, channel->lock) != 0)
        (void)anima_failure_no_memory(err);
    else if (anima_endpoint_read(&channel->to, to->url, to->token, to->ca_file, err) &&
             anima_dialers_start(&channel->dialers, &user, &channel->to, err))
        return channel;
    anima_rpc_channel_close(channel);
    return NULL;
}

void anima_rpc_channel_close(anima_rpc_channel *channel)
{
    if (!channel)
        return;
    anima_dialers_stop(&channel->dialers);
    for (size_t i = 0; i < channel->count; i++)
        nng_msg_free(channel->inbox[(channel->oldest + i) % ANIMA_QUEUED_MESSAGES].message);
    if (channel->taken)
        nng_msg_free(channel->taken);
    if (channel->changed)
        nng_cv_free(channel->changed);
    if (channel->lock)
        nng_mtx_free(channel->lock);
    anima_arena_free(&channel->to.arena);
    free(channel);
}

const anima_endpoint *anima_rpc_channel_endpoint(const anima_rpc_channel *channel)
{
    return &channel->to;
}

bool anima_rpc_channel_distrusts(const anima_rpc_channel *channel)
{
    return anima_dialers_distrust(&channel->dialers);
}

static uint32_t connection_while_locked(const anima_rpc_channel *channel)
{
    return channel->sock ? channel->connections : 0;
}

uint32_t anima_rpc_channel_connection(anima_rpc_channel *channel)
{
    nng_mtx_lock(channel->lock);
    uint32_t connection = connection_while_locked(channel);
    const anima_req_socket *sock = channel->sock;
    nng_mtx_unlock(channel->lock);
    anima_dialers_tend(&channel->dialers, sock, anima_monotonic_seconds());
    return connection;
}

static anima_req_socket *connected_socket(anima_rpc_channel *channel)
{
    nng_mtx_lock(channel->lock);
    anima_req_socket *sock = channel->sock;
    nng_mtx_unlock(channel->lock);
    return sock;
}

void anima_rpc_channel_hang_up(anima_rpc_channel *channel)
{
    anima_req_socket *sock = connected_socket(channel);
    if (sock)
        anima_req_socket_hang_up(sock);
}

/* With no connection the request is dropped. The owner then sees the connection change, and
 * resends. */
uint32_t anima_rpc_channel_send(anima_rpc_channel *channel, const char *bytes, size_t size)
{
    uint32_t request = ++channel->requests | LAST_HOP;
    anima_req_socket *sock = connected_socket(channel);
    return !sock || anima_req_socket_send(sock, request, bytes, size) ? request : 0;
}

bool anima_rpc_channel_take(anima_rpc_channel *channel, anima_rpc_response *reply)
{
    if (channel->taken)
        nng_msg_free(channel->taken);
    inbox_entry next = {0};
    nng_mtx_lock(channel->lock);
    if (channel->count > 0) {
        next = channel->inbox[channel->oldest];
        channel->oldest = (channel->oldest + 1) % ANIMA_QUEUED_MESSAGES;
        channel->count--;
    }
    nng_mtx_unlock(channel->lock);
    channel->taken = next.message;
    if (!next.message)
        return false;
    *reply = (anima_rpc_response){.request = next.request,
                                  .bytes = nng_msg_body(next.message),
                                  .size = nng_msg_len(next.message),
                                  .arrival = next.time};
    return true;
}

void anima_rpc_channel_wait(anima_rpc_channel *channel, uint32_t connection, double deadline)
{
    deadline = fmin(deadline, channel->dialers.next_at);
    double wait_ms = fmin(ceil((deadline - anima_monotonic_seconds()) * 1000), LONGEST_WAIT_MS);
    if (wait_ms <= 0)
        return;
    nng_time until = nng_clock() + (nng_time)wait_ms;
    nng_mtx_lock(channel->lock);
    while (channel->count == 0 && connection_while_locked(channel) == connection)
        if (nng_cv_until(channel->changed, until) != 0)
            break;
    nng_mtx_unlock(channel->lock);
}
