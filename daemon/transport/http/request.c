/* Reads each request's head and body, checks them, and calls the handler of the request's route.
 *
 * libwebsockets mistakes the head of a pipelined request for more of the request before it, and
 * can loop for ever on that. So a request ends only in the writable callback. By then any bytes
 * that came early have shown up here as a second head or a second end of body, and have ended the
 * reading. */
#include "daemon/transport/http/internal.h"

#include "core/import/path.h"

#include <stdlib.h>
#include <string.h>

enum { SLOWEST_BYTES_A_MILLISECOND = 8, VALUE_BYTES = 512 };

/* How long a request waits for its answer once another has followed it. */
enum { FOLLOWED_SECONDS = 1 };

/* How long a waiting request goes unread. Only reading shows that its client has left. */
enum { UNREAD_MICROSECONDS = 500000 };

const char *anima_request_header(const anima_connection *connection, enum lws_token_indexes name,
                                 char *buffer, size_t size)
{
    if (lws_hdr_fragment_length(connection->wsi, name, 0) == 0 &&
        lws_hdr_total_length(connection->wsi, name) == 0)
        return NULL;
    if (lws_hdr_copy(connection->wsi, buffer, (int)size, name) < 0)
        buffer[0] = '\0';
    return buffer;
}

void anima_request_origin(const anima_connection *connection, char *buffer, size_t size)
{
    *buffer = '\0';
    anima_request_header(connection, WSI_TOKEN_ORIGIN, buffer, size);
}

anima_out *anima_request_body(anima_connection *connection)
{
    return &connection->request.body;
}

const char *anima_request_subpath(const anima_connection *connection)
{
    return connection->request.path + strlen(connection->request.route->path);
}

/* libwebsockets cuts a path into fragments at each bare & or ;, so this joins them again. */
char *anima_request_whole_subpath(const anima_connection *connection, char *buffer)
{
    const anima_http_request *request = &connection->request;
    enum lws_token_indexes token = request->method == LWSHUMETH_HEAD ? WSI_TOKEN_HEAD_URI

                                                                     : WSI_TOKEN_GET_URI;
    for (int fragment = 0, length = 0; length < ANIMA_MAX_HEADER_BYTES; fragment++) {
        int copied = lws_hdr_copy_fragment(connection->wsi, buffer + length,
                                           ANIMA_MAX_HEADER_BYTES - length, token, fragment);
        if (copied < 0)
            break;
        if (length > 0)
            buffer[length - 1] = '&';
        length += copied + 1;
    }
    return buffer + strlen(request->route->path);
}

void anima_request_free(anima_http_request *request)
{
    anima_request_stop_source(request);
    anima_out_free(&request->body);
    anima_out_free(&request->output);
    anima_out_free(&request->taken);
    *request = (anima_http_request){0};
}

static uint64_t now(const anima_connection *connection)
{
    return uv_now(&connection->shard->thread->loop);
}

/* Responds with an error. Always returns false, so that a check can return the result. */
static bool refuse(anima_connection *connection, int status, const char *headers,
                   const anima_error *err)
{
    connection->request.is_last |= connection->request.awaits_body;
    anima_out_free(&connection->request.body);
    anima_incoming_end(connection);
    anima_respond_error(connection, status, headers, err);
    return false;
}

/* The head ------------------------------------------------------------------------------------- */

static void start_body_deadline(anima_connection *connection)
{
    connection->request.body_deadline =
        now(connection) + 1000 * (uint64_t)anima_listener_of(connection)->timeout;
}

static void begin(anima_connection *connection)
{
    char *path = NULL, value[VALUE_BYTES];
    int length;
    anima_http_request *request = &connection->request;
    request->stage = ANIMA_REQUEST_READING;
    request->method = lws_http_get_uri_and_method(connection->wsi, &path, &length);
    request->path = path ? path : "";
    anima_incoming_end(connection);
    start_body_deadline(connection);
    if (anima_request_header(connection, WSI_TOKEN_HTTP, value, sizeof value))
        request->is_last = strcmp(value, "HTTP/1.1") != 0;
    if (anima_request_header(connection, WSI_TOKEN_CONNECTION, value, sizeof value))
        request->is_last |= anima_same_but_case(value, "close");
}

