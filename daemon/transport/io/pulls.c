/* Brings a session's pulls to the senders, and their answers back, without the world's thread.
 *
 * The service checks a session's first pull, and any that is at all unusual. A plain pull with the
 * same token then goes straight to its stream's sender, which is nearly always on the same thread.
 * If that does not know the stream, the service gets the pull after all, and words the refusal. */
#include "daemon/transport/io/internal.h"

#include "core/base/json_fields.h"
#include "daemon/service/rpc/replies.h"
#include "protocol/json_in.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

/* These are within the least that the service's own limits can be. */
enum { LONGEST_PULL_BYTES = 512, LONGEST_ID_BYTES = 64, NESTING = 2 };

static anima_queued_message *message_of(const anima_pull *pull)
{
    return ANIMA_CONTAINER(pull, anima_queued_message, pull);
}

/* Answers -------------------------------------------------------------------------------------- */

static bool is_congested(const anima_pull *pull)
{
    const anima_session *session = message_of(pull)->session;
    return !session->closed && session->ops->is_congested(session->connection);
}

static void answer_here(anima_pull *pull, const anima_pull_answer *answer)
{
    anima_session_answer(message_of(pull), anima_pull_answer_text(pull, answer), answer->last);
}

/* A message on credit that is not the last, on its way from another thread's sender. With no
 * text, it only has the session's thread look at its socket again. */
typedef struct {
    anima_task task;
    anima_queued_message *message;
    anima_out text;
} forwarded_answer;

static void on_forwarded(anima_task *task)
{
    forwarded_answer *forwarded = (forwarded_answer *)task;
    anima_queued_message *message = forwarded->message;
    if (forwarded->text.size > 0 || forwarded->text.failed)
        anima_session_answer(message, &forwarded->text, false);
    message->session->was_congested = is_congested(&message->pull);
    anima_out_free(&forwarded->text);
    free(forwarded);
}

/* With no memory to forward a message, it is lost, which the renderer can recover from. */
static void forward(anima_queued_message *message, const anima_out *text)
{
    forwarded_answer *forwarded = malloc(sizeof *forwarded);
    if (!forwarded)
        return;
    *forwarded = (forwarded_answer){{on_forwarded}, message};
    if (text)
        anima_out_raw(&forwarded->text, text->bytes, text->size);
    anima_mailbox_post(&message->session->worker->public.mailbox, &forwarded->task);
}

static bool is_congested_from_afar(const anima_pull *pull)
{
    bool congested = message_of(pull)->session->was_congested;
    if (congested)
        forward(message_of(pull), NULL);
    return congested;
}

static void answer_from_afar(anima_pull *pull, const anima_pull_answer *answer)
{
    anima_queued_message *message = message_of(pull);
    const anima_out *text = anima_pull_answer_text(pull, answer);
    if (answer->last) {
        message->answer.failed = text->failed;
        anima_session_post_answer(message, text->bytes, text->size);
    } else {
        forward(message, text);
    }
}

/* To the sender -------------------------------------------------------------------------------- */

static anima_io_worker *worker_for(const anima_queued_message *message)
{
    anima_io *io = message->session->worker->io;
    return &io->workers[anima_sender_of_stream(message->pull.stream, io->count)];
}

static void on_declined(anima_task *task)
{
    anima_queued_message *message = ANIMA_CONTAINER(task, anima_queued_message, task);
    if (message->session->closed)
        anima_session_answer(message, &(anima_out){0}, true);
    else
        (void)anima_session_enqueue(message); /* a full queue shows with the next message */
}

/* On the sender's thread. */
static void give_to_sender(anima_task *task)
{
    anima_queued_message *message = ANIMA_CONTAINER(task, anima_queued_message, task);
    anima_io_worker *worker = worker_for(message), *home = message->session->worker;
    bool taken = anima_sender_pull(worker->sender, &message->pull);
    anima_io_keep_sending(worker);
    if (taken)
        return;
    task->run = on_declined;
    if (worker == home)
        on_declined(task);
    else
        anima_mailbox_post(&home->public.mailbox, task);
}

static void send_pull(anima_queued_message *message)
{
    anima_io_worker *worker = worker_for(message);
    bool is_here = worker == message->session->worker;
    message->pull.answer = is_here ? answer_here : answer_from_afar;
    message->pull.is_congested = is_here ? is_congested : is_congested_from_afar;
    message->task.run = give_to_sender;
    if (is_here)
        give_to_sender(&message->task);
    else
        anima_mailbox_post(&worker->public.mailbox, &message->task);
}

/* Pulls that the service has checked ----------------------------------------------------------- */

