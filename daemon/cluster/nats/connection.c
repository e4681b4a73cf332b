/* Matches replies to requests, and messages to subscriptions. */
#include "daemon/cluster/nats/connection.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REPLIES ".answer."

struct anima_nats_request {
    uint64_t number, deadline;
    anima_nats_reply_handler *handle;
    void *context;
    TAILQ_ENTRY(anima_nats_request) link;
};

bool anima_nats_send(anima_nats_connection *nats, const anima_nats_outgoing *message)
{
    if (!nats->connected || message->size > nats->max_payload)
        return false;
    nats->bytes_out += message->size;
    return nats->transport.publish(nats->transport.context, message);
}

/* Requests ------------------------------------------------------------------------------------ */

bool anima_nats_send_request(anima_nats_connection *nats, anima_nats_outgoing message,
                             anima_nats_reply_handler *handle, void *context)
{
    anima_nats_request *request = malloc(sizeof *request);
    if (!request)
        return false;
    *request = (anima_nats_request){++nats->newest_number, anima_nats_now(nats) + nats->timeout,
                                    handle, context};
    char reply[2 * ANIMA_INBOX_BYTES];
    snprintf(reply, sizeof reply, "%s" REPLIES "%" PRIu64, nats->inbox, request->number);
    message.reply = reply;
    if (!anima_nats_send(nats, &message)) {
        free(request);
        return false;
    }
    TAILQ_INSERT_TAIL(&nats->requests, request, link);
    return true;
}

static void finish(anima_nats_connection *nats, anima_nats_request *request,
                   const anima_nats_message *reply, const char *failure)
{
    TAILQ_REMOVE(&nats->requests, request, link);
    anima_nats_request finished = *request;
    free(request);
    finished.handle(finished.context, reply, failure);
}

/* Replies come nearly in order, so the search is short. */
static void on_reply(void *context, const anima_nats_message *reply)
{
    anima_nats_connection *nats = context;
    uint64_t number = strtoull(strrchr(reply->subject, '.') + 1, NULL, 10);
    anima_nats_request *request = TAILQ_FIRST(&nats->requests);
    while (request && request->number < number)
        request = TAILQ_NEXT(request, link);
    if (!request || request->number != number)
        return;
    if (reply->no_responders)
        finish(nats, request, NULL, "JetStream is off, or not ready");
    else
        finish(nats, request, reply, NULL);
}

static void fail_requests(anima_nats_connection *nats, uint64_t due_by, const char *failure)
{
    anima_nats_request *oldest;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): each is unlinked before it is freed */
    while ((oldest = TAILQ_FIRST(&nats->requests)) && oldest->deadline <= due_by)
        finish(nats, oldest, NULL, failure);
}

void anima_nats_expire(anima_nats_connection *nats, uint64_t now)
{
    fail_requests(nats, now, "NATS did not answer in time");
}

/* Subscriptions ------------------------------------------------------------------------------- */

uint64_t anima_nats_subscribe(anima_nats_connection *nats, const char *subject,
                              anima_nats_message_handler *handle, void *context)
{
    uint64_t number = ++nats->newest_number;
    if (!nats->connected || !ANIMA_RESERVE(&nats->subscriptions, 1) ||
        !nats->transport.subscribe(nats->transport.context, subject, number))
        return 0;
    nats->subscriptions.items[nats->subscriptions.count++] =
        (anima_nats_subscription){number, handle, context};
    return number;
}

static anima_nats_subscription *find_subscription(const anima_nats_connection *nats,
                                                  uint64_t number)
{
    for (uint32_t i = 0; i < nats->subscriptions.count; i++)
        if (nats->subscriptions.items[i].number == number)
            return &nats->subscriptions.items[i];
    return NULL;
}

void anima_nats_unsubscribe(anima_nats_connection *nats, uint64_t number)
{
    const anima_nats_subscription *found = find_subscription(nats, number);
    if (!found)
        return;
    ANIMA_REMOVE(&nats->subscriptions, (size_t)(found - nats->subscriptions.items));
    nats->transport.unsubscribe(nats->transport.context, number);
}

void anima_nats_on_message(anima_nats_connection *nats, uint64_t number,
                           const anima_nats_message *message)
{
    const anima_nats_subscription *found = find_subscription(nats, number);
    if (!found)
        return;
    nats->bytes_in += message->size;
    found->handle(found->context, message);
}

/* Connecting ---------------------------------------------------------------------------------- */

static void hang_up(anima_nats_connection *nats)
{
    nats->connected = false;
    nats->subscriptions.count = 0;
    fail_requests(nats, UINT64_MAX, "the connection to NATS was lost");
}

void anima_nats_on_connect(anima_nats_connection *nats, size_t max_payload)
{
    char replies[2 * ANIMA_INBOX_BYTES];
    snprintf(replies, sizeof replies, "%s" REPLIES "*", nats->inbox);
    TAILQ_INIT(&nats->requests); /* no request outlives a connection */
    nats->connected = true;
    nats->max_payload = max_payload;
    anima_nats_subscribe(nats, replies, on_reply, nats);
    nats->on_change(nats->context, NULL);
}

void anima_nats_on_disconnect(anima_nats_connection *nats, const anima_error *cause)
{
    hang_up(nats);
    nats->on_change(nats->context, cause);
}

void anima_nats_close(anima_nats_connection *nats)
{
    hang_up(nats);
    free(nats->subscriptions.items);
}
