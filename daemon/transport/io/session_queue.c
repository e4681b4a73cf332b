/* Hands the sessions' messages to the service, one from each session in turn, between ticks. */
#include "daemon/transport/io/internal.h"

#include "daemon/service/store.h"

#include "daemon/platform/activity.h"

#include <stdlib.h>

enum {
    /* A session that has queued this much is full, until it is down to half. */
    MOST_QUEUED = 256,
    MOST_QUEUED_BYTES = 256 << 10,
    /* A flood of requests gets the world's loop for as long as the loop's other work has just
     * taken, within these bounds. */
    SHORTEST_TURN_NS = 500000,
    LONGEST_TURN_NS = 4000000,
};

static anima_session_queue *queue_of(const anima_session *session)
{
    return &session->worker->io->queue;
}

static void post_to(anima_session *session, anima_task *task)
{
    anima_mailbox_post(&session->worker->public.mailbox, task);
}

/* On the session's thread ---------------------------------------------------------------------- */

bool anima_session_queue_add(anima_session *session, anima_queued_message *message)
{
    anima_session_queue *queue = queue_of(session);
    uv_mutex_lock(&queue->lock);
    if (message) {
        STAILQ_INSERT_TAIL(&session->messages, message, link);
        session->queued++;
        session->queued_bytes += message->size;
    }
    session->closed = !message;
    session->full |= session->queued >= MOST_QUEUED || session->queued_bytes >= MOST_QUEUED_BYTES;
    if (!session->has_turn)
        STAILQ_INSERT_TAIL(&queue->sessions, session, in_turn);
    bool full = session->full, posted = queue->posted;
    session->has_turn = queue->posted = true;
    uv_mutex_unlock(&queue->lock);
    if (!posted)
        anima_mailbox_post(queue->world, &queue->turn);
    return !full;
}

static bool has_room(const anima_session *session)
{
    return session->queued <= MOST_QUEUED / 2 && session->queued_bytes <= MOST_QUEUED_BYTES / 2;
}

bool anima_session_queue_resume(anima_session *session)
{
    anima_session_queue *queue = queue_of(session);
    uv_mutex_lock(&queue->lock);
    bool room = has_room(session);
    session->full = !room;
    session->resuming = false;
    uv_mutex_unlock(&queue->lock);
    return room;
}

/* On the world's thread ------------------------------------------------------------------------ */

static void take_answer(void *target, anima_out *text)
{
    anima_queued_message *message = target;
    message->answer = *text;
    *text = (anima_out){0};
    anima_session_post_answer(message, NULL, 0);
}

static void run_message(anima_session_queue *queue, anima_queued_message *message,
                        const char *bytes)
{
    anima_session *session = message->session;
    if (!queue->service) {
        anima_session_post_answer(message, NULL, 0);
        return;
    }
    if (!session->number)
        session->number = anima_service_connect(queue->service);
    ANIMA_ACTIVITY("reading a message", .connection = session->number);
    anima_caller caller = {.connection = session->number,
                           .always_answer = session->ops->always_answer,
                           .answer = anima_session_post_answer,
                           .take_answer = take_answer,
                           .target = message,
                           .needs_token = session->needs_token,
                           .token = message->has_token ? message->token : NULL,
                           .rate_limiter = &session->rate_limiter,
                           .sender = session->worker->public.index,
                           .take_pull = anima_session_take_pull,
                           .takes_credit = session->ops->is_congested != NULL,
                           .account = &session->account};
    anima_service_receive(queue->service, &caller, bytes, message->size);
    if (session->account && !session->charge.account)
        anima_charge_set(&session->charge, session->account, ANIMA_SHARED_CONNECTIONS, 1);
}

static void disconnect(const anima_session_queue *queue, anima_session *session)
{
    if (queue->service)
        anima_service_disconnect(queue->service, session->number);
    anima_charge_release(&session->charge);
    post_to(session, &session->on_disconnected);
}

/* The service has room again for the messages of a session that sat out its turns. */
static void on_room(void *context)
{
    anima_session *session = context;
    anima_session_queue *queue = queue_of(session);
    uv_mutex_lock(&queue->lock);
    session->has_turn = session->queued > 0 || session->closed;
    if (session->has_turn)
        STAILQ_INSERT_TAIL(&queue->sessions, session, in_turn);
    bool posted = queue->posted;
    queue->posted = true;
    uv_mutex_unlock(&queue->lock);
    if (!posted)
        anima_mailbox_post(queue->world, &queue->turn);
}

static void end_turn(anima_session_queue *queue, anima_session *session, size_t size)
{
    bool sits_out = queue->service &&
                    anima_service_await_room(queue->service, session->number, on_room, session);
    uv_mutex_lock(&queue->lock);
    session->queued--;
    session->queued_bytes -= size;
    session->has_turn = session->queued > 0 || session->closed || sits_out;
    if (session->has_turn && !sits_out)
        STAILQ_INSERT_TAIL(&queue->sessions, session, in_turn);
    bool resumes = session->full && !session->resuming && has_room(session);
    session->resuming |= resumes;
    uv_mutex_unlock(&queue->lock);
    if (resumes)
        post_to(session, &session->on_resume);
}

/* Gives the next session its turn. Returns false if none has anything queued. */
static bool serve_next(anima_session_queue *queue)
{
    uv_mutex_lock(&queue->lock);
    anima_session *session = STAILQ_FIRST(&queue->sessions);
    anima_queued_message *message = session ? STAILQ_FIRST(&session->messages) : NULL;
    if (session)
        STAILQ_REMOVE_HEAD(&queue->sessions, in_turn);
    if (message)
        STAILQ_REMOVE_HEAD(&session->messages, link);
    queue->posted = session != NULL;
    uv_mutex_unlock(&queue->lock);
    if (!session)
        return false;

    if (queue->service)
        anima_ticker_sync(queue->ticker);
    if (!message) {
        disconnect(queue, session);
        return true;
    }
    char *bytes = message->bytes; /* the message itself may be freed as soon as it is answered */
    size_t size = message->size;
    message->bytes = NULL;
    run_message(queue, message, bytes);
    free(bytes);
    end_turn(queue, session, size);
    return true;
}

static void take_turns(anima_task *task)
{
    anima_session_queue *queue = ANIMA_CONTAINER(task, anima_session_queue, turn);
    if (queue->service && anima_commit_queue_catch_up(anima_service_commits(queue->service))) {
        anima_mailbox_post(queue->world, task);
        return;
    }
    uint64_t now = uv_hrtime(), waited = queue->yielded_at ? now - queue->yielded_at : 0;
    uint64_t until = now + (waited < SHORTEST_TURN_NS  ? SHORTEST_TURN_NS
                            : waited < LONGEST_TURN_NS ? waited
                                                       : LONGEST_TURN_NS);
    queue->yielded_at = 0;
    while (serve_next(queue)) {
        now = uv_hrtime();
        if (now >= until) {
            queue->yielded_at = now;
            anima_mailbox_post(queue->world, task);
            return;
        }
    }
}

anima_status anima_session_queue_init(anima_session_queue *queue, anima_mailbox *world,
                                      anima_service *service, anima_ticker *ticker,
                                      anima_error *err)
{
    *queue = (anima_session_queue){
        .turn = {take_turns}, .world = world, .service = service, .ticker = ticker};
    STAILQ_INIT(&queue->sessions);
    return uv_mutex_init(&queue->lock) == 0 ? ANIMA_OK : anima_no_memory(err);
}
