/* Opens the port and starts libwebsockets. libuv accepts each connection and libwebsockets adopts
 * the socket, because its own listener does not say why a bind failed, and retries an absent
 * address for ever. */
#include "daemon/transport/http/internal.h"

#include "daemon/platform/descriptors.h"
#include "daemon/platform/log.h"
#include "daemon/transport/security/certificate.h"
#include "daemon/transport/security/policy.h"

#include <stdlib.h>
#include <string.h>

enum { BACKLOG = 4096, READ_BYTES = 64 << 10, IDLE_TIMEOUTS = 3 };

static const struct lws_protocols protocols[] = {
    {.name = "anima", .callback = anima_connection_event, .tx_packet_size = 1 << 20},
    {0},
};

/* Without a mount, libwebsockets leaves the socket unread while a GET is answered, and spins if
 * the client sends more or hangs up meanwhile. From 4.3.1 it instead closes the connection before
 * the response is sent, if the client has pipelined another request. */
static const struct lws_http_mount everything = {
    .mountpoint = "/", .mountpoint_len = 1, .origin = "anima", .origin_protocol = LWSMPRO_CALLBACK};

/* Accepting ------------------------------------------------------------------------------------ */

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static void refuse_at_limit(anima_listener *listener, uv_tcp_t *client)
{
    static char refusal[] =
        "HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\n"
        "Connection: close\r\n\r\n{\"error\":{\"code\":503,\"message\":\"too many connections; "
        "see the setting limits.connections\",\"data\":{\"code\":\"limit\"}}}\n";
    uv_buf_t buffer = uv_buf_init(refusal, sizeof refusal - 1);
    if (!listener->site.tls)
        uv_try_write((uv_stream_t *)client, &buffer, 1);
    if (!listener->warned_of_limit)
        anima_log(ANIMA_LOG_WARNING, "%s has %zu connections and refuses more (limits.connections)",
                  listener->url, listener->connection_count);
    listener->warned_of_limit = true;
}

static void on_connection(uv_stream_t *socket, int failure)
{
    anima_listener *listener = socket->data;
    uv_tcp_t *client = failure ? NULL : malloc(sizeof *client);
    if (!client || uv_tcp_init(socket->loop, client) != 0) {
        anima_log(ANIMA_LOG_WARNING, "%s cannot accept a connection: %s", listener->url,
                  uv_strerror(failure ? failure : UV_ENOMEM));
        free(client);
        return;
    }
    if (uv_accept(socket, (uv_stream_t *)client) == 0) {
        uv_tcp_nodelay(client, 1);
        if (listener->connection_count >= (size_t)listener->config->connections)
            refuse_at_limit(listener, client);
        else
            anima_connection_adopt(listener, anima_descriptor_copy(client));
    }
    uv_close((uv_handle_t *)client, free_handle);
}

/* Unlike a UDP address, a listener's may be a host name, since it is looked up only at start. */
static int resolve(uv_loop_t *loop, const anima_address *address, anima_socket_address *to)
{
    int failure = anima_address_to_ip(address, to);
    if (!failure || address->host[0] == '[')
        return failure;
    uv_getaddrinfo_t lookup;
    struct addrinfo wanted = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    failure = uv_getaddrinfo(loop, &lookup, NULL, address->host, NULL, &wanted);
    if (failure)
        return failure;
    memcpy(&to->ipv4, lookup.addrinfo->ai_addr, sizeof to->ipv4);
    to->ipv4.sin_port = htons((uint16_t)address->port);
    uv_freeaddrinfo(lookup.addrinfo);
    return 0;
}

/* Sets `bound` to the address that the socket really has. Returns 0 or libuv's error. */
static int listen_at(uv_tcp_t *socket, const anima_address *address, anima_socket_address *bound)
{
    int size = sizeof *bound, failure = resolve(socket->loop, address, bound);
    if (!failure)
        failure = uv_tcp_bind(socket, &bound->any, 0);
    if (!failure)
        failure = uv_listen((uv_stream_t *)socket, BACKLOG, on_connection);
    return failure ? failure : uv_tcp_getsockname(socket, &bound->any, &size);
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
    anima_listener *listener = context;
    if (handle->type == UV_TIMER)
        listener->lws_timer = (uv_timer_t *)handle;
}

/* libwebsockets wakes every 30 s for housekeeping that this kind of listener does not need. With no
 * connections its timer is stopped, and it starts the timer again at the next event on a socket. */