static const char *bearer_in(char *header)
{
    char *rest = header + strcspn(header, " \t");
    if (*rest)
        *rest++ = '\0';
    return anima_same_but_case(header, "Bearer") ? rest + strspn(rest, " \t") : NULL;
}

/* Sets the session's token from `Authorization: Bearer`, or else from `?token=`. */
static void read_token(anima_connection *connection)
{
    char text[ANIMA_MAX_HEADER_BYTES];
    const char *token = NULL;
    if (anima_request_header(connection, WSI_TOKEN_HTTP_AUTHORIZATION, text, sizeof text))
        token = bearer_in(text);
    if (!token)
        token = lws_get_urlarg_by_name(connection->wsi, "token=", text, sizeof text);
    /* The copy has room for one byte more than a real token, so a longer text never matches. */
    snprintf(connection->token, sizeof connection->token, "%.*s", (int)sizeof connection->token - 1,
             token ? token : "");
    connection->session.token = token ? connection->token : NULL;
}

static bool check_sender(anima_connection *connection)
{
    char host[VALUE_BYTES], origin[VALUE_BYTES];
    anima_error err;
    anima_listener *listener = anima_listener_of(connection);
    uv_mutex_lock(&listener->lock);
    anima_status status = anima_origin_policy_check(
        &listener->origin_policy,
        anima_request_header(connection, WSI_TOKEN_HOST, host, sizeof host),
        anima_request_header(connection, WSI_TOKEN_ORIGIN, origin, sizeof origin), &err);
    uv_mutex_unlock(&listener->lock);
    if (status != ANIMA_OK)
        return refuse(connection, 403, NULL, &err);
    connection->request.origin_allowed = true;
    return true;
}

static bool find_route(anima_connection *connection)
{
    const char *path = connection->request.path;
    for (const anima_http_route *route = anima_listener_of(connection)->site.routes; route->path;
         route++) {
        if (strncmp(path, route->path, strlen(route->path) + !route->is_prefix) == 0) {
            connection->request.route = route;
            return true;
        }
    }
    connection->request.is_last |= connection->request.awaits_body;
    anima_respond_not_found(connection);
    return false;
}

/* Answers OPTIONS too, which is how a browser asks whether another site's page may call. */
static bool check_method(anima_connection *connection)
{
    const anima_http_request *request = &connection->request;
    unsigned methods = request->route->methods;
    bool is_get = request->method == LWSHUMETH_GET || request->method == LWSHUMETH_HEAD;
    if (methods & (is_get                              ? ANIMA_HTTP_GET
                   : request->method == LWSHUMETH_POST ? ANIMA_HTTP_POST
                                                       : 0))
        return true;

    char allowed[32], headers[VALUE_BYTES];
    snprintf(allowed, sizeof allowed, "%s%sOPTIONS", methods & ANIMA_HTTP_GET ? "GET, HEAD, " : "",
             methods & ANIMA_HTTP_POST ? "POST, " : "");
    if (request->method == LWSHUMETH_OPTIONS) {
        snprintf(headers, sizeof headers,
                 "Allow: %s\r\nAccess-Control-Allow-Methods: %s\r\n"
                 "Access-Control-Allow-Headers: Authorization, Content-Type, If-None-Match\r\n"
                 "Access-Control-Allow-Private-Network: true\r\nAccess-Control-Max-Age: 600\r\n",
                 allowed, allowed);
        connection->request.is_last |= request->awaits_body;
        anima_respond(connection, &(anima_http_response){.status = 204, .headers = headers});
        return false;
    }
    anima_error err;
    anima_error_set(&err, ANIMA_BAD_REQUEST, "%s takes only %s", request->path, allowed);
    snprintf(headers, sizeof headers, "Allow: %s\r\n", allowed);
    return refuse(connection, 405, headers, &err);
}

