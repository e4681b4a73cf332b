/* Takes requests for files and metrics to the world's thread and back. They are outside the method
 * table, so their tokens are checked here. */
#include "daemon/transport/site/internal.h"

#include "daemon/service/access.h"

#include <stdlib.h>

/* The session does not change while its request is being handled. */
static anima_status check_access(anima_connection *connection, const char *avatar, anima_error *err)
{
    anima_token *token;
    const anima_http_session *session = anima_connection_session(connection);
    ANIMA_TRY(anima_authenticate(anima_http_of(connection)->engine->service, session->token,
                                 session->needs_token, &token, err));
    if (!token)
        return ANIMA_OK;
    if (!avatar && !anima_grant_sees_all(&token->grant))
        return anima_fail(err, ANIMA_FORBIDDEN, "this needs a token for all avatars");
    if (avatar && !token->grant.files)
        return anima_fail(err, ANIMA_FORBIDDEN, "this token gets no files");
    return avatar ? anima_grant_check_avatar(&token->grant, avatar, err) : ANIMA_OK;
}

static void respond(anima_task *task)
{
    anima_http_query *query = ANIMA_CONTAINER(task, anima_http_query, task);
    anima_connection *connection = query->connection;
    const anima_error *refusal = &query->refusal;
    anima_connection_session(connection)->is_known |= refusal->code == ANIMA_OK;
    if (refusal->code == ANIMA_OK)
        query->respond(query, connection);
    else if (refusal->code == ANIMA_UNAUTHORIZED)
        anima_respond_error(connection, 401, "WWW-Authenticate: Bearer\r\n", refusal);
    else
        anima_respond_error(connection, refusal->code == ANIMA_IO ? 503 : 403, NULL, refusal);
    anima_connection_release(connection);
    free(query);
}

static void look_up(anima_task *task)
{
    anima_http_query *query = ANIMA_CONTAINER(task, anima_http_query, task);
    const anima_engine *engine = anima_http_of(query->connection)->engine;
    if (!engine->service)
        anima_error_set(&query->refusal, ANIMA_IO, "the daemon is stopping");
    else if (check_access(query->connection, query->avatar, &query->refusal) == ANIMA_OK)
        query->look_up(query, engine);
    task->run = respond;
    anima_mailbox_post(&anima_connection_thread(query->connection)->mailbox, task);
}

void anima_http_ask(anima_connection *connection, anima_http_query *query)
{
    query->task.run = look_up;
    query->connection = connection;
    anima_connection_retain(connection);
    anima_mailbox_post(anima_connection_thread(connection)->world, &query->task);
}