static void stop_idle_timer(uv_prepare_t *handle)
{
    anima_listener *listener = handle->data;
    if (listener->connection_count == 0 && listener->lws_timer)
        uv_timer_stop(listener->lws_timer);
}

static anima_status start_lws(anima_listener *listener, uv_loop_t *loop, anima_error *err)
{
    unsigned timeout = (unsigned)listener->config->http_timeout;
    listener->pings = (lws_retry_bo_t){.secs_since_valid_ping = (uint16_t)timeout,
                                       .secs_since_valid_hangup = (uint16_t)(2 * timeout)};
    void *loops[] = {loop};
    struct lws_context_creation_info info = {
        .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                   LWS_SERVER_OPTION_VALIDATE_UTF8,
        .foreign_loops = loops,
        .pcontext = &listener->lws,
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .gid = -1,
        .uid = -1,
        .protocols = protocols,
        .mounts = &everything,
        .alpn = "http/1.1",
        .pt_serv_buf_size = READ_BYTES,
        .max_http_header_data2 = ANIMA_MAX_HEADER_BYTES,
        .max_http_header_pool2 = ANIMA_MAX_CONNECTIONS,
        .timeout_secs = timeout,
        .timeout_secs_ah_idle = timeout,
        .keepalive_timeout = (int)(IDLE_TIMEOUTS * timeout),
        .retry_and_idle_policy = &listener->pings,
    };
    if (listener->site.tls) {
        info.options |= LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT;
        info.ssl_cert_filepath = listener->config->tls_certificate;
        info.ssl_private_key_filepath = anima_tls_key_path(listener->config);
    }
    lws_set_log_level(LLL_ERR | LLL_WARN, log_line);
    listener->lws = anima_descriptors_create_context(&info);
    listener->vhost = listener->lws ? lws_create_vhost(listener->lws, &info) : NULL;
    if (!listener->vhost)
        return anima_fail(err, ANIMA_IO,
                          "libwebsockets would not start; is its libuv plugin installed "
                          "(libwebsockets-evlib-uv)?");
    uv_walk(loop, note_timer, listener); /* libwebsockets has just made its only timer */
    return ANIMA_OK;
}

/* Opening and closing -------------------------------------------------------------------------- */

anima_status anima_listener_open(uv_loop_t *loop, const anima_site *site,
                                 const anima_config *config, anima_listener **listener,
                                 anima_error *err)
{
    anima_address address;
    *listener = NULL;
    ANIMA_TRY(anima_address_parse(site->address, &address, err));
    anima_listener *made = *listener = malloc(sizeof *made);
    if (!made)
        return anima_no_memory(err);
    *made = (anima_listener){
        .site = *site, .config = config, .needs_token = anima_needs_token(config, &address)};
    uv_tcp_init(loop, &made->socket);
    uv_prepare_init(loop, &made->before_wait);
    made->socket.data = made->before_wait.data = made;
    int failure = listen_at(&made->socket, &address, &made->bound);
    if (failure)
        return anima_fail(err, ANIMA_IO, "cannot listen on %s: %s", site->address,
                          uv_strerror(failure));
    const char *scheme = site->tls ? "https" : "http";
    address.port = anima_socket_port(&made->bound);
    made->origin_policy =
        (anima_origin_policy){scheme, address, &config->http_hosts, site->origins};
    snprintf(made->url, sizeof made->url, "%s://%s:%u/", scheme, address.host, address.port);
    uv_prepare_start(&made->before_wait, stop_idle_timer);
    return start_lws(made, loop, err);
}

void anima_listener_close(anima_listener *listener)
{
    if (!listener)
        return;
    uv_close((uv_handle_t *)&listener->socket, NULL);
    uv_close((uv_handle_t *)&listener->before_wait, NULL);
    while (!LIST_EMPTY(&listener->connections))
        anima_connection_shut_down(LIST_FIRST(&listener->connections));
    lws_context_destroy(listener->lws);
}

void anima_listener_free(anima_listener *listener)
{
    /* libwebsockets does not own the loop, so the first lws_context_destroy only closed handles. */
    if (listener)
        lws_context_destroy(listener->lws);
    free(listener);
}

const char *anima_listener_url(const anima_listener *listener)
{
    return listener->url;
}

anima_socket_address anima_listener_address(const anima_listener *listener)
{
    return listener->bound;
}

size_t anima_listener_connections(const anima_listener *listener)
{
    return listener->connection_count;
}
