/* Sends requests and their answers between nodes. In each turn a node gets at most one message of
 * calls (forwarded requests) and one of answers.
 *
 * A message of calls carries its own number and that of the one before, so the receiver sees when
 * one was lost. It then reports the gap. It also sends back each request that follows a request
 * from before the gap, since running it could break their order. */
#include "daemon/cluster/nats/packing.h"
#include "daemon/cluster/routing/internal.h"

/* The receiver gives up on a request this much sooner than the sender, so that no request runs
 * after its client was told that it failed. */
#define REMOTE_MARGIN (ANIMA_SECOND / 2)

/* NULL when memory runs out, which has the same effect as a lost message. */
static anima_node_outbox *outbox_for(anima_router *router, anima_node_id to)
{
    for (uint32_t i = 0; i < router->outboxes.count; i++)
        if (router->outboxes.items[i].to == to)
            return &router->outboxes.items[i];
    if (!ANIMA_APPEND(&router->outboxes, (anima_node_outbox){to, ++router->newest_number}))
        return NULL;
    return &router->outboxes.items[router->outboxes.count - 1];
}

/* As outbox_for, and starts the message of calls. NULL too if the node has gone. */
static anima_node_outbox *begin_calls(anima_router *router, anima_node_id to)
{
    anima_peer *peer = anima_peer_of(router->member, to);
    anima_node_outbox *outbox = peer ? outbox_for(router, to) : NULL;
    if (outbox && outbox->calls.size == 0) {
        anima_put_uint(&outbox->calls, outbox->number);
        anima_put_uint(&outbox->calls, peer->last_sent);
        peer->last_sent = outbox->number;
    }
    anima_request_turn(router->member);
    return outbox;
}

void anima_forward_request(anima_routed_request *routed, anima_node_id to, uint64_t ahead_message)
{
    anima_router *router = routed->router;
    anima_node_outbox *outbox = begin_calls(router, to);
    routed->sent_to = to;
    routed->queue->sent++;
    routed->number = ++router->newest_number;
    router->forwarded++;
    if (!outbox)
        return;
    routed->message = outbox->number;
    anima_tick last_tick =
        anima_deadlines_upcoming(router->deadlines, routed->deadline - REMOTE_MARGIN);
    const uint64_t numbers[] = {routed->number,
                                routed->flags,
                                routed->connection,
                                routed->revision,
                                (uint64_t)routed->not_before,
                                (uint64_t)last_tick,
                                ahead_message};
    const char *const texts[] = {routed->name, routed->token, routed->model, routed->node,
                                 routed->text};
    for (size_t i = 0; i < ANIMA_COUNT(numbers); i++)
        anima_put_uint(&outbox->calls, numbers[i]);
    for (size_t i = 0; i < ANIMA_COUNT(texts); i++)
        anima_pack_text(&outbox->calls, texts[i]);
}

static anima_tick read_tick(anima_cursor *cursor)
{
    uint64_t tick = anima_unpack_number(cursor);
    cursor->failed |= tick > (uint64_t)ANIMA_MAX_INTEGER;
    return cursor->failed ? 0 : (anima_tick)tick;
}

static void report_gap(anima_router *router, anima_node_id to, uint64_t before_message)
{
    anima_bus_send_numbers(router->member->bus, to, ANIMA_BUS_GAP, &before_message, 1);
}

/* Answers may have been lost too, so the next message from each node counts as after a gap. */
void anima_router_on_connect(anima_router *router)
{
    for (uint32_t i = 0; i < router->member->peers.count; i++)
        router->member->peers.items[i].last_received = UINT64_MAX;
    report_gap(router, ANIMA_EVERY_NODE, 0);
}

/* With 0, the other node has just reconnected. It needs a message of calls to learn where the gap
 * ends, so it gets one even if that is empty. */
static void on_gap(void *router, anima_node_id from, const char *bytes, size_t size)
{
    uint64_t before_message = anima_unpack_number(&(anima_cursor){bytes, size});
    if (before_message > 0)
        anima_router_on_gap(router, from, before_message);
    else
        begin_calls(router, from);
}

/* Reports any gap. Returns the number of the first message since the last gap. */
static uint64_t read_head(anima_router *router, anima_node_id from, anima_cursor *cursor)
{
    uint64_t number = anima_unpack_number(cursor), previous = anima_unpack_number(cursor);
    anima_peer *peer = anima_peer_of(router->member, from);
    if (!peer)
        return number;
    if (previous != peer->last_received) {
        peer->unbroken_since = number;
        anima_forward_flush(router); /* answers go first, so that their requests are not in doubt */
        report_gap(router, from, number);
    }
    peer->last_received = number;
    return peer->unbroken_since;
}

