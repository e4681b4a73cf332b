/* The queues of routed requests, and the ways in which a request leaves its queue. */
#include "daemon/cluster/routing/internal.h"
#include "daemon/service/base/alloc.h"

#include <stdlib.h>
#include <string.h>

/* The pause before a request goes again to the node that sent it back. */
#define RETRY (20 * ANIMA_MILLISECOND)

anima_router *anima_router_new(anima_member *member, const anima_commits *commits,
                               anima_ownership *ownership, const anima_deadlines *deadlines,
                               void (*flush_relay)(void *context), void *context)
{
    anima_router *router = malloc(sizeof *router);
    if (!router)
        return NULL;
    *router = (anima_router){member,    member->service, commits, ownership,
                             deadlines, flush_relay,     context};
    TAILQ_INIT(&router->awake);
    TAILQ_INIT(&router->paused);
    return router;
}

bool anima_router_is_idle(const anima_router *router)
{
    return router->bytes == 0;
}

uint64_t anima_router_forwarded(const anima_router *router)
{
    return router->forwarded;
}

/* Queues. An empty queue is freed when it is next looked at ----------------------------------- */

static void wake(anima_router *router, anima_request_queue *queue)
{
    if (!queue || (queue->awake && !(queue->paused && queue->urgent > 0)))
        return;
    if (queue->paused)
        TAILQ_REMOVE(&router->paused, queue, link);
    queue->paused = false;
    queue->awake = true;
    TAILQ_INSERT_TAIL(&router->awake, queue, link);
    anima_request_turn(router->member);
}

void anima_router_wake(anima_router *router, const char *name)
{
    wake(router, anima_names_find(&router->remote, name));
    wake(router, anima_names_find(&router->local, name));
}

static void wake_table(anima_router *router, anima_names *table)
{
    if (table->count == 0) /* so that a burst leaves no large table to walk */
        anima_names_free(table);
    for (size_t i = 0; i < table->capacity; i++)
        wake(router, table->cells[i].thing);
}

void anima_router_wake_all(anima_router *router)
{
    wake_table(router, &router->remote);
    wake_table(router, &router->local);
}

void anima_router_after_ticks(anima_router *router)
{
    if (router->waits_for_tick)
        anima_router_wake_all(router);
    router->waits_for_tick = false;
}

static anima_request_queue *find_or_add_queue(anima_names *table, const char *name)
{
    anima_request_queue *queue = anima_names_find(table, name);
    if (queue)
        return queue;
    queue = ANIMA_NEW_NAMED(table, anima_request_queue, name, name);
    if (!queue)
        return NULL;
    TAILQ_INIT(&queue->requests);
    queue->table = table;
    return queue;
}

/* Requests ------------------------------------------------------------------------------------ */

anima_routed_request *anima_routed_add(anima_router *router, const anima_routed_request *plan)
{
    size_t size = sizeof *plan + strlen(plan->name) + strlen(plan->token) + strlen(plan->model) +
                  strlen(plan->node) + strlen(plan->text) + 5 /* their NULs */;
    anima_routed_request *routed = malloc(size);
    if (!routed)
        return NULL;
    *routed = *plan;
    routed->router = router;
    routed->size = size;
    routed->queued = anima_now(router->member);
    routed->arrival = anima_world_tick(anima_service_world(router->service));
    const char **const texts[] = {&routed->name, &routed->token, &routed->model, &routed->node,
                                  &routed->text};
    char *room = routed->bytes;
    for (size_t i = 0; i < ANIMA_COUNT(texts); i++) {
        const char *given = *texts[i];
        *texts[i] = room;
        room = stpcpy(room, given) + 1;
    }
    routed->queue =
        find_or_add_queue(routed->from ? &router->remote : &router->local, routed->name);
    if (!routed->queue) {
        free(routed);
        return NULL;
    }
    TAILQ_INSERT_TAIL(&routed->queue->requests, routed, link);
    routed->queue->urgent += !(routed->flags & ANIMA_ROUTED_MAY_PAUSE);
    router->bytes += size;
    anima_routed_decode(routed); /* at once, so that the rest of its batch waits for the audio */
    wake(router, routed->queue);
    return routed;
}

static void end_placing(anima_routed_request *routed)
{
    anima_peer_end_placing(routed->router->member, routed->placed_on);
    routed->placed_on = 0;
}

static void dequeue(anima_routed_request *routed)
{
    end_placing(routed);
    if (!routed->queue)
        return;
    routed->queue->urgent -= !(routed->flags & ANIMA_ROUTED_MAY_PAUSE);
    routed->queue->sent -= routed->sent_to != 0;
    TAILQ_REMOVE(&routed->queue->requests, routed, link);
    wake(routed->router, routed->queue);
    routed->queue = NULL;
}

void anima_batch_release(anima_batch_barrier *batch)
{
    if (batch && --batch->references == 0)
        free(batch);
}

static void free_request(anima_routed_request *routed)
{
    anima_router *router = routed->router;
    if (routed->flags & ANIMA_ROUTED_HOLDS && !routed->from)
        anima_holders_end_request(router, routed->connection);
    if (routed->batch && !(routed->flags & ANIMA_ROUTED_FOLLOWS) && --routed->batch->open == 0)
        anima_router_wake(router, ANIMA_BATCH_QUEUE);
    anima_batch_release(routed->batch);
    if (!router->closing) /* else the service may have gone */
        anima_routed_message_free(routed->prepared);
    router->bytes -= routed->size;
    free(routed);
}