/* Finds out whether a body follows and how it ends. Returns 0, or the status to refuse with. */
static int read_framing(anima_connection *connection, anima_error *err)
{
    anima_http_request *request = &connection->request;
    char length[VALUE_BYTES], coding[VALUE_BYTES];
    bool has_length =
        anima_request_header(connection, WSI_TOKEN_HTTP_CONTENT_LENGTH, length, sizeof length);
    request->is_chunked =
        anima_request_header(connection, WSI_TOKEN_HTTP_TRANSFER_ENCODING, coding, sizeof coding);
    unsigned long long size = has_length ? strtoull(length, NULL, 10) : 0;
    request->is_sized = size > 0;
    request->body_left = size;
    request->awaits_body = request->is_sized || request->is_chunked;

    /* Given no length, libwebsockets takes all that follows for the body. */
    request->is_last |= !has_length && request->method != LWSHUMETH_GET &&
                        request->method != LWSHUMETH_HEAD && request->method != LWSHUMETH_OPTIONS;
    if (request->is_chunked) {
        request->is_last = true;
        if (!has_length && request->method == LWSHUMETH_POST &&
            anima_same_but_case(coding, "chunked"))
            return 0;
        anima_error_set(err, ANIMA_BAD_REQUEST,
                        "Transfer-Encoding must be chunked, on a POST with no Content-Length");
        return 400;
    }
    if (has_length && (!*length || length[strspn(length, "0123456789")] || strlen(length) > 18)) {
        request->is_last = true;
        anima_error_set(err, ANIMA_BAD_REQUEST, "Content-Length is not a number of bytes");
        return 400;
    }
    size_t limit = anima_listener_of(connection)->message_bytes;
    if (size > limit) {
        anima_error_set(err, ANIMA_LIMIT, "the body is longer than %zu bytes", limit);
        return 413;
    }
    return 0;
}

static void handle(anima_connection *connection)
{
    anima_http_request *request = &connection->request;
    request->awaits_body = false;
    request->stage = ANIMA_REQUEST_HANDLING;
    lws_set_timeout(connection->wsi, NO_PENDING_TIMEOUT, 0);
    anima_incoming_pause(connection, ANIMA_PAUSE_FOR_ROOM, false);
    if (request->route->websocket) {
        anima_error err;
        anima_error_set(&err, ANIMA_BAD_REQUEST, "%s is a WebSocket", request->path);
        refuse(connection, 426, "Upgrade: websocket\r\n", &err);
    } else if (request->body.failed) {
        anima_respond_no_memory(connection);
    } else {
        read_token(connection);
        request->route->handle(connection);
    }
    anima_out_free(&request->body);
    anima_incoming_end(connection);
    anima_shard_enqueue(connection, &connection->shard->handled);
}

void anima_request_pause_new(anima_shard *shard)
{
    bool has_timers = false;
    for (anima_connection *connection; (connection = TAILQ_FIRST(&shard->handled));) {
        anima_shard_enqueue(connection, NULL);
        if (connection->request.stage != ANIMA_REQUEST_HANDLING || connection->paused)
            continue;
        anima_incoming_pause(connection, ANIMA_PAUSE_FOR_RESPONSE, true);
        lws_set_timer_usecs(connection->wsi, UNREAD_MICROSECONDS);
        has_timers = true;
    }
    if (has_timers)
        lws_cancel_service(shard->lws); /* wakes libwebsockets to see them */
}

/* Has the connection closed, after sending the response if that is ready or soon will be. */
static int close_early(anima_connection *connection)
{
    anima_http_request *request = &connection->request;
    if (request->stage != ANIMA_REQUEST_HANDLING) {
        anima_request_send_last(connection);
        return -1;
    }
    request->is_followed = request->is_last = true;
    anima_incoming_pause(connection, ANIMA_PAUSE_FOR_GOOD, true);
    lws_set_timeout(connection->wsi, PENDING_TIMEOUT_USER_OK, FOLLOWED_SECONDS);
    return 0;
}

/* Answers `Expect: 100-continue`. */
static int invite_body(anima_connection *connection)
{
    static unsigned char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    char expect[VALUE_BYTES];
    if (!anima_request_header(connection, WSI_TOKEN_HTTP_EXPECT, expect, sizeof expect) ||
        !anima_same_but_case(expect, "100-continue"))
        return 0;
    return lws_write(connection->wsi, go_on, sizeof go_on - 1, LWS_WRITE_RAW) < 0 ? -1 : 0;
}

int anima_request_on_head(anima_connection *connection)
{
    if (connection->request.stage != ANIMA_REQUEST_NONE)
        return close_early(connection);
    begin(connection);
    anima_error err;
    int refusal = read_framing(connection, &err);
    if (!check_sender(connection) || !find_route(connection) || !check_method(connection))
        return 0;
    if (refusal)
        refuse(connection, refusal, NULL, &err);
    else if (connection->request.awaits_body)
        return invite_body(connection);
    else
        handle(connection);
    return 0;
}

