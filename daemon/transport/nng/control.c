/* The control socket's requests and replies.
 *
 * Each request has an NNG context of its own. A raw socket would be simpler, but it drops replies
 * without a word once 64 wait for one connection, and never says when one has left. */
#include "daemon/transport/nng/control.h"

#include "daemon/platform/log.h"
#include "daemon/platform/scheduling.h"
#include "daemon/transport/nng/control_clients.h"
#include "daemon/transport/nng/listen.h"
#include "daemon/transport/security/policy.h"

#include <nng/protocol/reqrep0/rep.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum {
    RECEIVERS = 64,   /* requests that NNG may read ahead of the loop */
    MAX_SPARES = 256, /* exchanges kept for reuse */
    /* A flood of requests gets the loop for as long as the loop's other work has just taken,
     * within these bounds. */
    TURN_NS = 500000,
    LONGEST_TURN_NS = 4000000,
    /* NNG passes each message between its threads several times. From this many connections on,
     * those switches take most of the time, so its threads run as batch threads. With fewer, that
     * would gain little and would delay commands on a busy machine. */
    MANY_CONNECTIONS = 128,
    /* The service can refuse a long message only if NNG reads it. Past this, NNG hangs up. */
    READ_PAST_LIMIT_BYTES = 64 << 20,
};

/* One request and its reply. It is receiving, then with the service, then sending, then spare. */
typedef struct exchange {
    anima_control *control;
    nng_ctx context;
    nng_aio *operation;
    nng_pipe pipe;
    size_t reply_bytes;
    bool sending;
    bool received; /* under the lock */
    STAILQ_ENTRY(exchange) in_queue;
    LIST_ENTRY(exchange) among_all;
} exchange;

typedef STAILQ_HEAD(, exchange) exchange_queue;

struct anima_control {
    anima_service *service;
    anima_ticker *ticker;
    const anima_config *config;
    char url[ANIMA_URL_BYTES];
    bool needs_token;
    nng_socket socket;
    uv_async_t wake;
    uv_mutex_t lock;
    anima_control_clients clients;
    exchange_queue receiving; /* in the order in which NNG fills them */
    exchange_queue sent;      /* under the lock */
    exchange_queue spare;
    unsigned receiving_count, spare_count;
    uint64_t yielded_at; /* when the last turn ended with requests left, else 0 */
    LIST_HEAD(, exchange) all;
};

/* On NNG's threads --------------------------------------------------------------------------- */

/* A reply that has left needs no wake-up: it is collected with the next request. */
static void on_operation_done(void *argument)
{
    exchange *e = argument;
    anima_control *control = e->control;
    uv_mutex_lock(&control->lock);
    bool received = e->received = !e->sending;
    if (!received)
        STAILQ_INSERT_TAIL(&control->sent, e, in_queue);
    size_t connections = control->clients.open.count;
    uv_mutex_unlock(&control->lock);
    anima_schedule_as_batch(connections >= MANY_CONNECTIONS);
    if (received)
        uv_async_send(&control->wake);
}

static void on_pipe(nng_pipe pipe, nng_pipe_ev event, void *argument)
{
    anima_control *control = argument;
    if (event == NNG_PIPE_EV_REM_POST) {
        anima_control_clients_close(&control->clients, pipe);
        uv_async_send(&control->wake);
    } else if (!anima_control_clients_add(&control->clients, pipe)) {
        nng_pipe_close(pipe);
    }
}

/* Exchanges ---------------------------------------------------------------------------------- */

static void drop_message(exchange *e)
{
    nng_msg *message = nng_aio_get_msg(e->operation);
    nng_aio_set_msg(e->operation, NULL);
    if (message)
        nng_msg_free(message);
}

static void free_exchange(exchange *e)
{
    LIST_REMOVE(e, among_all);
    nng_aio_stop(e->operation);
    drop_message(e);
    nng_aio_free(e->operation);
    nng_ctx_close(e->context);
    free(e);
}

static exchange *new_exchange(anima_control *control)
{
    exchange *e = calloc(1, sizeof *e);
    if (!e || nng_aio_alloc(&e->operation, on_operation_done, e) != 0) {
        free(e);
        return NULL;
    }
    e->control = control;
    LIST_INSERT_HEAD(&control->all, e, among_all);
    if (nng_ctx_open(&e->context, control->socket) == 0)
        return e;
    free_exchange(e);
    return NULL;
}

