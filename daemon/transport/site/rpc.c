/* Hands the service the JSON-RPC messages that come by POST and by WebSocket. */
#include "daemon/transport/site/internal.h"

#include "protocol/codec/format.h"

#include <stdlib.h>
#include <string.h>

static void resume(void *connection)
{
    anima_connection_resume(connection);
}

/* A message for the service. If `buffer` is not empty it holds the bytes, and they are not copied.
 */
typedef struct {
    const char *bytes;
    size_t size;
    anima_out *buffer;
} message;

/* Opens *session if need be. If that fails it returns false, and `target` gets no answer. */
static bool submit(anima_connection *connection, anima_session **session,
                   const anima_session_ops *ops, message m, void *target)
{
    const anima_http_session *client = anima_connection_session(connection);
    if (!*session)
        *session = anima_session_open(anima_connection_thread(connection), ops, connection,
                                      client->needs_token);
    if (!*session)
        return false;
    char *taken = m.buffer->size > 0 ? m.buffer->bytes : NULL;
    if (taken)
        *m.buffer = (anima_out){0};
    anima_connection_retain(connection);
    if (!(taken ? anima_session_take(*session, taken, m.size, client->token, target)
                : anima_session_receive(*session, m.bytes, m.size, client->token, target)))
        anima_connection_pause(connection);
    return true;
}

/* HTTP ----------------------------------------------------------------------------------------- */

typedef struct {
    anima_connection *connection;
    anima_rpc_answer *answer;
} http_call;

static void answer_call(void *target, const char *bytes, size_t size, bool last)
{
    (void)last; /* with no credit, there is only one answer */
    http_call *call = target;
    call->answer(call->connection, bytes, size);
    free(call);
}

static const char *type_of(const char *bytes, size_t size)
{
    return anima_is_binary_message(bytes, size) ? "application/octet-stream" : "application/json";
}

static void answer_post(void *target, const char *bytes, size_t size)
{
    anima_respond(target, &(anima_http_response){.status = size ? 200 : 204,
                                                 .type = size ? type_of(bytes, size) : NULL,
                                                 .bytes = bytes,
                                                 .size = size});
    anima_connection_release(target);
}

static void take_call_answer(void *target, anima_out *answer)
{
    http_call *call = target;
    if (call->answer != answer_post) {
        answer_call(call, answer->bytes, answer->size, true);
        return;
    }
    anima_respond(call->connection,
                  &(anima_http_response){.status = 200,
                                         .type = type_of(answer->bytes, answer->size),
                                         .size = answer->size,
                                         .taken = answer});
    anima_connection_release(call->connection);
    free(call);
}

static const anima_session_ops request_ops = {.answer = answer_call,
                                              .take_answer = take_call_answer,
                                              .resume = resume,
                                              .always_answer = true};

static void call_service(anima_connection *connection, message m, anima_rpc_answer *answer)
{
    anima_session **session = &anima_connection_session(connection)->requests;
    http_call *call = malloc(sizeof *call);
    if (call)
        *call = (http_call){connection, answer};
    if (call && submit(connection, session, &request_ops, m, call))
        return;
    free(call);
    anima_respond_no_memory(connection);
}

void anima_http_call(anima_connection *connection, const char *request, anima_rpc_answer *answer)
{
    if (anima_connection_is_open(connection))
        call_service(connection, (message){request, strlen(request), &(anima_out){0}}, answer);
}

void anima_serve_rpc(anima_connection *connection)
{
    anima_out *body = anima_request_body(connection);
    call_service(connection, (message){"", body->size, body}, answer_post);
}

/* WebSocket ------------------------------------------------------------------------------------ */

static void answer_message(void *target, const char *bytes, size_t size, bool last)
{
    if (size > 0)
        anima_websocket_send(target, bytes, size, anima_is_binary_message(bytes, size));
    if (last)
        anima_connection_release(target);
}

static void take_message_answer(void *target, anima_out *answer)
{
    anima_websocket_send_out(target, answer, anima_is_binary_message(answer->bytes, answer->size));
    anima_connection_release(target);
}

static bool is_congested(void *connection)
{
    return anima_websocket_is_congested(connection);
}

static const anima_session_ops message_ops = {.answer = answer_message,
                                              .take_answer = take_message_answer,
                                              .resume = resume,
                                              .is_congested = is_congested};

void anima_serve_rpc_message(anima_connection *connection, const char *bytes, size_t size)
{
    anima_session **session = &anima_connection_session(connection)->messages;
    message m = {bytes, size, anima_websocket_buffer(connection)};
    if (!submit(connection, session, &message_ops, m, connection))
        anima_connection_drop(connection);
}

void anima_rpc_on_end(anima_connection *connection)
{
    anima_http_session *client = anima_connection_session(connection);
    anima_session_close(client->requests);
    anima_session_close(client->messages);
    client->requests = client->messages = NULL;
}
