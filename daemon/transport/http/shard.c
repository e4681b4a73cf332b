/* Starts libwebsockets on one I/O thread, and times that thread's connections. */
#include "daemon/transport/http/internal.h"

#include "daemon/platform/descriptors.h"
#include "daemon/platform/log.h"
#include "daemon/platform/nats_workarounds.h"
#include "daemon/platform/poll_turns.h"
#include "daemon/transport/security/certificate.h"

#include <stdlib.h>
#include <string.h>

/* A turn of the loop reads about READ_BYTES from each socket, which is one whole record of TLS. */
enum { READ_BYTES = 16 << 10, IDLE_TIMEOUTS = 3, TIMEOUTS_A_TURN = 64 };

static const struct lws_protocols protocols[] = {
    {.name = "anima",
     .callback = anima_connection_event,
     .rx_buffer_size = READ_BYTES,
     .tx_packet_size = 1 << 20},
    {0},
};

/* Without a mount, libwebsockets leaves the socket unread while a GET is answered, and spins if
 * the client sends more or hangs up meanwhile. From 4.3.1 it instead closes the connection before
 * the response is sent, if the client has pipelined another request. */
static const struct lws_http_mount everything = {
    .mountpoint = "/", .mountpoint_len = 1, .origin = "anima", .origin_protocol = LWSMPRO_CALLBACK};

/* libwebsockets would give each WebSocket a timer for pings, and it walks through all its timers to
 * set one. The shard's queue does the same in constant time. */
static const lws_retry_bo_t no_pings;

/* Timeouts ------------------------------------------------------------------------------------- */

void anima_shard_enqueue(anima_connection *connection, anima_connection_queue *queue)
{
    if (connection->queue)
        TAILQ_REMOVE(connection->queue, connection, in_queue);
    connection->queue = queue;
    if (queue)
        TAILQ_INSERT_TAIL(queue, connection, in_queue);
}

static void on_timer(uv_timer_t *timer)
{
    anima_shard *shard = timer->data;
    uint64_t now = uv_now(timer->loop);
    anima_connection *first;
    for (int count = 0; (first = TAILQ_FIRST(&shard->timed)); count++) {
        if (first->due > now || count == TIMEOUTS_A_TURN) {
            uv_timer_start(timer, on_timer, first->due > now ? first->due - now : 1, 0);
            return;
        }
        anima_shard_enqueue(first, NULL);
        if (first->wsi)
            anima_websocket_on_timeout(first);
        else
            anima_connection_end(first);
    }
}

void anima_shard_start_timeout(anima_connection *connection)
{
    anima_shard *shard = connection->shard;
    uint64_t timeout = 1000 * (uint64_t)shard->listener->timeout;
    connection->due = uv_now(shard->timer.loop) + timeout;
    anima_shard_enqueue(connection, &shard->timed);
    if (!uv_is_active((uv_handle_t *)&shard->timer))
        uv_timer_start(&shard->timer, on_timer, timeout, 0);
}

/* libwebsockets -------------------------------------------------------------------------------- */

static void log_line(int level, const char *line)
{
    (void)level; /* what libwebsockets calls errors are mostly clients' mistakes */
    anima_log(ANIMA_LOG_DEBUG, "libwebsockets: %.*s", (int)strcspn(line, "\n"), line);
}

/* libuv walks handles oldest first, so this ends with the timer that was made last. */
static void note_timer(uv_handle_t *handle, void *context)
{
    anima_shard *shard = context;
    if (handle->type == UV_TIMER)
        shard->lws_timer = (uv_timer_t *)handle;
}

/* libwebsockets wakes every 30 s for housekeeping that this kind of listener does not need. With no
 * connections its timer is stopped, and it starts the timer again at the next event on a socket. */
static void stop_idle_timers(anima_shard *shard)
{
    if (!LIST_EMPTY(&shard->connections))
        return;
    uv_timer_stop(&shard->timer);
    if (shard->lws_timer)
        uv_timer_stop(shard->lws_timer);
}

