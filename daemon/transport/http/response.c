/* Writes responses, a piece at each turn of the loop. */
#include "daemon/transport/http/internal.h"

#include "core/base/digest.h"
#include "core/base/utf8.h"

#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>

enum { PIECE_BYTES = 64 << 10, VALUE_BYTES = 1024 };

static const char *reason_for(int status)
{
    static const struct {
        int status;
        const char *reason;
    } reasons[] = {
        {200, "OK"},
        {204, "No Content"},
        {304, "Not Modified"},
        {400, "Bad Request"},
        {401, "Unauthorized"},
        {403, "Forbidden"},
        {404, "Not Found"},
        {405, "Method Not Allowed"},
        {413, "Content Too Large"},
        {426, "Upgrade Required"},
        {500, "Internal Server Error"},
        {503, "Service Unavailable"},
    };
    for (size_t i = 0; i < ANIMA_COUNT(reasons); i++)
        if (reasons[i].status == status)
            return reasons[i].reason;
    return "";
}

static bool client_has_cached(const anima_connection *connection, const char *etag)
{
    char held[VALUE_BYTES];
    return etag &&
           anima_request_header(connection, WSI_TOKEN_HTTP_IF_NONE_MATCH, held, sizeof held) &&
           (strstr(held, etag) || strcmp(held, "*") == 0);
}

static void write_head(anima_connection *connection, const anima_http_response *response,
                       int status)
{
    anima_out *out = &connection->request.output;
    anima_out_format(out,
                     "HTTP/1.1 %d %s\r\nCache-Control: %s\r\nVary: Origin\r\n"
                     "X-Content-Type-Options: nosniff\r\n"
                     "Cross-Origin-Resource-Policy: same-origin\r\n%s%s",
                     status, reason_for(status), response->etag ? "private, no-cache" : "no-store",
                     connection->request.is_last ? "Connection: close\r\n" : "",
                     response->headers ? response->headers : "");
    if (response->etag)
        anima_out_format(out, "ETag: %s\r\n", response->etag);
    if (response->type && status != 304)
        anima_out_format(out, "Content-Type: %s\r\nContent-Length: %" PRIu64 "\r\n", response->type,
                         response->size);
    char origin[VALUE_BYTES];
    if (connection->request.origin_allowed &&
        anima_request_header(connection, WSI_TOKEN_ORIGIN, origin, sizeof origin))
        anima_out_format(out, "Access-Control-Allow-Origin: %s\r\n", origin);
    anima_out_raw(out, "\r\n", 2);
}

static size_t output_size(const anima_http_request *request)
{
    return request->output.size + request->taken.size;
}

/* Asks for a writable callback, and gives the client http.timeout seconds to take the output. A
 * source is taken to hold a piece, and libwebsockets another. */
static void await_client(anima_connection *connection)
{
    const anima_http_request *request = &connection->request;
    size_t held = output_size(request) + (request->source.more ? 2 * PIECE_BYTES : 0);
    anima_claim_hold(&connection->outgoing, anima_connection_owner(connection), held);
    anima_claim_progress(&connection->outgoing, request->sent);
    lws_set_timeout(connection->wsi, PENDING_TIMEOUT_USER_OK,
                    (int)anima_listener_of(connection)->timeout);
    lws_callback_on_writable(connection->wsi);
}

void anima_request_stop_source(anima_http_request *request)
{
    anima_body_source source = request->source;
    request->source = (anima_body_source){0};
    if (source.stop)
        source.stop(source.context);
}

static void take_body(anima_http_request *request, anima_out *body)
{
    request->taken = *body;
    *body = (anima_out){0};
}

