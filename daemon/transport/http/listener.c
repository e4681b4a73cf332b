/* libuv accepts, and libwebsockets adopts each socket. Its own listener would not say why a bind
 * failed, and would retry an absent address for ever. */
#include "daemon/transport/http/listener.h"

#include "core/import/path.h"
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
 * the client says more or hangs up meanwhile. */
static const struct lws_http_mount everything = {
    .mountpoint = "/", .mountpoint_len = 1, .origin = "anima", .origin_protocol = LWSMPRO_CALLBACK};

/* Accepting ------------------------------------------------------------------------------------ */

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static void turn_away(anima_listener *listener, uv_tcp_t *client)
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
            turn_away(listener, client);
        else
            anima_connection_adopt(listener, anima_descriptor_copy(client));
    }
    uv_close((uv_handle_t *)client, free_handle);
}

static int resolve(uv_loop_t *loop, const anima_address *address, struct sockaddr_storage *to)
{
    int port = (int)address->port;
    if (address->host[0] == '[') {
        char bare[ANIMA_HOST_BYTES];
        snprintf(bare, sizeof bare, "%.*s", (int)strlen(address->host) - 2, address->host + 1);
        return uv_ip6_addr(bare, port, (struct sockaddr_in6 *)to);
    }
    const char *host = anima_same_but_case(address->host, "localhost") ? "127.0.0.1"
                       : strcmp(address->host, "*") == 0               ? "0.0.0.0"
                                                                       : address->host;
    if (uv_ip4_addr(host, port, (struct sockaddr_in *)to) == 0)
        return 0;
    uv_getaddrinfo_t lookup;
    struct addrinfo wanted = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    int failure = uv_getaddrinfo(loop, &lookup, NULL, host, NULL, &wanted);
    if (failure)
        return failure;
    memcpy(to, lookup.addrinfo->ai_addr, sizeof(struct sockaddr_in));
    ((struct sockaddr_in *)to)->sin_port = htons((uint16_t)port);
    uv_freeaddrinfo(lookup.addrinfo);
    return 0;
}

/* Sets the address's port to the one that it really has. */
static int listen_at(uv_tcp_t *socket, anima_address *address)
{
    struct sockaddr_storage name = {0};
    int size = sizeof name;
    int failure = resolve(socket->loop, address, &name);
    if (!failure)
        failure = uv_tcp_bind(socket, (struct sockaddr *)&name, 0);
    if (!failure)
        failure = uv_listen((uv_stream_t *)socket, BACKLOG, on_connection);
    if (!failure)
        failure = uv_tcp_getsockname(socket, (struct sockaddr *)&name, &size);
    if (!failure)
        address->port = ntohs(name.ss_family == AF_INET6 ? ((struct sockaddr_in6 *)&name)->sin6_port
                                                         : ((struct sockaddr_in *)&name)->sin_port);
    return failure;
}

/* libwebsockets -------------------------------------------------------------------------------- */

static void log_line(int level, const char *line)
{
    (void)level; /* its errors are mostly those of clients */
    anima_log(ANIMA_LOG_DEBUG, "libwebsockets: %.*s", (int)strcspn(line, "\n"), line);
}

static void find_timer(uv_handle_t *handle, void *context)
{
    anima_listener *listener = context;
    if (handle->type == UV_TIMER && handle->data == listener->lws)
        listener->lws_timer = (uv_timer_t *)handle;
}

/* libwebsockets wakes every 30 s for chores that a listener like this does not have. It starts
 * its timer again by itself at the next event on a socket. */
static void let_sleep(uv_prepare_t *handle)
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
    uv_walk(loop, find_timer, listener);
    return ANIMA_OK;
}

/* Opening and closing -------------------------------------------------------------------------- */

anima_status anima_listener_open(anima_listener *listener, uv_loop_t *loop, const anima_site *site,
                                 const anima_config *config, anima_error *err)
{
    *listener = (anima_listener){
        .site = *site,
        .config = config,
        .guard = {.scheme = site->tls ? "https" : "http",
                  .hosts = &config->http_hosts,
                  .origins = &config->http_origins},
    };
    anima_address *address = &listener->guard.address;
    ANIMA_TRY(anima_address_parse(site->address, address, err));
    listener->needs_token = anima_needs_token(config, address);
    listener->guard.any_host = !anima_address_is_loopback(address);
    uv_tcp_init(loop, &listener->socket);
    uv_prepare_init(loop, &listener->before_wait);
    listener->socket.data = listener->before_wait.data = listener;
    int failure = listen_at(&listener->socket, address);
    if (failure)
        return anima_fail(err, ANIMA_IO, "cannot listen on %s: %s", site->address,
                          uv_strerror(failure));
    snprintf(listener->url, sizeof listener->url, "%s://%s:%u/", listener->guard.scheme,
             address->host, address->port);
    uv_prepare_start(&listener->before_wait, let_sleep);
    return start_lws(listener, loop, err);
}

void anima_listener_close(anima_listener *listener)
{
    if (!listener->socket.data)
        return;
    uv_close((uv_handle_t *)&listener->socket, NULL);
    uv_close((uv_handle_t *)&listener->before_wait, NULL);
    while (listener->connections)
        anima_connection_shut_down(listener->connections);
    lws_context_destroy(listener->lws);
}

void anima_listener_free(anima_listener *listener)
{
    /* On a loop that is not its own, the first call only closes the handles. */
    lws_context_destroy(listener->lws);
}
