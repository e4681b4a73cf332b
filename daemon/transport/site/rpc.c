#include "daemon/transport/site/rpc.h"

#include "daemon/transport/site/authorization.h"
#include "daemon/transport/site/site.h"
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

static void hand_over(anima_connection *connection, const char *bytes, size_t size,
                      anima_rpc_answer *answer)
{
    anima_http *http = anima_http_of(connection);
    anima_service *service = http->engine->service;
    if (!connection->number)
        connection->number = anima_service_connect(service);
    bool is_post = !connection->websocket.handler;
    anima_caller caller = {.connection = connection->number,
                           .always_answer = is_post,
                           .answer = answer,
                           .target = connection,
                           .needs_token = connection->listener->needs_token,
                           .token = anima_connection_token(connection),
                           .allowance = &connection->allowance};
    anima_connection_retain(connection);
    anima_ticker_sync(http->ticker);
    anima_service_receive(service, &caller, bytes, size);
}

void anima_serve_rpc(anima_connection *connection)
{
    const anima_out *body = &connection->request.body;
    anima_read_request_token(connection);
    hand_over(connection, body->size ? body->bytes : "", body->size, answer_post);
}

void anima_http_call(anima_connection *connection, const char *request, anima_rpc_answer *answer)
{
    anima_read_request_token(connection);
    hand_over(connection, request, strlen(request), answer);
}

static void receive(anima_connection *connection, const char *bytes, size_t size)
{
    hand_over(connection, bytes, size, answer_message);
}

const anima_websocket_handler anima_rpc_websocket = {.on_open = anima_read_request_token,
                                                     .on_message = receive};

void anima_rpc_on_end(anima_connection *connection)
{
    anima_http *http = anima_http_of(connection);
    if (!connection->number || !http->engine->service)
        return;
    anima_ticker_sync(http->ticker);
    anima_service_disconnect(http->engine->service, connection->number);
}
