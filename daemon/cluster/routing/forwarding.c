/* Errands and their answers as letters: one of each kind to a node in a turn.
 *
 * A letter of calls gives its number and that of the one before, so its reader sees when any was
 * lost. It then says so, and sends back each call that follows one from before the gap. */
#include "daemon/cluster/nats/packing.h"
#include "daemon/cluster/state.h"

/* A visitor gives up this much sooner than its sender, so that none runs after that has. */
#define VISITORS_MARGIN (ANIMA_SECOND / 2)

/* NULL when memory runs out, which is as if the letter were lost. */
static anima_node_outbox *mailbag_for(anima_router *router, anima_node_id to)
{
    for (uint32_t i = 0; i < router->mailbags.count; i++)
        if (router->mailbags.items[i].to == to)
            return &router->mailbags.items[i];
    if (!ANIMA_RESERVE(&router->mailbags, 1))
        return NULL;
    router->mailbags.items[router->mailbags.count] =
        (anima_node_outbox){to, ++router->newest_number};
    return &router->mailbags.items[router->mailbags.count++];
}

/* Likewise, with a letter of calls begun. */
static anima_node_outbox *begin_calls(anima_cluster *cluster, anima_node_id to)
{
    anima_peer *peer = anima_peer_of(cluster, to);
    anima_node_outbox *bag = peer ? mailbag_for(&cluster->router, to) : NULL;
    if (bag && bag->calls.size == 0) {
        anima_put_uint(&bag->calls, bag->number);
        anima_put_uint(&bag->calls, peer->letter_out);
        peer->letter_out = bag->number;
    }
    anima_cluster_stir(cluster);
    return bag;
}

void anima_forward_request(anima_routed_request *errand, anima_node_id to, uint64_t ahead_letter)
{
    anima_cluster *cluster = errand->cluster;
    anima_node_outbox *bag = begin_calls(cluster, to);
    errand->sent_to = to;
    errand->route->sent++;
    errand->number = ++cluster->router.newest_number;
    cluster->forwarded++;
    if (!bag)
        return;
    errand->letter = bag->number;
    anima_tick last_tick = anima_deadlines_upcoming(&cluster->host.ticker->deadlines,
                                                    errand->deadline - VISITORS_MARGIN);
    const uint64_t numbers[] = {errand->number,
                                errand->flags,
                                errand->connection,
                                errand->revision,
                                (uint64_t)errand->not_before,
                                (uint64_t)last_tick,
                                ahead_letter};
    const char *const texts[] = {errand->name, errand->token, errand->model, errand->node,
                                 errand->text};
    for (size_t i = 0; i < ANIMA_COUNT(numbers); i++)
        anima_put_uint(&bag->calls, numbers[i]);
    for (size_t i = 0; i < ANIMA_COUNT(texts); i++)
        anima_pack_text(&bag->calls, texts[i]);
}

static anima_tick read_tick(anima_cursor *cursor)
{
    uint64_t tick = anima_unpack_number(cursor);
    cursor->failed |= tick > (uint64_t)ANIMA_MAX_INTEGER;
    return cursor->failed ? 0 : (anima_tick)tick;
}

static void tell_of_gap(anima_cluster *cluster, anima_node_id to, uint64_t before_letter)
{
    anima_post_send_numbers(cluster->post, to, ANIMA_LETTER_GAP, &before_letter, 1);
}

/* Answers may have been lost too, so the next letter from each node counts as after a gap. */
void anima_router_on_connect(anima_cluster *cluster)
{
    for (uint32_t i = 0; i < cluster->leases.peers.count; i++)
        cluster->leases.peers.items[i].letter_in = UINT64_MAX;
    tell_of_gap(cluster, ANIMA_EVERY_NODE, 0);
}

/* With 0, the node does not yet know where the gap ends, and needs a letter to tell. */
static void on_gap(void *cluster, anima_node_id from, const char *bytes, size_t size)
{
    uint64_t before_letter = anima_unpack_number(&(anima_cursor){bytes, size});
    if (before_letter > 0)
        anima_router_on_gap(cluster, from, before_letter);
    else
        begin_calls(cluster, from);
}

/* The oldest letter that a call in this one may follow. */
static uint64_t read_head(anima_cluster *cluster, anima_node_id from, anima_cursor *cursor)
{
    uint64_t number = anima_unpack_number(cursor), previous = anima_unpack_number(cursor);
    anima_peer *peer = anima_peer_of(cluster, from);
    if (!peer)
        return number;
    if (previous != peer->letter_in) {
        peer->unbroken_since = number;
        anima_forward_flush(cluster); /* what has been answered is in no doubt */
        tell_of_gap(cluster, from, number);
    }
    peer->letter_in = number;
    return peer->unbroken_since;
}

