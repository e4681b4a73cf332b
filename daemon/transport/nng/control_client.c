/* A control connection on its I/O thread: its session, and the bounds on what it holds.
 *
 * NNG may read a window of bytes past the last request that the session has taken. The window does
 * not move while the session is full, so a flood waits in its sender's socket. A request that is
 * longer than the window needs room in the budget. */
#include "daemon/transport/nng/control_internal.h"

#include "daemon/platform/activity.h"
#include "daemon/platform/log.h"

#include <stdlib.h>

enum {
    WINDOW_BYTES = ANIMA_METER_FIRST_BYTES, /* and as many of replies are free of the budget */
    EXCHANGE_BYTES = 768,                   /* roughly, with what NNG allocates for it */
};

/* The most that a message of this size takes on the wire, with NNG's header and TLS's records. */
static size_t wire_bytes(size_t size)
{
    return size + size / 16 + 1024;
}

static void release(anima_control_client *client)
{
    if (--client->references == 0)
        free(client);
}

static void end(anima_control_client *client)
{
    client->ended = true;
    anima_claim_release(&client->request_claim);
    anima_claim_release(&client->reply_claim);
    anima_meter_set(client->meter, (anima_meter_setting){0});
}

static void evict(anima_control_client *client, const char *why)
{
    if (client->ended)
        return;
    anima_log(ANIMA_LOG_WARNING, "closing a control connection: %s", why);
    end(client);
    nng_pipe_close(client->pipe);
}

/* The meter and the budget --------------------------------------------------------------------- */

/* TLS hides a message's length, so its room grows in three steps. */
static size_t room_for(const anima_control *control, size_t known)
{
    size_t longest = wire_bytes(control->limits.message_bytes);
    if (!control->tls)
        return known;
    if (known <= ANIMA_SMALL_CLAIM_BYTES)
        return ANIMA_SMALL_CLAIM_BYTES;
    if (known <= longest)
        return longest;
    size_t longest_read = longest + wire_bytes(ANIMA_READ_PAST_LIMIT_BYTES);
    return known <= longest_read ? longest_read : known;
}

static void reserve_room(anima_control_client *client, anima_meter_reading now)
{
    size_t held = (size_t)(now.received - client->taken_end);
    client->reserved = room_for(client->control, held + now.wanted);
    client->progress = now.received;
    client->awaits_room = !anima_claim_reserve(
        &client->request_claim, anima_session_account(client->session), client->reserved);
    /* The budget does not count what a claim holds while it waits. */
    if (client->awaits_room && held > WINDOW_BYTES + ANIMA_SMALL_CLAIM_BYTES)
        evict(client, "its message is longer than limits.message_bytes");
}

/* Returns the count of bytes sent at which to look again, or 0. */
static uint64_t hold_replies(anima_control_client *client, uint64_t sent)
{
    size_t unsent = client->replies_end > sent ? (size_t)(client->replies_end - sent) : 0;
    if (unsent < client->queued_bytes) /* the meter counts TLS's overhead as progress */
        unsent = client->queued_bytes;
    bool holds = client->meter && unsent > WINDOW_BYTES;
    if (holds || client->holds_replies)
        anima_claim_hold(&client->reply_claim, anima_session_account(client->session),
                         holds ? unsent + (size_t)client->in_flight * EXCHANGE_BYTES : 0);
    client->holds_replies = holds;
    return holds ? sent + WINDOW_BYTES : 0;
}

/* Tells the budget what the meter has counted, and the meter what the budget allows. */
static void settle(anima_control_client *client)
{
    if (client->ended)
        return;
    anima_meter_reading now = anima_meter_read(client->meter);
    /* Requests also wait while NNG is behind with the replies, but not while the client is: it may
     * write all its requests before it reads. */
    bool nng_is_behind = client->queued_bytes > WINDOW_BYTES && !now.socket_full;
    bool may_read = !client->session_full && !client->awaits_room && !nng_is_behind;
    if (may_read && client->reserved > 0) {
        anima_claim_progress(&client->request_claim, (size_t)(now.received - client->progress));
        client->progress = now.received;
    }
    /* A request that is on its way here will move the window. */
    if (may_read && now.wanted > 0 && client->posted_end == client->taken_end &&
        now.received >= client->taken_end + WINDOW_BYTES + client->reserved)
        reserve_room(client, now);
    if (client->ended)
        return;
    anima_meter_setting setting = {.sent_mark = hold_replies(client, now.sent)};
    if (may_read && !client->awaits_room) {
        setting.limit = client->taken_end + WINDOW_BYTES + client->reserved;
        setting.received_mark = client->reserved > 0 ? now.received + 1 : 0;
    }
    anima_meter_set(client->meter, setting);
}

static void on_meter(anima_task *task)
{
    anima_control_client *client = ANIMA_CONTAINER(task, anima_control_client, on_meter);
    client->on_meter_posted = false;
    settle(client);
    release(client);
}

/* Runs on any thread. */
static void post_meter(void *context)
{
    anima_control_client *client = context;
    if (atomic_exchange(&client->on_meter_posted, true))
        return;
    client->references++;
    anima_mailbox_post(&client->thread->mailbox, &client->on_meter);
}

static void on_granted(anima_claim *claim)
{
    anima_control_client *client = ANIMA_CONTAINER(claim, anima_control_client, request_claim);
    client->awaits_room = false;
    settle(client);
}

static void on_request_evicted(anima_claim *claim, const anima_error *why)
{
    evict(ANIMA_CONTAINER(claim, anima_control_client, request_claim), why->message);
}

static void on_replies_evicted(anima_claim *claim, const anima_error *why)
{
    evict(ANIMA_CONTAINER(claim, anima_control_client, reply_claim), why->message);
}

