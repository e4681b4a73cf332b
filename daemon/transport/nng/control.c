/* Opens the control socket, and passes its requests from NNG's threads to the I/O threads. */
#include "daemon/transport/nng/control_internal.h"

#include "daemon/transport/nng/listen.h"
#include "daemon/transport/security/policy.h"

#include <nng/protocol/reqrep0/rep.h>
#include <stdlib.h>

enum { RETRY_MS = 10 }; /* after memory has run out */

/* Connections, on NNG's threads ---------------------------------------------------------------- */

static void set_key(anima_control_client *client, nng_pipe pipe)
{
    unsigned id = (unsigned)nng_pipe_id(pipe);
    for (size_t i = 0; i + 1 < sizeof client->key; i++, id >>= 4)
        client->key[i] = "0123456789abcdef"[id & 15];
    client->key[sizeof client->key - 1] = '\0';
}

static anima_control_client *find_while_locked(const anima_control *control, nng_pipe pipe)
{
    anima_control_client wanted;
    set_key(&wanted, pipe);
    return anima_names_find(&control->clients, wanted.key);
}

/* The oldest connection that has shown no token where one is needed, or else the newest of a token
 * that is past its share. NULL if there is neither. */
static anima_control_client *find_one_to_give_way_while_locked(const anima_control *control)
{
    anima_control_client *stranger = NULL, *past_share = NULL;
    for (size_t i = 0; i < control->clients.capacity; i++) {
        const anima_name_cell *cell = &control->clients.cells[i];
        anima_control_client *c = cell->name ? cell->thing : NULL;
        if (!c || c->is_leaving)
            continue;
        const anima_account *owner = anima_session_account(c->session);
        if (!owner && control->needs_token && (!stranger || c->number < stranger->number))
            stranger = c;
        else if (owner && (!past_share || c->number > past_share->number) &&
                 !anima_account_has_room(owner, ANIMA_SHARED_CONNECTIONS, 0,
                                         control->limits.connections))
            past_share = c;
    }
    return stranger ? stranger : past_share;
}

static bool make_room(anima_control *control)
{
    uv_mutex_lock(&control->lock);
    anima_control_client *other = find_one_to_give_way_while_locked(control);
    nng_pipe pipe = NNG_PIPE_INITIALIZER;
    if (other) {
        other->is_leaving = true;
        control->connections--;
        pipe = other->pipe;
    }
    uv_mutex_unlock(&control->lock);
    if (other)
        nng_pipe_close(pipe);
    return other != NULL;
}

/* NNG adds one pipe at a time. */
static bool add_client(anima_control *control, nng_pipe pipe)
{
    if (control->connections >= control->limits.connections && !make_room(control))
        return false;
    unsigned index = (unsigned)(++control->arrivals % anima_io_thread_count(control->io));
    anima_control_client *client =
        anima_control_client_new(control, pipe, anima_io_thread_at(control->io, index));
    if (!client)
        return false;
    set_key(client, pipe);
    client->number = control->arrivals;
    uv_mutex_lock(&control->lock);
    bool added = anima_names_put(&control->clients, client->key, client);
    if (added)
        control->connections++;
    else
        anima_control_client_post_close(client);
    uv_mutex_unlock(&control->lock);
    return added;
}

/* NNG may report a pipe's end before its last request. So the close is posted by the receiver's
 * callback, which the cancellation brings on. */
static void close_client(anima_control *control, nng_pipe pipe)
{
    uv_mutex_lock(&control->lock);
    anima_control_client *client = find_while_locked(control, pipe);
    if (client) {
        control->connections -= !client->is_leaving;
        client->is_leaving = true;
        STAILQ_INSERT_TAIL(&control->closed, client, among_closed);
        if (control->waiting)
            nng_aio_cancel(control->receiving);
        control->waiting = false;
    }
    uv_mutex_unlock(&control->lock);
}

static void post_closes_while_locked(anima_control *control)
{
    for (anima_control_client *client; (client = STAILQ_FIRST(&control->closed));) {
        STAILQ_REMOVE_HEAD(&control->closed, among_closed);
        anima_names_remove(&control->clients, client->key);
        anima_control_client_post_close(client);
    }
}

static void on_pipe(nng_pipe pipe, nng_pipe_ev event, void *argument)
{
    if (event == NNG_PIPE_EV_REM_POST)
        close_client(argument, pipe);
    else if (!add_client(argument, pipe))
        nng_pipe_close(pipe);
}

/* Receiving, on NNG's threads ------------------------------------------------------------------ */

/* Posts the request that the operation got, if any. Returns whether there was one. */
static bool post_request(anima_control *control, nng_aio *operation)
{
    nng_msg *request = nng_aio_get_msg(operation);
    if (!request)
        return false;
    nng_aio_set_msg(operation, NULL);
    uv_mutex_lock(&control->lock);
    anima_control_client *client = find_while_locked(control, nng_msg_get_pipe(request));
    if (client) {
        control->receiver->request = request;
        anima_control_client_post_request(client, control->receiver);
        control->receiver = NULL;
    }
    post_closes_while_locked(control);
    uv_mutex_unlock(&control->lock);
    if (!client)
        nng_msg_free(request);
    return true;
}

