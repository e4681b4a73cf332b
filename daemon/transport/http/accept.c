/* Accepts connections, and spreads them over the shards. libuv does the accepting, because the
 * listener of libwebsockets does not say why a bind failed, and retries an absent address for
 * ever. */
#include "daemon/transport/http/internal.h"

#include "daemon/platform/descriptors.h"
#include "daemon/platform/log.h"

#include <stdlib.h>

/* The system may shorten the backlog. After accepting for TURN_NS, the loop gets on with its other
 * work. */
enum { BACKLOG = ANIMA_MAX_CONNECTIONS, TURN_NS = 1000000 };

/* Connections past the limit that may wait to be given a place, or refused. */
enum { MOST_EXTRA = 64 };

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

void anima_accept_refuse(anima_listener *listener, lws_sockfd_type socket)
{
    static const char refusal[] =
        "HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\n"
        "Connection: close\r\n\r\n{\"error\":{\"code\":503,\"message\":\"too many connections; "
        "see the setting limits.connections\",\"data\":{\"code\":\"limit\"}}}\n";
    if (!listener->site.tls)
        anima_descriptor_send(socket, refusal, sizeof refusal - 1);
    if (!atomic_exchange(&listener->warned_of_limit, true))
        anima_log(ANIMA_LOG_WARNING, "%s has %zu connections and refuses more (limits.connections)",
                  listener->url, (size_t)listener->most_connections);
}

static anima_shard *emptiest_shard(anima_listener *listener)
{
    anima_shard *emptiest = listener->shards;
    for (unsigned i = 1; i < listener->shard_count; i++)
        if (listener->shards[i].connection_count < emptiest->connection_count)
            emptiest = &listener->shards[i];
    return emptiest;
}

static void warn(const anima_listener *listener, int failure)
{
    anima_log(ANIMA_LOG_WARNING, "%s cannot accept a connection: %s", listener->url,
              uv_strerror(failure));
}

/* Where tokens are needed, one past the limit may take the place of another. */
static void accept_one(anima_listener *listener)
{
    uv_tcp_t *client = malloc(sizeof *client);
    if (!client || uv_tcp_init(listener->socket.loop, client) != 0) {
        warn(listener, UV_ENOMEM);
        free(client);
        return;
    }
    uv_os_fd_t socket;
    if (uv_accept((uv_stream_t *)&listener->socket, (uv_stream_t *)client) == 0 &&
        uv_fileno((uv_handle_t *)client, &socket) == 0) {
        size_t count = anima_listener_connections(listener), most = listener->most_connections;
        uv_tcp_nodelay(client, 1);
        if (count >= most + (listener->needs_token ? MOST_EXTRA : 0))
            anima_accept_refuse(listener, socket);
        else
            anima_newcomer_post(emptiest_shard(listener), anima_descriptor_copy(client),
                                count >= most);
    }
    uv_close((uv_handle_t *)client, free_handle);
}

static void accept_postponed(uv_idle_t *handle)
{
    anima_listener *listener = handle->data;
    uv_idle_stop(handle);
    listener->accepts_since = uv_hrtime();
    accept_one(listener);
}

/* libuv calls this for as long as connections wait, unless one is left unaccepted. */
static void on_connection(uv_stream_t *socket, int failure)
{
    anima_listener *listener = socket->data;
    if (failure)
        warn(listener, failure);
    else if (uv_hrtime() - listener->accepts_since < TURN_NS)
        accept_one(listener);
    else
        uv_idle_start(&listener->accept_later, accept_postponed);
}

int anima_accept_bind(anima_listener *listener)
{
    uv_loop_t *loop = &listener->shards[0].thread->loop;
    uv_tcp_init(loop, &listener->socket);
    uv_idle_init(loop, &listener->accept_later);
    listener->socket.data = listener->accept_later.data = listener;
    listener->has_socket = true;
    int size = sizeof listener->bound;
    int failure = uv_tcp_bind(&listener->socket, &listener->bound.any, 0);
    return failure ? failure : uv_tcp_getsockname(&listener->socket, &listener->bound.any, &size);
}

int anima_accept_start(anima_listener *listener)
{
    return uv_listen((uv_stream_t *)&listener->socket, BACKLOG, on_connection);
}

void anima_accept_stop(anima_listener *listener)
{
    if (!listener->has_socket)
        return;
    uv_close((uv_handle_t *)&listener->socket, NULL);
    uv_close((uv_handle_t *)&listener->accept_later, NULL);
}
