/* A session's own thread: taking messages in, and giving answers back to the transport. */
#include "daemon/transport/io/internal.h"

#include "daemon/service/rpc/replies.h"

#include <stdlib.h>
#include <string.h>

enum { LONG_BYTES = 64 << 10 }; /* see `take_answer` */

static void release(anima_session *session)
{
    if (--session->references > 0)
        return;
    anima_account_release(session->account);
    free(session);
}

static void on_disconnected(anima_task *task)
{
    release(ANIMA_CONTAINER(task, anima_session, on_disconnected));
}

static void on_resume(anima_task *task)
{
    anima_session *session = ANIMA_CONTAINER(task, anima_session, on_resume);
    if (anima_session_queue_resume(session) && !session->closed && session->ops->resume)
        session->ops->resume(session->connection);
}

anima_session *anima_session_open(anima_io_thread *thread, const anima_session_ops *ops,
                                  void *connection, bool needs_token)
{
    anima_session *session = malloc(sizeof *session);
    if (!session)
        return NULL;
    *session = (anima_session){.worker = (anima_io_worker *)thread,
                               .ops = ops,
                               .connection = connection,
                               .needs_token = needs_token,
                               .references = 1,
                               .on_resume = {on_resume},
                               .on_disconnected = {on_disconnected}};
    STAILQ_INIT(&session->messages);
    return session;
}

static void answer(const anima_session *session, void *target, const anima_out *text, bool last)
{
    if (text->failed)
        session->ops->answer(target, ANIMA_NO_MEMORY_RESPONSE, strlen(ANIMA_NO_MEMORY_RESPONSE),
                             last);
    else
        session->ops->answer(target, text->bytes ? text->bytes : "", text->size, last);
}

void anima_session_end_ordering(anima_queued_message *message)
{
    message->session->ordering -= message->orders_pulls;
    message->orders_pulls = false;
}

void anima_session_answer(anima_queued_message *message, const anima_out *text, bool last)
{
    const anima_session_ops *ops = message->session->ops;
    if (ops->take_answer && text == &message->answer && !text->failed && text->size > LONG_BYTES)
        ops->take_answer(message->target, &message->answer);
    else
        answer(message->session, message->target, text, last);
    if (!last)
        return;
    anima_session_end_ordering(message);
    release(message->session);
    anima_out_free(&message->answer);
    anima_out_free(&message->pull.response);
    free(message->bytes);
    free(message);
}

static void on_answered(anima_task *task)
{
    anima_queued_message *message = ANIMA_CONTAINER(task, anima_queued_message, task);
    anima_session_answer(message, &message->answer, true);
}

void anima_session_post_answer(void *target, const char *bytes, size_t size)
{
    anima_queued_message *message = target;
    if (size > 0)
        anima_out_raw(&message->answer, bytes, size);
    message->task.run = on_answered;
    anima_mailbox_post(&message->session->worker->public.mailbox, &message->task);
}

bool anima_session_enqueue(anima_queued_message *message)
{
    message->session->ordering += message->orders_pulls;
    return anima_session_queue_add(message->session, message);
}

bool anima_session_take(anima_session *session, char *bytes, size_t size, const char *token,
                        void *target)
{
    size_t token_size = token ? strlen(token) + 1 : 0;
    anima_queued_message *message = bytes ? malloc(sizeof *message + token_size) : NULL;
    if (!message) {
        free(bytes);
        answer(session, target, &(anima_out){.failed = true}, true);
        return true;
    }
    *message = (anima_queued_message){.session = session,
                                      .target = target,
                                      .bytes = bytes,
                                      .size = size,
                                      .has_token = token != NULL};
    if (token)
        memcpy(message->token, token, token_size);
    session->references++;
    /* A pull overtakes other commands, so that a renderer does not freeze while those wait. */
    bool is_about_streams = strstr(bytes, "\"stream.") != NULL;
    if (is_about_streams && anima_session_try_pull(message))
        return true;
    message->orders_pulls = is_about_streams;
    return anima_session_enqueue(message);
}

bool anima_session_receive(anima_session *session, const char *bytes, size_t size,
                           const char *token, void *target)
{
    char *copy = malloc(size + 1);
    if (copy) {
        memcpy(copy, bytes, size);
        copy[size] = '\0';
    }
    return anima_session_take(session, copy, size, token, target);
}

anima_account *anima_session_account(const anima_session *session)
{
    return session ? session->account : NULL;
}

void anima_session_close(anima_session *session)
{
    if (session)
        anima_session_queue_add(session, NULL);
}