static void before_wait(uv_prepare_t *handle)
{
    anima_request_pause_new(handle->data);
    stop_idle_timers(handle->data);
    anima_poll_turns_next();
}

static void set_up_logging(void)
{
    lws_set_log_level(LLL_ERR | LLL_WARN, log_line);
}

static anima_status start_lws(anima_shard *shard, const anima_config *config, anima_error *err)
{
    unsigned timeout = shard->listener->timeout;
    uv_loop_t *loop = &shard->thread->loop;
    void *loops[] = {loop};
    struct lws_context_creation_info info = {
        .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                   LWS_SERVER_OPTION_VALIDATE_UTF8,
        .foreign_loops = loops,
        .pcontext = &shard->lws,
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .gid = -1,
        .uid = -1,
        .protocols = protocols,
        .mounts = &everything,
        .alpn = "http/1.1",
        .pt_serv_buf_size = READ_BYTES + 2 * LWS_PRE,
        .max_http_header_data2 = ANIMA_MAX_HEADER_BYTES,
        .max_http_header_pool2 = ANIMA_MAX_CONNECTIONS,
        .timeout_secs = timeout,
        .timeout_secs_ah_idle = timeout,
        .keepalive_timeout = (int)(IDLE_TIMEOUTS * timeout),
        .retry_and_idle_policy = &no_pings,
    };
    if (shard->listener->site.tls) {
        info.options |= LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT;
        info.provided_client_ssl_ctx = shard->client_tls = SSL_CTX_new(TLS_client_method());
        info.ssl_cert_filepath = config->tls_certificate;
        info.ssl_private_key_filepath = anima_tls_key_path(config);
    }
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, set_up_logging);
    shard->lws = anima_descriptors_create_context(&info);
    shard->vhost = shard->lws ? lws_create_vhost(shard->lws, &info) : NULL;
    if (!shard->vhost)
        return anima_fail(err, ANIMA_IO,
                          "libwebsockets would not start; is its libuv plugin installed "
                          "(libwebsockets-evlib-uv)?");
    uv_walk(loop, note_timer, shard); /* libwebsockets has just made its only timer */
    return ANIMA_OK;
}

anima_status anima_shard_open(anima_shard *shard, const anima_config *config, anima_error *err)
{
    uv_loop_t *loop = &shard->thread->loop;
    anima_nats_exempt_this_thread();
    TAILQ_INIT(&shard->ready);
    TAILQ_INIT(&shard->timed);
    TAILQ_INIT(&shard->handled);
    uv_idle_init(loop, &shard->adopter);
    uv_timer_init(loop, &shard->timer);
    uv_prepare_init(loop, &shard->before_wait);
    shard->adopter.data = shard->timer.data = shard->before_wait.data = shard;
    shard->is_open = true;
    uv_prepare_start(&shard->before_wait, before_wait);
    shard->frame = malloc(ANIMA_FRAME_HEADER_BYTES + ANIMA_WEBSOCKET_PIECE_BYTES);
    return shard->frame ? start_lws(shard, config, err) : anima_no_memory(err);
}

void anima_shard_close(anima_shard *shard)
{
    if (!shard->is_open)
        return;
    while (!LIST_EMPTY(&shard->connections))
        anima_connection_shut_down(LIST_FIRST(&shard->connections));
    uv_close((uv_handle_t *)&shard->adopter, NULL);
    uv_close((uv_handle_t *)&shard->timer, NULL);
    uv_close((uv_handle_t *)&shard->before_wait, NULL);
    anima_poll_turns_stop();
    lws_context_destroy(shard->lws);
}

void anima_shard_free(anima_shard *shard)
{
    /* libwebsockets does not own the loop, so the first lws_context_destroy only closed handles. */
    lws_context_destroy(shard->lws);
    SSL_CTX_free(shard->client_tls);
    free(shard->frame);
}