static bool input_has_ended(const anima_connection *connection)
{
    char byte;
    return recv(lws_get_socket_fd(connection->wsi), &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 0;
}

void anima_respond(anima_connection *connection, const anima_http_response *response)
{
    anima_http_request *request = &connection->request;
    request->source = response->source;
    if (!connection->wsi) {
        anima_request_stop_source(request);
        return;
    }
    int status = client_has_cached(connection, response->etag) ? 304 : response->status;
    write_head(connection, response, status);
    if (status != 304 && request->method != LWSHUMETH_HEAD) {
        if (response->source.more)
            request->source_left = response->size;
        else if (response->taken)
            take_body(request, response->taken);
        else if (response->size > 0)
            anima_out_raw(&request->output, response->bytes, (size_t)response->size);
    }
    request->stage = ANIMA_REQUEST_WRITING;
    /* In either case, libwebsockets would give it no writable callback. */
    if (request->is_followed || input_has_ended(connection)) {
        anima_request_send_last(connection);
        anima_connection_drop(connection);
    } else {
        anima_incoming_pause(connection, ANIMA_PAUSE_FOR_RESPONSE, false);
        await_client(connection);
    }
}

void anima_respond_more(anima_connection *connection, const void *bytes, size_t size)
{
    if (!connection->wsi)
        return;
    anima_http_request *request = &connection->request;
    anima_out_raw(&request->output, bytes, size);
    request->source_left -= size;
    request->awaits_source = false;
    await_client(connection);
}

void anima_respond_with_bytes(anima_connection *connection, const unsigned char *bytes, size_t size,
                              const char *type, const char *headers)
{
    char etag[24];
    snprintf(etag, sizeof etag, "\"%" PRIx64 "\"", anima_digest(0, bytes, size));
    anima_respond(connection, &(anima_http_response){.status = 200,
                                                     .type = type,
                                                     .etag = etag,
                                                     .headers = headers,
                                                     .bytes = bytes,
                                                     .size = size});
}

static void respond_with(anima_connection *connection, int status, const char *headers,
                         anima_out *json)
{
    anima_out_raw(json, "\n", 1);
    anima_respond(connection, &(anima_http_response){.status = json->failed ? 500 : status,
                                                     .type = "application/json",
                                                     .headers = headers,
                                                     .bytes = json->bytes,
                                                     .size = json->failed ? 0 : json->size});
    anima_out_free(json);
}

void anima_respond_json(anima_connection *connection, anima_out *json)
{
    respond_with(connection, 200, NULL, json);
}

void anima_respond_error(anima_connection *connection, int status, const char *headers,
                         const anima_error *err)
{
    char message[3 * ANIMA_ERROR_BYTES]; /* the error may quote a path that is not UTF-8 */
    message[anima_utf8_mend(err->message, strlen(err->message), message)] = '\0';
    anima_out json = {0};
    anima_out_object(&json, NULL);
    anima_out_object(&json, "error");
    anima_out_integer(&json, "code", status);
    anima_out_text(&json, "message", message);
    anima_out_object(&json, "data");
    anima_out_text(&json, "code", anima_status_word(err->code));
    anima_out_end_object(&json);
    anima_out_end_object(&json);
    anima_out_end_object(&json);
    respond_with(connection, status, headers, &json);
}

void anima_respond_not_found(anima_connection *connection)
{
    anima_error err;
    anima_error_set(&err, ANIMA_NOT_FOUND, "there is nothing at %s", connection->request.path);
    anima_respond_error(connection, 404, NULL, &err);
}

void anima_respond_no_memory(anima_connection *connection)
{
    anima_error err;
    (void)anima_no_memory(&err);
    anima_respond_error(connection, 500, NULL, &err);
}

/* libwebsockets buffers whatever part of the piece the socket does not take. */
static bool send_piece(anima_connection *connection)
{
    anima_http_request *request = &connection->request;
    if (request->output.failed)
        return false;
    bool is_in_taken = request->sent >= request->output.size;
    const anima_out *part = is_in_taken ? &request->taken : &request->output;
    size_t at = request->sent - (is_in_taken ? request->output.size : 0);
    size_t size = part->size - at < PIECE_BYTES ? part->size - at : PIECE_BYTES;
    request->sent += size;
    return size == 0 ||
           lws_write(connection->wsi, (unsigned char *)part->bytes + at, size, LWS_WRITE_RAW) >= 0;
}

void anima_request_send_last(anima_connection *connection)
{
    const anima_http_request *request = &connection->request;
    while (request->stage == ANIMA_REQUEST_WRITING && request->sent < output_size(request) &&
           !lws_partial_buffered(connection->wsi) && send_piece(connection))
        ;
}

static int finish(anima_connection *connection)
{
    anima_http_request *request = &connection->request;
    anima_out_free(&request->output);
    anima_out_free(&request->taken);
    request->sent = 0;
    anima_claim_release(&connection->outgoing);
    if (!request->is_last) {
        anima_request_free(request);
        return lws_http_transaction_completed(connection->wsi) ? -1 : 0;
    }
    if (lws_partial_buffered(connection->wsi)) {
        lws_callback_on_writable(connection->wsi);
        return 0;
    }
    /* To close on a client that still sends would reset the connection and lose the response. */
    request->stage = ANIMA_REQUEST_DISCARDING;
    return request->awaits_body ? 0 : -1;
}

int anima_request_on_writable(anima_connection *connection)
{
    anima_http_request *request = &connection->request;
    if (request->stage == ANIMA_REQUEST_HANDLING) /* libwebsockets still waits for more chunks */
        lws_set_timeout(connection->wsi, NO_PENDING_TIMEOUT, 0);
    if (request->stage != ANIMA_REQUEST_WRITING || request->awaits_source)
        return 0;
    if (!send_piece(connection))
        return -1;
    if (request->sent < output_size(request)) {
        await_client(connection);
        return 0;
    }
    if (request->source_left == 0)
        return finish(connection);
    anima_out_clear(&request->output);
    request->sent = 0;
    request->awaits_source = true;
    request->source.more(request->source.context);
    return 0;
}