int anima_request_on_upgrade(anima_connection *connection, char *protocol)
{
    anima_http_request *request = &connection->request;
    /* libwebsockets calls back even for a protocol that it has just refused, which is any but
     * websocket and h2c. It has then freed the headers, and `protocol` with them. */
    if (request->stage != ANIMA_REQUEST_NONE ||
        lws_hdr_total_length(connection->wsi, WSI_TOKEN_UPGRADE) == 0)
        return -1;
    if (anima_same_but_case(protocol, "h2c")) {
        protocol[0] = '-'; /* editing libwebsockets' copy is the only way to stay in HTTP/1.1 */
        return 0;
    }
    if (!anima_same_but_case(protocol, "websocket"))
        return -1;
    begin(connection);
    request->is_last = true;
    read_token(connection);
    if (check_sender(connection) && find_route(connection) && check_method(connection)) {
        anima_error err;
        if (!request->route->websocket)
            anima_error_set(&err, ANIMA_NOT_FOUND, "there is no WebSocket at %s", request->path);
        else if (anima_handshake_check(connection, &err) == ANIMA_OK)
            return 0;
        refuse(connection, request->route->websocket ? 400 : 404, NULL, &err);
    }
    return close_early(connection);
}

/* The body ------------------------------------------------------------------------------------- */

int anima_request_on_body(anima_connection *connection, const char *bytes, size_t size)
{
    anima_http_request *request = &connection->request;
    if (!request->awaits_body)
        return 0;
    if (now(connection) > request->body_deadline)
        return -1;
#if LWS_LIBRARY_VERSION_NUMBER >= 4002000 && LWS_LIBRARY_VERSION_MAJOR < 5
    /* These versions pass on a pipelined request as part of the body, and then never end it. */
    if (request->is_sized && size > request->body_left) {
        anima_out_raw(&request->body, bytes, (size_t)request->body_left);
        anima_request_on_body_end(connection);
        return close_early(connection);
    }
#endif
    request->body_left -= size < request->body_left ? size : request->body_left;
    if (request->stage != ANIMA_REQUEST_READING)
        return 0;
    if (!request->is_chunked) {
        request->body_deadline += size / SLOWEST_BYTES_A_MILLISECOND;
        anima_out_raw(&request->body, bytes, size);
        if (request->body_left > 0)
            anima_incoming_expect(connection, size, request->body.size + request->body_left, true);
        return 0;
    }
    anima_error err;
    size_t limit = anima_listener_of(connection)->message_bytes;
    size_t before = request->body.size;
    anima_status status =
        anima_chunked_feed(&request->chunks, bytes, size, limit, &request->body, &err);
    request->body_deadline += (request->body.size - before) / SLOWEST_BYTES_A_MILLISECOND;
    if (status != ANIMA_OK) {
        refuse(connection, status == ANIMA_LIMIT ? 413 : 400, NULL, &err);
    } else if (request->chunks.place == ANIMA_CHUNKS_DONE) {
        handle(connection);
        lws_callback_on_writable(connection->wsi);
    } else {
        anima_incoming_expect(connection, request->body.size - before,
                              request->body.size + request->chunks.left, false);
    }
    return 0;
}

/* The time that the body has waited for room does not count against the client. */
void anima_request_on_room(anima_connection *connection)
{
    start_body_deadline(connection);
    lws_set_timeout(connection->wsi, PENDING_TIMEOUT_HTTP_CONTENT,
                    (int)anima_listener_of(connection)->timeout);
}

void anima_request_on_eviction(anima_connection *connection, const anima_error *why)
{
    if (connection->request.stage == ANIMA_REQUEST_READING)
        refuse(connection, 503, NULL, why);
    else /* its head is unfinished */
        anima_connection_drop(connection);
}

int anima_request_on_body_end(anima_connection *connection)
{
    anima_http_request *request = &connection->request;
    if (request->stage != ANIMA_REQUEST_NONE && !request->is_sized && !request->is_last)
        return 0; /* the end of an empty body, whose request has been handled already */
    if (!request->awaits_body || !request->is_sized || request->stage == ANIMA_REQUEST_DISCARDING)
        return close_early(connection);
    request->awaits_body = false;
    if (request->stage == ANIMA_REQUEST_READING)
        handle(connection);
    return 0;
}
