/* A newcomer is a connection that libwebsockets does not have yet. It waits for its first bytes,
 * for its turn, and for room in the budget. So a silent one costs next to nothing, and a storm of
 * handshakes is spread over many turns of the loop. */
#include "daemon/transport/http/internal.h"

#include "daemon/platform/descriptors.h"

#include <stdlib.h>
#include <string.h>

/* Adopting does the costly half of a TLS handshake, so it is timed. It leaves the request for later
 * in the turn, so it is counted too. */
enum { TURN_NS = 1000000, ADOPTIONS_A_TURN = 32 };

static void free_poll(uv_handle_t *poll)
{
    free(poll);
}

static void stop_polling(anima_connection *connection)
{
    if (connection->first_bytes)
        uv_close((uv_handle_t *)connection->first_bytes, free_poll);
    connection->first_bytes = NULL;
}

void anima_newcomer_close(anima_connection *connection)
{
    stop_polling(connection);
    if (connection->socket >= 0)
        anima_descriptor_close(connection->socket);
}

static void take_turns(uv_idle_t *handle);

static void await_turn(anima_connection *connection)
{
    anima_shard_enqueue(connection, &connection->shard->ready);
    uv_idle_start(&connection->shard->adopter, take_turns);
}

static void on_first_bytes(uv_poll_t *poll, int failure, int events)
{
    (void)failure, (void)events; /* libwebsockets meets the failure when it reads */
    anima_connection *connection = poll->data;
    stop_polling(connection);
    await_turn(connection);
}

static void await_first_bytes(anima_connection *connection)
{
    uv_poll_t *poll = malloc(sizeof *poll);
    if (!poll || uv_poll_init_socket(&connection->shard->thread->loop, poll, connection->socket)) {
        free(poll);
        anima_connection_end(connection);
        return;
    }
    poll->data = connection;
    connection->first_bytes = poll;
    uv_poll_start(poll, UV_READABLE, on_first_bytes);
    anima_shard_start_timeout(connection);
}

/* The oldest connection that has shown no token, or else the newest of a token that is past its
 * share. NULL if there is neither. */
static anima_connection *find_one_to_give_way(const anima_shard *shard)
{
    anima_connection *stranger = NULL, *past_share = NULL;
    for (anima_connection *c = LIST_FIRST(&shard->connections); c; c = LIST_NEXT(c, in_shard)) {
        const anima_account *owner = anima_connection_owner(c);
        if (!owner && !c->session.is_known && !c->is_extra)
            stranger = c;
        else if (!past_share && !anima_account_has_room(owner, ANIMA_SHARED_CONNECTIONS, 0,
                                                        shard->listener->most_connections))
            past_share = c;
    }
    return stranger ? stranger : past_share;
}

static void find_place(anima_connection *connection)
{
    anima_connection *other = find_one_to_give_way(connection->shard);
    if (!other) {
        anima_accept_refuse(anima_listener_of(connection), connection->socket);
        anima_connection_end(connection);
        return;
    }
    anima_connection_close(other);
    connection->is_extra = false;
    await_first_bytes(connection);
}

static void adopt(anima_connection *connection)
{
    connection->wsi = lws_adopt_socket_vhost(connection->shard->vhost, connection->socket);
    connection->socket = -1;
    if (connection->wsi)
        lws_set_opaque_user_data(connection->wsi, connection);
    else
        anima_connection_end(connection);
}

/* A head that has all arrived will never be unfinished, so it need not wait behind any that are. */
static bool has_whole_head(const anima_connection *connection)
{
    char head[ANIMA_MAX_HEADER_BYTES + 1];
    head[anima_descriptor_peek(connection->socket, head, sizeof head - 1)] = '\0';
    return !anima_listener_of(connection)->site.tls && strstr(head, "\r\n\r\n");
}

static bool find_room(anima_connection *connection)
{
    if (connection->reserved > 0)
        return true;
    connection->reserved = ANIMA_MAX_HEADER_BYTES;
    if (anima_claim_reserve(&connection->incoming, 0, connection->reserved))
        return true;
    if (!has_whole_head(connection))
        return false;
    anima_incoming_end(connection);
    return true;
}

static void take_turns(uv_idle_t *handle)
{
    anima_shard *shard = handle->data;
    uint64_t until = uv_hrtime() + TURN_NS;
    for (int i = 0; i < ADOPTIONS_A_TURN && uv_hrtime() < until; i++) {
        anima_connection *connection = TAILQ_FIRST(&shard->ready);
        if (!connection) {
            uv_idle_stop(handle);
            return;
        }
        anima_shard_enqueue(connection, NULL);
        if (connection->is_extra)
            find_place(connection);
        else if (find_room(connection))
            adopt(connection);
    }
}

/* It goes to the front, since the time for its head is running. */
void anima_newcomer_on_room(anima_connection *connection)
{
    connection->queue = &connection->shard->ready;
    TAILQ_INSERT_HEAD(connection->queue, connection, in_queue);
    uv_idle_start(&connection->shard->adopter, take_turns);
}

static void on_arrived(anima_task *task)
{
    anima_connection *connection = ANIMA_CONTAINER(task, anima_connection, arrived);
    LIST_INSERT_HEAD(&connection->shard->connections, connection, in_shard);
    if (connection->is_extra)
        await_turn(connection);
    else
        await_first_bytes(connection);
}

void anima_newcomer_post(anima_shard *shard, lws_sockfd_type socket, bool is_extra)
{
    if (socket < 0)
        return;
    anima_connection *connection = malloc(sizeof *connection);
    if (!connection) {
        anima_descriptor_close(socket);
        return;
    }
    const anima_listener *listener = shard->listener;
    *connection = (anima_connection){
        .shard = shard,
        .references = 1,
        .session = {.context = listener->site.context, .needs_token = listener->needs_token},
        .incoming = {shard->thread, &anima_incoming_ops},
        .outgoing = {shard->thread, &anima_outgoing_ops},
        .arrived = {on_arrived},
        .socket = socket,
        .is_extra = is_extra};
    shard->connection_count++;
    anima_mailbox_post(&shard->thread->mailbox, &connection->arrived);
}
