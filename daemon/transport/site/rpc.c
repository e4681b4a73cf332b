/* Hands the service the JSON-RPC messages that come by POST and by WebSocket. */
#include "daemon/transport/site/internal.h"

#include "protocol/codec/format.h"

#include <string.h>

static void answer_post(void *target, const char *bytes, size_t size)
{
    anima_http_response response = {.status = size ? 200 : 204, .bytes = bytes, .size = size};
    if (size > 0)
        response.type =
            anima_is_binary_message(bytes, size) ? "application/octet-stream" : "application/json";
    anima_respond(target, &response);
    anima_connection_release(target);
}

static void answer_message(void *target, const char *bytes, size_t size)
{
    if (size > 0)
        anima_websocket_send(target, bytes, size, anima_is_binary_message(bytes, size));
    anima_connection_release(target);
}

static void submit(anima_connection *connection, const char *bytes, size_t size,
                   anima_rpc_answer *answer)
{
    anima_http_session *session = anima_connection_session(connection);
    const anima_http *http = session->context;
    if (!session->number)
        session->number = anima_service_connect(http->engine->service);
    anima_caller caller = {.connection = session->number,
                           .always_answer = answer != answer_message, /* HTTP needs a response */
                           .answer = answer,
                           .target = connection,
                           .needs_token = session->needs_token,
                           .token = session->token,
                           .rate_limiter = &session->rate_limiter};
    anima_connection_retain(connection);
    anima_ticker_sync(http->ticker);
    anima_service_receive(http->engine->service, &caller, bytes, size);
}

void anima_serve_rpc(anima_connection *connection)
{
    const anima_out *body = anima_request_body(connection);
    submit(connection, body->size ? body->bytes : "", body->size, answer_post);
}

void anima_serve_rpc_message(anima_connection *connection, const char *bytes, size_t size)
{
    submit(connection, bytes, size, answer_message);
}

void anima_http_call(anima_connection *connection, const char *request, anima_rpc_answer *answer)
{
    submit(connection, request, strlen(request), answer);
}

void anima_rpc_on_end(anima_connection *connection)
{
    const anima_http_session *session = anima_connection_session(connection);
    const anima_http *http = session->context;
    if (!session->number || !http->engine->service)
        return;
    anima_ticker_sync(http->ticker);
    anima_service_disconnect(http->engine->service, session->number);
}