static void refuse_for_room(const anima_routed_request *remote)
{
    anima_out reply = {0};
    anima_write_routed_refusal(
        &(anima_error){ANIMA_LIMIT, "too many requests wait at its avatar's node"}, &reply);
    if (!reply.failed)
        anima_forward_answer(remote, reply.bytes, reply.size);
    anima_out_free(&reply);
}

static void on_calls(void *context, anima_node_id from, const char *bytes, size_t size)
{
    anima_router *router = context;
    anima_cursor cursor = {bytes, size};
    uint64_t unbroken_since = read_head(router, from, &cursor);
    while (anima_cursor_has_more(&cursor)) {
        anima_routed_request plan = {router, .from = from, .number = anima_unpack_number(&cursor)};
        plan.flags = anima_unpack_number(&cursor);
        plan.connection = anima_unpack_number(&cursor);
        plan.revision = anima_unpack_number(&cursor);
        plan.not_before = read_tick(&cursor);
        anima_tick last_tick = read_tick(&cursor);
        uint64_t ahead_message = anima_unpack_number(&cursor);
        const char **const texts[] = {&plan.name, &plan.token, &plan.model, &plan.node, &plan.text};
        for (size_t i = 0; i < ANIMA_COUNT(texts); i++)
            *texts[i] = anima_unpack_text(&cursor);
        if (cursor.failed || !from || !router->member->started)
            return;
        plan.deadline = anima_deadline_of(router->deadlines, last_tick);
        if (ahead_message > 0 && ahead_message < unbroken_since)
            anima_forward_answer(&plan, "", 0);
        else if (router->bytes > ANIMA_MAX_ROUTED_BYTES || !anima_routed_add(router, &plan))
            refuse_for_room(&plan);
    }
}

void anima_forward_answer(const anima_routed_request *remote, const char *reply, size_t size)
{
    anima_node_outbox *outbox = outbox_for(remote->router, remote->from);
    if (!outbox)
        return;
    anima_put_uint(&outbox->answers, remote->number);
    anima_pack_text(&outbox->answers, remote->name);
    anima_pack_bytes(&outbox->answers, reply, size);
    anima_request_turn(remote->router->member);
}

static void on_answers(void *context, anima_node_id from, const char *bytes, size_t size)
{
    const anima_router *router = context;
    for (anima_cursor cursor = {bytes, size}; anima_cursor_has_more(&cursor);) {
        uint64_t number = anima_unpack_number(&cursor);
        const anima_request_queue *queue =
            anima_names_find(&router->local, anima_unpack_text(&cursor));
        size_t reply_size;
        const char *reply = anima_unpack_bytes(&cursor, &reply_size);
        anima_routed_request *routed =
            queue && !cursor.failed ? TAILQ_FIRST(&queue->requests) : NULL;
        while (routed && (routed->number != number || routed->sent_to != from))
            routed = TAILQ_NEXT(routed, link);
        if (routed && reply_size > 0)
            anima_routed_answer(routed, reply, reply_size);
        else if (routed)
            anima_routed_recall(routed);
    }
}

void anima_forward_flush(anima_router *router)
{
    if (router->outboxes.count > 0)
        router->flush_relay(router->context);
    while (router->outboxes.count > 0) {
        anima_node_outbox outbox = router->outboxes.items[--router->outboxes.count];
        if (outbox.answers.size > 0 && !outbox.answers.failed)
            anima_bus_send(router->member->bus, outbox.to, ANIMA_BUS_ANSWERS, outbox.answers.bytes,
                           outbox.answers.size);
        if (outbox.calls.failed ||
            (outbox.calls.size > 0 &&
             !anima_bus_send_tagged(router->member->bus, outbox.to, ANIMA_BUS_CALLS,
                                    outbox.calls.bytes, outbox.calls.size, outbox.number)))
            anima_router_on_return(router, outbox.number);
        anima_out_free(&outbox.calls);
        anima_out_free(&outbox.answers);
    }
}

void anima_router_listen(anima_router *router)
{
    anima_bus_listen(router->member->bus, ANIMA_BUS_CALLS, on_calls, router);
    anima_bus_listen(router->member->bus, ANIMA_BUS_ANSWERS, on_answers, router);
    anima_bus_listen(router->member->bus, ANIMA_BUS_GAP, on_gap, router);
    anima_bus_listen(router->member->bus, ANIMA_BUS_CONNECTIONS, anima_holders_on_message, router);
    anima_bus_listen_for_returns(router->member->bus, anima_router_on_return, router);
}