static void refuse_for_room(const anima_routed_request *visitor)
{
    anima_out reply = {0};
    anima_write_routed_refusal(
        &(anima_error){ANIMA_LIMIT, "too many requests wait at its avatar's node"}, &reply);
    if (!reply.failed)
        anima_forward_answer(visitor, reply.bytes, reply.size);
    anima_out_free(&reply);
}

static void on_calls(void *context, anima_node_id from, const char *bytes, size_t size)
{
    anima_cluster *cluster = context;
    anima_cursor cursor = {bytes, size};
    uint64_t unbroken_since = read_head(cluster, from, &cursor);
    while (anima_cursor_has_more(&cursor)) {
        anima_routed_request plan = {cluster, .from = from, .number = anima_unpack_number(&cursor)};
        plan.flags = anima_unpack_number(&cursor);
        plan.connection = anima_unpack_number(&cursor);
        plan.revision = anima_unpack_number(&cursor);
        plan.not_before = read_tick(&cursor);
        anima_tick last_tick = read_tick(&cursor);
        uint64_t ahead_letter = anima_unpack_number(&cursor);
        const char **const texts[] = {&plan.name, &plan.token, &plan.model, &plan.node, &plan.text};
        for (size_t i = 0; i < ANIMA_COUNT(texts); i++)
            *texts[i] = anima_unpack_text(&cursor);
        if (cursor.failed || !from || !cluster->started)
            return;
        plan.deadline = anima_deadline_of(&cluster->host.ticker->deadlines, last_tick);
        if (ahead_letter > 0 && ahead_letter < unbroken_since)
            anima_forward_answer(&plan, "", 0);
        else if (cluster->router.bytes > ANIMA_MAX_ROUTED_BYTES ||
                 !anima_routed_add(cluster, &plan))
            refuse_for_room(&plan);
    }
}

void anima_forward_answer(const anima_routed_request *visitor, const char *reply, size_t size)
{
    anima_node_outbox *bag = mailbag_for(&visitor->cluster->router, visitor->from);
    if (!bag)
        return;
    anima_put_uint(&bag->answers, visitor->number);
    anima_pack_text(&bag->answers, visitor->name);
    anima_pack_bytes(&bag->answers, reply, size);
    anima_cluster_stir(visitor->cluster);
}

static void on_answers(void *context, anima_node_id from, const char *bytes, size_t size)
{
    const anima_cluster *cluster = context;
    for (anima_cursor cursor = {bytes, size}; anima_cursor_has_more(&cursor);) {
        uint64_t number = anima_unpack_number(&cursor);
        const anima_request_queue *route =
            anima_names_find(&cluster->router.own, anima_unpack_text(&cursor));
        size_t reply_size;
        const char *reply = anima_unpack_bytes(&cursor, &reply_size);
        anima_routed_request *errand =
            route && !cursor.failed ? TAILQ_FIRST(&route->errands) : NULL;
        while (errand && (errand->number != number || errand->sent_to != from))
            errand = TAILQ_NEXT(errand, link);
        if (errand && reply_size > 0)
            anima_routed_answer(errand, reply, reply_size);
        else if (errand)
            anima_routed_recall(errand);
    }
}

void anima_forward_flush(anima_cluster *cluster)
{
    anima_router *router = &cluster->router;
    if (router->mailbags.count > 0 && cluster->relay)
        anima_relay_flush(cluster->relay);
    while (router->mailbags.count > 0) {
        anima_node_outbox bag = router->mailbags.items[--router->mailbags.count];
        if (bag.answers.size > 0 && !bag.answers.failed)
            anima_post_send(cluster->post, bag.to, ANIMA_LETTER_ANSWERS, bag.answers.bytes,
                            bag.answers.size);
        if (bag.calls.failed ||
            (bag.calls.size > 0 &&
             !anima_post_send_tagged(cluster->post, bag.to, ANIMA_LETTER_CALLS, bag.calls.bytes,
                                     bag.calls.size, bag.number)))
            anima_router_on_return(cluster, bag.number);
        anima_out_free(&bag.calls);
        anima_out_free(&bag.answers);
    }
}

void anima_calls_init(anima_cluster *cluster)
{
    anima_post_listen(cluster->post, ANIMA_LETTER_CALLS, on_calls, cluster);
    anima_post_listen(cluster->post, ANIMA_LETTER_ANSWERS, on_answers, cluster);
    anima_post_listen(cluster->post, ANIMA_LETTER_GAP, on_gap, cluster);
    anima_post_listen_for_returns(cluster->post, anima_router_on_return, cluster);
}