static void on_checked(anima_task *task)
{
    anima_queued_message *message = ANIMA_CONTAINER(task, anima_queued_message, task);
    anima_session *session = message->session;
    if (message->is_plain_pull) {
        session->checked.connection = message->pull.connection;
        session->checked.token = message->pull.token;
        memcpy(session->checked.token_text, message->pull_token, sizeof message->pull_token);
    }
    anima_session_end_ordering(message);
    if (session->closed)
        anima_session_answer(message, &(anima_out){0}, true);
    else
        send_pull(message);
}

void anima_session_take_pull(void *target, const anima_pull *pull)
{
    anima_queued_message *message = target;
    anima_out_free(&message->pull.response);
    message->pull = *pull;
    message->task.run = on_checked;
    anima_mailbox_post(&message->session->worker->public.mailbox, &message->task);
}

/* Plain pulls ---------------------------------------------------------------------------------- */

static bool is_text(const cJSON *item, const char *text)
{
    const char *value = cJSON_GetStringValue(item);
    return value && strcmp(value, text) == 0;
}

static bool read_whole(const cJSON *item, double least, double most, uint64_t *number)
{
    if (!cJSON_IsNumber(item) || !(item->valuedouble >= least && item->valuedouble <= most))
        return false;
    *number = (uint64_t)item->valuedouble;
    return (double)*number == item->valuedouble;
}

static bool read_params(const cJSON *params, bool takes_credit, anima_pull *pull)
{
    uint64_t credit = 1;
    bool plain = params && cJSON_IsObject(params);
    for (const cJSON *item = plain ? params->child : NULL; item && plain; item = item->next) {
        if (strcmp(item->string, "stream") == 0)
            plain = read_whole(item, 1, ANIMA_MAX_INTEGER, &pull->stream);
        else if (strcmp(item->string, "after") == 0)
            plain = read_whole(item, 0, ANIMA_MAX_INTEGER, &pull->after);
        else if (strcmp(item->string, "credit") == 0)
            plain = read_whole(item, 1, takes_credit ? ANIMA_MAX_CREDIT : 1, &credit);
        else
            plain = strcmp(item->string, "chain") == 0 && cJSON_IsBool(item);
        pull->chain |= cJSON_IsTrue(item);
    }
    pull->credit = (uint32_t)credit;
    return plain && pull->stream > 0;
}

/* Keeps the one token that a plain pull may have, from its connection or from the request. */
static bool read_token(anima_queued_message *message, const char *text)
{
    if (!text || !*text || *message->pull_token || strlen(text) >= sizeof message->pull_token)
        return false;
    memcpy(message->pull_token, text, strlen(text));
    return true;
}

static bool read_request(const cJSON *request, anima_queued_message *message)
{
    const anima_session_ops *ops = message->session->ops;
    const cJSON *id = NULL, *method = NULL, *params = NULL;
    bool plain =
        cJSON_IsObject(request) && (!message->has_token || read_token(message, message->token));
    for (const cJSON *item = plain ? request->child : NULL; item && plain; item = item->next) {
        if (strcmp(item->string, "method") == 0)
            method = item;
        else if (strcmp(item->string, "params") == 0)
            params = item;
        else if (strcmp(item->string, "id") == 0)
            plain = (id = item)->valuestring && strlen(id->valuestring) <= LONGEST_ID_BYTES;
        else if (strcmp(item->string, "token") == 0)
            plain = read_token(message, cJSON_GetStringValue(item));
        else
            plain = strcmp(item->string, "jsonrpc") == 0 && is_text(item, "2.0");
    }
    if (!plain || !is_text(method, "stream.next") || (!id && !ops->always_answer) ||
        !read_params(params, ops->is_congested, &message->pull))
        return false;
    anima_pull_set_id(&message->pull, id);
    anima_begin_response(&message->pull.response, id);
    return !message->pull.response.failed;
}

/* It compares in constant time, which is slow, unless there is no token. */
static bool has_checked_token(const anima_queued_message *message)
{
    const char *checked = message->session->checked.token_text;
    return (!*checked && !*message->pull_token) ||
           sodium_memcmp(message->pull_token, checked, sizeof message->pull_token) == 0;
}

bool anima_session_try_pull(anima_queued_message *message)
{
    const anima_session *session = message->session;
    if (message->size > LONGEST_PULL_BYTES)
        return false;
    anima_arena arena = {0};
    anima_error err;
    const cJSON *request;
    message->is_plain_pull = anima_read_json(message->bytes, message->size, NESTING, &arena,
                                             &request, &err) == ANIMA_OK &&
                             read_request(request, message);
    anima_arena_free(&arena);
    if (!message->is_plain_pull || !session->checked.connection || session->ordering > 0 ||
        !has_checked_token(message))
        return false;
    message->pull.connection = session->checked.connection;
    message->pull.token = session->checked.token;
    send_pull(message);
    return true;
}