static const anima_claim_ops request_ops = {on_granted, on_request_evicted};
static const anima_claim_ops reply_ops = {.evicted = on_replies_evicted};

/* Requests and replies ------------------------------------------------------------------------- */

static void evict_if_not_reading(anima_control_client *client)
{
    if (client->in_flight > client->control->limits.in_flight)
        evict(client, "it does not read its replies, and is past limits.in_flight");
    else if (client->queued_bytes > client->control->limits.unsent_bytes)
        evict(client, "it does not read its replies, and is past limits.unsent_bytes");
}

/* Sends `taken` if it is not NULL, and else the bytes. */
static void reply(anima_exchange *e, const char *bytes, size_t size, anima_out *taken)
{
    anima_control_client *client = e->client;
    evict_if_not_reading(client);
    anima_meter_reading now = anima_meter_read(client->meter);
    if (size == 0 || client->ended || now.input_ended) {
        anima_exchange_retire(e);
        return;
    }
    if (!(taken ? anima_exchange_reply_long(e, taken) : anima_exchange_reply(e, bytes, size)))
        return;
    client->replies_end = (client->replies_end > now.sent ? client->replies_end : now.sent) + size;
    if (client->replies_end - now.sent > WINDOW_BYTES)
        post_meter(client);
}

static void on_answer(void *target, const char *bytes, size_t size, bool last)
{
    (void)last; /* the session has no credit */
    reply(target, bytes, size, NULL);
}

static void on_long_answer(void *target, anima_out *answer)
{
    reply(target, NULL, answer->size, answer);
}

static void on_resume(void *connection)
{
    anima_control_client *client = connection;
    client->session_full = false;
    anima_claim_release(&client->request_claim);
    settle(client);
}

static const anima_session_ops session_ops = {
    .answer = on_answer, .take_answer = on_long_answer, .resume = on_resume, .always_answer = true};

/* The service refuses a message that is too long by its size alone, so the rest is not copied. */
static void pass_to_session(anima_control_client *client, anima_exchange *e, nng_msg *request)
{
    size_t size = nng_msg_len(request), too_long = client->control->limits.message_bytes + 1;
    if (!client->session)
        client->session =
            anima_session_open(client->thread, &session_ops, client, client->control->needs_token);
    if (!client->session) {
        evict(client, "out of memory");
        anima_exchange_retire(e);
    } else if (!anima_session_receive(client->session, nng_msg_body(request),
                                      size < too_long ? size : too_long, NULL, e)) {
        client->session_full = true;
    }
}

/* A request that fills the session keeps its room in the budget until the service has read it. */
static void on_request(anima_task *task)
{
    anima_exchange *e = ANIMA_CONTAINER(task, anima_exchange, task);
    ANIMA_ACTIVITY("reading the control socket");
    anima_control_client *client = e->client;
    nng_msg *request = e->request;
    client->in_mailbox--;
    client->taken_end = e->request_end;
    evict_if_not_reading(client);
    pass_to_session(client, e, request);
    nng_msg_free(request);
    if (client->reserved > 0 && client->session_full && !client->awaits_room && !client->ended)
        anima_claim_finish(&client->request_claim);
    else if (client->reserved > 0)
        anima_claim_release(&client->request_claim);
    client->reserved = 0;
    client->awaits_room = false;
    settle(client);
    anima_exchanges_trim(client->control);
}

/* Where a request ends is known only roughly, so this errs towards the bytes that follow it. */
void anima_control_client_post_request(anima_control_client *client, anima_exchange *e)
{
    uint64_t received = anima_meter_read(client->meter).received;
    uint64_t furthest = client->posted_end + wire_bytes(nng_msg_len(e->request));
    client->posted_end = e->request_end = received < furthest ? received : furthest;
    client->references++;
    client->in_flight++;
    e->client = client;
    e->task.run = on_request;
    /* A lone request, as a renderer's pull is, need not wait behind other connections' floods. */
    if (client->in_mailbox++ == 0)
        anima_mailbox_post_urgent(&client->thread->mailbox, &e->task);
    else
        anima_mailbox_post(&client->thread->mailbox, &e->task);
}

/* Opening and closing -------------------------------------------------------------------------- */

static void on_close(anima_task *task)
{
    anima_control_client *client = ANIMA_CONTAINER(task, anima_control_client, on_close);
    end(client);
    anima_meter_release(client->meter);
    client->meter = NULL;
    anima_session_close(client->session);
    anima_exchanges_trim(client->control);
    release(client);
}

anima_control_client *anima_control_client_new(anima_control *control, nng_pipe pipe,
                                               anima_io_thread *thread)
{
    anima_control_client *client = malloc(sizeof *client);
    if (!client)
        return NULL;
    *client = (anima_control_client){control,
                                     thread,
                                     pipe,
                                     .references = 1,
                                     .on_meter = {on_meter},
                                     .on_close = {on_close},
                                     .on_meter_posted = true, /* until the client is whole */
                                     .request_claim = {thread, &request_ops},
                                     .reply_claim = {thread, &reply_ops}};
    client->meter = anima_meter_claim(pipe, post_meter, client);
    client->posted_end = client->taken_end = anima_meter_read(client->meter).received;
    client->references++;
    anima_mailbox_post(&thread->mailbox, &client->on_meter);
    return client;
}

void anima_control_client_post_close(anima_control_client *client)
{
    anima_mailbox_post(&client->thread->mailbox, &client->on_close);
}

void anima_control_client_end_request(anima_control_client *client, size_t reply_bytes)
{
    size_t before = atomic_fetch_sub(&client->queued_bytes, reply_bytes);
    if (before > WINDOW_BYTES && before - reply_bytes <= WINDOW_BYTES)
        post_meter(client);
    client->in_flight--;
    release(client);
}