static exchange *take_exchange(anima_control *control)
{
    exchange *e = STAILQ_FIRST(&control->spare);
    if (!e)
        return new_exchange(control);
    STAILQ_REMOVE_HEAD(&control->spare, in_queue);
    control->spare_count--;
    return e;
}

static void retire(exchange *e)
{
    anima_control *control = e->control;
    anima_control_client *client = anima_control_clients_find(&control->clients, e->pipe);
    if (client) {
        client->in_flight--;
        client->unsent_bytes -= e->reply_bytes;
    }
    if (control->spare_count == MAX_SPARES) {
        free_exchange(e);
        return;
    }
    drop_message(e);
    STAILQ_INSERT_HEAD(&control->spare, e, in_queue);
    control->spare_count++;
}

static void retire_sent(anima_control *control)
{
    exchange_queue sent = STAILQ_HEAD_INITIALIZER(sent);
    uv_mutex_lock(&control->lock);
    STAILQ_CONCAT(&sent, &control->sent);
    uv_mutex_unlock(&control->lock);
    for (exchange *e = STAILQ_FIRST(&sent), *next; e; e = next) {
        next = STAILQ_NEXT(e, in_queue);
        retire(e);
    }
}

static void post_receivers(anima_control *control)
{
    for (exchange *e; control->receiving_count < RECEIVERS && (e = take_exchange(control));) {
        e->sending = e->received = false;
        e->reply_bytes = 0;
        STAILQ_INSERT_TAIL(&control->receiving, e, in_queue);
        control->receiving_count++;
        nng_ctx_recv(e->context, e->operation);
    }
}

/* Takes only the oldest receiver, since NNG's threads may report two requests out of order. */
static exchange *take_received(anima_control *control)
{
    exchange *e = STAILQ_FIRST(&control->receiving);
    uv_mutex_lock(&control->lock);
    bool received = e && e->received;
    uv_mutex_unlock(&control->lock);
    if (!received)
        return NULL;
    STAILQ_REMOVE_HEAD(&control->receiving, in_queue);
    control->receiving_count--;
    return e;
}

/* Requests and replies ----------------------------------------------------------------------- */

static void evict_if_not_reading(anima_control_client *client, const exchange *e)
{
    const anima_config *config = e->control->config;
    bool too_many = client->in_flight > config->in_flight;
    if (client->evicted || (!too_many && client->unsent_bytes <= (size_t)config->unsent_bytes))
        return;
    anima_log(ANIMA_LOG_WARNING,
              "closing a control connection that does not read its replies: it is past limits.%s",
              too_many ? "in_flight" : "unsent_bytes");
    client->evicted = true;
    nng_pipe_close(e->pipe);
}

static void send_reply(void *target, const char *bytes, size_t size)
{
    exchange *e = target;
    anima_control_client *client = anima_control_clients_find(&e->control->clients, e->pipe);
    if (client)
        evict_if_not_reading(client, e);
    nng_msg *reply;
    if (size == 0 || !client || client->evicted || nng_msg_alloc(&reply, size) != 0) {
        retire(e);
        return;
    }
    memcpy(nng_msg_body(reply), bytes, size);
    client->unsent_bytes += size;
    e->reply_bytes = size;
    e->sending = true;
    nng_aio_set_msg(e->operation, reply);
    nng_ctx_send(e->context, e->operation);
}

/* A client may send and hang up at once. Its request still counts, on a connection that ends
 * straight after it. */
static void serve(anima_control *control, exchange *e, nng_msg *request)
{
    anima_control_client departed = {0};
    anima_control_client *client = anima_control_clients_find(&control->clients, e->pipe);
    if (!client)
        client = &departed;
    if (!client->connection)
        client->connection = anima_service_connect(control->service);
    client->in_flight++;
    evict_if_not_reading(client, e);

    anima_caller caller = {.connection = client->connection,
                           .always_answer = true,
                           .answer = send_reply,
                           .target = e,
                           .needs_token = control->needs_token,
                           .rate_limiter = &client->rate_limiter};
    anima_ticker_sync(control->ticker);
    anima_service_receive(control->service, &caller, nng_msg_body(request), nng_msg_len(request));
    if (departed.connection)
        anima_service_disconnect(control->service, departed.connection);
}