/* Takes a request that NNG already holds. Waiting for it would cost a turn in NNG's task queue. */
static bool poll_request(anima_control *control)
{
    if (!control->receiver && !(control->receiver = anima_exchange_take(control)))
        return false;
    nng_ctx_recv(control->receiver->context, control->polling);
    nng_aio_wait(control->polling);
    return post_request(control, control->polling);
}

/* One receive is under way at a time, which keeps the requests in order. */
static void receive(void *argument)
{
    anima_control *control = argument;
    post_request(control, control->receiving);
    while (!control->closing && poll_request(control))
        ;
    uv_mutex_lock(&control->lock);
    post_closes_while_locked(control);
    control->waiting = !control->closing;
    if (control->waiting && control->receiver)
        nng_ctx_recv(control->receiver->context, control->receiving);
    else if (control->waiting)
        nng_sleep_aio(RETRY_MS, control->receiving);
    uv_mutex_unlock(&control->lock);
}

/* Opening and closing, on the world's thread --------------------------------------------------- */

static anima_control *new_control(anima_io *io, const anima_config *config)
{
    anima_control *control = malloc(sizeof *control);
    if (!control)
        return NULL;
    *control = (anima_control){io, config};
    STAILQ_INIT(&control->closed);
    if (uv_mutex_init(&control->lock) == 0) {
        if (uv_mutex_init(&control->exchanges.lock) == 0)
            return control;
        uv_mutex_destroy(&control->lock);
    }
    free(control);
    return NULL;
}

anima_status anima_control_open(anima_io *io, const anima_config *config, anima_control **control,
                                anima_error *err)
{
    anima_control *c = *control = new_control(io, config);
    if (!c)
        return anima_no_memory(err);
    anima_address address;
    ANIMA_TRY(anima_address_parse_url(config->control, &address, err));
    c->needs_token = anima_needs_token(config, &address);
    c->tls = address.tls;
    int failure = nng_rep0_open(&c->socket);
    if (!failure)
        failure = nng_aio_alloc(&c->receiving, receive, c);
    if (!failure)
        failure = nng_aio_alloc(&c->polling, NULL, NULL);
    if (failure)
        return anima_fail(err, ANIMA_IO, "cannot open a socket: %s", nng_strerror(failure));
    nng_aio_set_timeout(c->polling, NNG_DURATION_ZERO);
    anima_control_apply_limits(c);
    receive(c);
    return anima_nng_listen(c->socket, config->control, config, on_pipe, c, c->url, err);
}

void anima_control_apply_limits(anima_control *control)
{
    if (!control)
        return;
    const anima_config *config = control->config;
    nng_socket_set_size(control->socket, NNG_OPT_RECVMAXSZ,
                        (size_t)config->message_bytes + ANIMA_READ_PAST_LIMIT_BYTES);
    control->limits.connections = (size_t)config->connections;
    control->limits.message_bytes = (size_t)config->message_bytes;
    control->limits.in_flight = (size_t)config->in_flight;
    control->limits.unsent_bytes = (size_t)config->unsent_bytes;
}

static void do_nothing(void *context)
{
    (void)context;
}

/* Returns when each I/O thread has run all that was posted to it before. */
static void await_threads(const anima_control *control)
{
    for (unsigned i = 0; i < anima_io_thread_count(control->io); i++)
        anima_mailbox_call(&anima_io_thread_at(control->io, i)->mailbox, do_nothing, NULL);
}

/* Every operation stops before the socket closes, since NNG 1.5 leaks a queued reply that it starts
 * to send while the connection closes. */
void anima_control_close(anima_control *control)
{
    if (!control)
        return;
    await_threads(control);
    uv_mutex_lock(&control->lock);
    control->closing = true;
    uv_mutex_unlock(&control->lock);
    if (control->receiving)
        nng_aio_stop(control->receiving);
    await_threads(control);
    anima_exchanges_stop(control);
    nng_close(control->socket);
    uv_mutex_lock(&control->lock);
    post_closes_while_locked(control);
    uv_mutex_unlock(&control->lock);
}

void anima_control_free(anima_control *control)
{
    if (!control)
        return;
    anima_exchanges_free(control);
    nng_aio_free(control->receiving);
    nng_aio_free(control->polling);
    anima_names_free(&control->clients);
    uv_mutex_destroy(&control->exchanges.lock);
    uv_mutex_destroy(&control->lock);
    free(control);
}

const char *anima_control_url(const anima_control *control)
{
    return control->url;
}

size_t anima_control_connections(const anima_control *control)
{
    return control->connections;
}