void anima_routed_answer(anima_routed_request *routed, const char *reply, size_t size)
{
    dequeue(routed);
    if (routed->from)
        anima_forward_answer(routed, size > 0 ? reply : "{}", size > 0 ? size : strlen("{}"));
    else if (!routed->router->closing)
        anima_service_relay(routed->pending, reply, size);
    free_request(routed);
}

void anima_routed_refuse(anima_routed_request *routed, const anima_error *err)
{
    anima_out reply = {0};
    anima_write_routed_refusal(err, &reply);
    anima_routed_answer(routed, reply.bytes, reply.failed ? 0 : reply.size);
    anima_out_free(&reply);
}

static void on_answer(void *routed, const char *reply, size_t size)
{
    anima_routed_answer(routed, reply, size);
}

static anima_caller caller_of(anima_routed_request *routed)
{
    return (anima_caller){.connection = routed->connection,
                          .always_answer = true,
                          .answer = on_answer,
                          .target = routed,
                          .token = *routed->token ? routed->token : NULL,
                          .admitted = true};
}

void anima_routed_decode(anima_routed_request *routed)
{
    anima_router *router = routed->router;
    anima_caller caller = caller_of(routed);
    if (!routed->prepared && anima_owned_find(router->ownership, routed->name))
        routed->prepared = anima_service_prepare_routed(router->service, &caller, routed->text);
}

/* The answer frees the request and its texts. That is safe, since the service is done with the
 * texts before it answers. */
void anima_routed_run(anima_routed_request *routed)
{
    const anima_router *router = routed->router;
    dequeue(routed);
    anima_caller caller = caller_of(routed);
    if (router->waited_for_audio >= routed->queued)
        caller.waited = anima_world_tick(anima_service_world(router->service)) - routed->arrival;
    if (!anima_routed_message_run(routed->prepared, &caller))
        anima_service_receive(routed->router->service, &caller, routed->text, strlen(routed->text));
}

void anima_routed_send_back(anima_routed_request *routed)
{
    dequeue(routed);
    anima_forward_answer(routed, "", 0);
    free_request(routed);
}

void anima_routed_recall(anima_routed_request *routed)
{
    end_placing(routed);
    routed->returned_by = routed->sent_to;
    routed->retry = anima_now(routed->router->member) + RETRY;
    routed->sent_to = 0;
    routed->queue->sent--;
    wake(routed->router, routed->queue);
}

/* Requests that were sent in vain ------------------------------------------------------------- */

/* Selects the requests that went to a node, or with ANIMA_EVERY_NODE to any, in a range of
 * messages. */
typedef struct {
    anima_node_id node;
    uint64_t first_message, last_message;
    bool in_doubt;
} lost_messages;

static void recall(const anima_names *table, lost_messages lost)
{
    for (size_t i = 0; i < table->capacity; i++) {
        const anima_request_queue *queue = table->cells[i].thing;
        for (anima_routed_request *routed = queue ? TAILQ_FIRST(&queue->requests) : NULL; routed;
             routed = TAILQ_NEXT(routed, link)) {
            if (!routed->sent_to ||
                (lost.node != ANIMA_EVERY_NODE && routed->sent_to != lost.node) ||
                routed->message < lost.first_message || routed->message > lost.last_message)
                continue;
            routed->in_doubt |= lost.in_doubt;
            anima_routed_recall(routed);
        }
    }
}

void anima_router_on_node_gone(anima_router *router, anima_node_id node)
{
    recall(&router->local, (lost_messages){node, 0, UINT64_MAX, true});
}

void anima_router_on_gap(anima_router *router, anima_node_id node, uint64_t before_message)
{
    recall(&router->local, (lost_messages){node, 0, before_message - 1, true});
}

void anima_router_on_return(void *context, uint64_t message)
{
    const anima_router *router = context;
    recall(&router->local, (lost_messages){ANIMA_EVERY_NODE, message, message});
}

/* Closing ------------------------------------------------------------------------------------- */

/* Local requests are only freed, since the service refuses its own clients as it stops. */
static void dismiss(const anima_names *table)
{
    for (size_t i = 0; i < table->capacity; i++) {
        const anima_request_queue *queue = table->cells[i].thing;
        for (anima_routed_request *routed = queue ? TAILQ_FIRST(&queue->requests) : NULL, *next;
             routed; routed = next) {
            next = TAILQ_NEXT(routed, link);
            (routed->from ? anima_routed_send_back : free_request)(routed);
        }
    }
}

void anima_router_close(anima_router *router)
{
    router->closing = true;
    dismiss(&router->remote);
    dismiss(&router->local);
    anima_names_free_things(&router->remote);
    anima_names_free_things(&router->local);
    TAILQ_INIT(&router->awake);
    TAILQ_INIT(&router->paused);
    anima_forward_flush(router);
}

void anima_router_free(anima_router *router)
{
    if (!router)
        return;
    for (uint32_t i = 0; i < router->outboxes.count; i++) {
        anima_out_free(&router->outboxes.items[i].calls);
        anima_out_free(&router->outboxes.items[i].answers);
    }
    free(router->outboxes.items);
    free(router->holders.items);
    free(router->closed.items);
    free(router);
}