static void on_received(anima_control *control, exchange *e)
{
    nng_msg *request = nng_aio_get_msg(e->operation);
    nng_aio_set_msg(e->operation, NULL);
    if (!request) {
        free_exchange(e);
        return;
    }
    e->pipe = nng_msg_get_pipe(request);
    serve(control, e, request);
    nng_msg_free(request);
}

static void disconnect_closed(anima_control *control)
{
    for (anima_control_client *client = anima_control_clients_take_closed(&control->clients), *next;
         client; client = next) {
        next = client->next_closed;
        if (client->connection)
            anima_service_disconnect(control->service, client->connection);
        free(client);
    }
}

static void on_wake(uv_async_t *wake)
{
    anima_control *control = wake->data;
    uint64_t now = uv_hrtime(), waited = control->yielded_at ? now - control->yielded_at : 0;
    uint64_t turn = waited < TURN_NS           ? TURN_NS
                    : waited < LONGEST_TURN_NS ? waited
                                               : LONGEST_TURN_NS;
    uint64_t turn_ends = now + turn;
    control->yielded_at = 0;
    disconnect_closed(control);
    retire_sent(control);
    for (exchange *e; (e = take_received(control));) {
        on_received(control, e);
        post_receivers(control);
        if (uv_hrtime() >= turn_ends) {
            control->yielded_at = uv_hrtime();
            uv_async_send(wake);
            break;
        }
    }
    post_receivers(control);
}

/* Opening and closing ------------------------------------------------------------------------ */

static anima_control *new_control(uv_loop_t *loop)
{
    anima_control *control = calloc(1, sizeof *control);
    if (control && uv_mutex_init(&control->lock) == 0) {
        if (uv_async_init(loop, &control->wake, on_wake) == 0)
            return control;
        uv_mutex_destroy(&control->lock);
    }
    free(control);
    return NULL;
}

anima_status anima_control_open(uv_loop_t *loop, anima_service *service, anima_ticker *ticker,
                                const anima_config *config, anima_control **control,
                                anima_error *err)
{
    anima_control *c = *control = new_control(loop);
    if (!c)
        return anima_no_memory(err);
    c->service = service;
    c->ticker = ticker;
    c->config = config;
    c->wake.data = c;
    c->clients.lock = &c->lock;
    STAILQ_INIT(&c->receiving);
    STAILQ_INIT(&c->sent);
    STAILQ_INIT(&c->spare);
    LIST_INIT(&c->all);
    int failure = nng_rep0_open(&c->socket);
    if (failure)
        return anima_fail(err, ANIMA_IO, "cannot open a socket: %s", nng_strerror(failure));
    post_receivers(c);
    if (c->receiving_count == 0)
        return anima_no_memory(err);
    anima_address address;
    ANIMA_TRY(anima_address_parse_url(config->control, &address, err));
    c->needs_token = anima_needs_token(config, &address);
    anima_control_apply_limits(c);
    return anima_nng_listen(c->socket, config->control, config, on_pipe, c, c->url, err);
}

void anima_control_apply_limits(anima_control *control)
{
    if (!control)
        return;
    const anima_config *config = control->config;
    nng_socket_set_size(control->socket, NNG_OPT_RECVMAXSZ,
                        (size_t)config->message_bytes + READ_PAST_LIMIT_BYTES);
    uv_mutex_lock(&control->lock);
    control->clients.limit = (size_t)config->connections;
    uv_mutex_unlock(&control->lock);
}

static void free_control(uv_handle_t *wake)
{
    anima_control *control = wake->data;
    anima_control_clients_free(&control->clients);
    uv_mutex_destroy(&control->lock);
    free(control);
}

void anima_control_close(anima_control *control)
{
    if (!control)
        return;
    /* Every operation stops before the socket closes. A running callback may touch another
     * exchange's queue links, and NNG 1.5 leaks a queued reply that it starts to send while the
     * connection closes. */
    exchange *e, *next;
    LIST_FOREACH(e, &control->all, among_all)
    nng_aio_stop(e->operation);
    nng_close(control->socket);
    for (e = LIST_FIRST(&control->all); e; e = next) {
        next = LIST_NEXT(e, among_all);
        free_exchange(e);
    }
    uv_close((uv_handle_t *)&control->wake, free_control);
}

const char *anima_control_url(const anima_control *control)
{
    return control->url;
}

size_t anima_control_connections(anima_control *control)
{
    return anima_control_clients_count(&control->clients);
}
