/* Decides each queued request's next hop. No request overtakes an earlier one of its queue. */
#include "daemon/cluster/ownership/placement.h"
#include "daemon/cluster/routing/internal.h"

#include <stdlib.h>
#include <string.h>

/* Between two tries to claim a name, or to have it handed over. */
#define RETRY (50 * ANIMA_MILLISECOND)

/* How long a request for a local device waits for its avatar to be moved here. */
#define FETCH_TIMEOUT (3 * ANIMA_SECOND)

/* One turn runs or claims this many for the queues that have just been woken, and as many for those
 * that were paused. Only the changes of a batch go beyond that, since they land in one tick. */
enum { STEPS_IN_A_TURN = 32 };

/* Run it here, forward it, leave it queued, send it back to its sender, or refuse it. */
typedef enum { HERE, THERE, WAIT, BACK, REFUSE } hop;

/* One pass over one queue. */
typedef struct {
    anima_router *router;
    anima_routed_request *routed;
    anima_node_id ahead;    /* the node that earlier, unanswered requests went to, or 0 */
    uint64_t ahead_message; /* the oldest message that those went in */
    uint32_t ahead_count;
    uint64_t now;
    anima_node_id to;   /* for THERE */
    bool places;        /* a new avatar is to be made on `to` */
    const char *reason; /* for WAIT */
    anima_error why;    /* for REFUSE */
} queue_pass;

static bool is(const queue_pass *pass, unsigned flag)
{
    return pass->routed->flags & flag;
}

static anima_placement need_of(const anima_routed_request *routed)
{
    return (anima_placement){routed->model, *routed->node ? routed->node : NULL};
}

static hop wait_because(queue_pass *pass, const char *reason)
{
    pass->reason = reason;
    return WAIT;
}

static hop refuse_for_nats(queue_pass *pass)
{
    (void)anima_fail_for_nats(pass->router->member, &pass->why);
    return REFUSE;
}

static bool may_retry(const queue_pass *pass)
{
    if (pass->now < pass->routed->retry)
        return false;
    pass->routed->retry = pass->now + RETRY;
    return true;
}

/* A remote request never goes on to a third node, since its sender alone keeps the order. */
static hop go_to(queue_pass *pass, anima_node_id node)
{
    if (pass->routed->from)
        return BACK;
    if (!pass->router->member->nats.connected)
        return refuse_for_nats(pass);
    if (node == pass->routed->returned_by && pass->now < pass->routed->retry)
        return wait_because(pass, "its node does not answer");
    pass->to = node;
    return THERE;
}

static void count_step(anima_router *router)
{
    router->steps_left -= router->steps_left > 0;
}

static hop claim(queue_pass *pass)
{
    if (!pass->router->member->active)
        return refuse_for_nats(pass);
    if (!pass->ahead && may_retry(pass)) {
        count_step(pass->router);
        anima_claim(pass->router->ownership, pass->routed->name, is(pass, ANIMA_ROUTED_CREATES));
    }
    return wait_because(pass, "its avatar could not be claimed");
}

/* If no node has the model, the request runs here to get its error, since this node may know why
 * the model did not load. */
static hop fail_to_place(queue_pass *pass)
{
    const anima_world *world = anima_service_world(pass->router->service);
    anima_model *model;
    anima_error unknown;
    if (pass->why.code == ANIMA_LIMIT && anima_is_placing(pass->router->ownership))
        return wait_because(pass, "the nodes are nearly full");
    bool explains = pass->why.code == ANIMA_UNKNOWN_MODEL && !*pass->routed->node &&
                    anima_world_model(world, pass->routed->model, &model, &unknown) != ANIMA_OK;
    return explains ? HERE : REFUSE;
}

/* A name that is reserved here first moves to a node that suits its new avatar. */
static hop create_on_owned(queue_pass *pass, anima_owned *owned)
{
    anima_router *router = pass->router;
    anima_placement need = need_of(pass->routed);
    anima_peer *target;
    if (anima_service_model_of(router->service, pass->routed->name) ||
        anima_service_expects(router->service, pass->routed->name) ||
        anima_check_placement(router->ownership, anima_own_peer(router->member), need,
                              &pass->why) == ANIMA_OK)
        return HERE;
    need.has_record = true;
    if (anima_place_avatar(router->ownership, need, &target, &pass->why) != ANIMA_OK)
        return fail_to_place(pass);
    anima_move_begin(owned, target);
    return wait_because(pass, "its name is moving to another node");
}

static hop hop_for_owned(queue_pass *pass, anima_owned *owned)
{
    anima_router *router = pass->router;
    if (anima_owned_is_claiming(owned) && router->member->active)
        return wait_because(pass, "NATS has not let this node take its avatar");
    if (!anima_owned_accepts_commands(owned))
        return router->member->active ? wait_because(pass, "its avatar is moving to another node")
                                      : refuse_for_nats(pass);
    if (pass->routed->not_before > anima_world_tick(anima_service_world(router->service))) {
        router->waits_for_tick = true;
        return wait_because(pass, "its node has fallen behind");
    }
    anima_routed_decode(pass->routed);
    if (anima_service_is_preparing(router->service, pass->routed->connection)) {
        router->waited_for_audio = anima_now(router->member);
        router->waits_for_tick = true; /* the audio's own request may time out, and wake nothing */
        return wait_because(pass, "audio or motions from its connection are still being read");
    }
    return is(pass, ANIMA_ROUTED_CREATES) && !pass->ahead ? create_on_owned(pass, owned) : HERE;
}

/* A read from NATS of a name that the map lacks. */
typedef struct {
    anima_router *router;
    uint64_t began;
    char name[];
} name_lookup;

static void on_looked_up(void *context, const anima_kv_result *result)
{
    name_lookup *self = context;
    anima_router *router = self->router;
    const anima_kv_entry *entry = &result->entry;
    anima_request_queue *queue = anima_names_find(&router->local, self->name);
    anima_note note;
    if (queue)
        queue->looks_up = false;
    if (entry->exists && anima_note_read(entry->note, entry->revision, &note))
        anima_ownership_learn(router->ownership, self->name, &note, entry->revision);
    else if (queue && result->outcome == ANIMA_KV_DONE)
        queue->absent_at = self->began;
    anima_router_wake(router, self->name);
    free(self);
}

static void look_up(anima_router *router, anima_request_queue *queue)
{
    size_t size = strlen(queue->name) + 1;
    anima_kv_key key;
    if (!anima_kv_key_make(&key, ANIMA_AVATAR_PREFIX, queue->name)) {
        queue->absent_at = UINT64_MAX;
        anima_router_wake(router, queue->name);
        return;
    }
    name_lookup *self = malloc(sizeof *self + size);
    if (!self)
        return;
    *self = (name_lookup){router, anima_now(router->member)};
    memcpy(self->name, queue->name, size);
    queue->looks_up = true;
    anima_kv_read(&router->member->avatar_bucket, key.text, on_looked_up, self);
}

/* The map may be behind, so a request runs here, to be told that there is no such avatar, only once
 * NATS has said so too. */
static hop confirm_absence(queue_pass *pass)
{
    anima_request_queue *queue = pass->routed->queue;
    if (queue->absent_at >= pass->routed->queued)
        return HERE;
    if (!pass->router->member->active)
        return refuse_for_nats(pass);
    if (!queue->looks_up && may_retry(pass))
        look_up(pass->router, queue);
    return wait_because(pass, "NATS has not said whether its avatar exists");
}

static hop hop_for_unlisted(queue_pass *pass)
{
    anima_router *router = pass->router;
    anima_peer *peer = anima_own_peer(router->member);
    if (pass->ahead && !is(pass, ANIMA_ROUTED_FETCHES))
        return go_to(pass, pass->ahead);
    if (!is(pass, ANIMA_ROUTED_CREATES))
        return pass->routed->from ? BACK : confirm_absence(pass);
    if (!router->member->active)
        return refuse_for_nats(pass);
    if (pass->routed->from)
        return anima_check_placement(router->ownership, peer, need_of(pass->routed), &pass->why) ==
                       ANIMA_OK
                   ? claim(pass)
                   : BACK;
    if (anima_place_avatar(router->ownership, need_of(pass->routed), &peer, &pass->why) != ANIMA_OK)
        return fail_to_place(pass);
    pass->places = true;
    return peer->node->id == router->member->map.self ? claim(pass) : go_to(pass, peer->node->id);
}

static hop hop_for_orphan(queue_pass *pass, const anima_listing *listing)
{
    anima_router *router = pass->router;
    if (!router->member->active)
        return refuse_for_nats(pass);
    if (anima_failover_owner(router->ownership, listing, false))
        return wait_because(pass, "its avatar's node has gone, and no other has taken it yet");
    const anima_peer *chosen = is(pass, ANIMA_ROUTED_NEEDS_NO_MODEL)
                                   ? anima_failover_owner(router->ownership, listing, true)
                                   : NULL;
    if (chosen)
        return chosen->node->id == router->member->map.self ? claim(pass)
                                                            : go_to(pass, chosen->node->id);
    anima_error_set(
        &pass->why, ANIMA_UNAVAILABLE,
        "the node of avatar \"%s\" has gone, and no other has both room and model \"%s\"",
        listing->name, listing->needs);
    return REFUSE;
}

/* For a device of this node: asks the owner to move the avatar here. */
static hop fetch(queue_pass *pass, const anima_listing *listing)
{
    anima_router *router = pass->router;
    if (!*listing->model)
        return HERE;
    if (!router->member->active)
        return refuse_for_nats(pass);
    if (anima_check_placement(router->ownership, anima_own_peer(router->member),
                              (anima_placement){listing->model}, &pass->why) != ANIMA_OK) {
        (void)anima_error_within(&pass->why, "a device needs its avatar on its own node");
        return REFUSE;
    }
    if (pass->now > pass->routed->queued + FETCH_TIMEOUT) {
        anima_error_set(
            &pass->why, ANIMA_UNAVAILABLE,
            "node \"%s\" did not hand avatar \"%s\" over; if it has a device for it, add "
            "this one there too",
            anima_map_node(&router->member->map, listing->owner)->name, listing->name);
        return REFUSE;
    }
    if (may_retry(pass))
        anima_move_request(router->ownership, listing);
    return wait_because(pass, "its avatar has not been handed over");
}

static hop hop_for_avatar(queue_pass *pass)
{
    anima_router *router = pass->router;
    anima_routed_request *routed = pass->routed;
    if (anima_member_is_in_doubt(router->member, routed->from != 0,
                                 anima_commits_status(router->commits).failing))
        return wait_because(pass, "its node is not sure of its lease");
    anima_owned *owned = anima_owned_find(router->ownership, routed->name);
    if (owned)
        return hop_for_owned(pass, owned);
    const anima_listing *listing = anima_map_listing(&router->member->map, routed->name);
    if (routed->from && router->member->avatar_watch.seen < routed->revision)
        return wait_because(pass, "its node has fallen behind");
    if (!listing)
        return hop_for_unlisted(pass);
    if (!routed->from) /* a listing that NATS has lost has no revision */
        routed->revision = listing->revision ? listing->since : 0;
    if (listing->unreadable) {
        anima_error_set(&pass->why, ANIMA_BAD_FILE,
                        "the record of avatar \"%s\" is damaged, or from a newer Anima",
                        listing->name);
        return REFUSE;
    }
    if (listing->owner == router->member->map.self)
        return claim(pass);
    if (!anima_map_node(&router->member->map, listing->owner))
        return hop_for_orphan(pass, listing);
    return is(pass, ANIMA_ROUTED_FETCHES) ? fetch(pass, listing) : go_to(pass, listing->owner);
}

static hop next_hop(queue_pass *pass)
{
    const anima_routed_request *routed = pass->routed;
    if (is(pass, ANIMA_ROUTED_FOLLOWS))
        return routed->batch && routed->batch->open > 0
                   ? wait_because(pass, "an earlier request of its batch has not ended")
                   : HERE;
    if (!is(pass, ANIMA_ROUTED_FOR_A_NODE))
        return hop_for_avatar(pass);
    anima_peer *peer;
    if (routed->from)
        return HERE;
    if (anima_peer_named(pass->router->ownership, routed->node, &peer, &pass->why) != ANIMA_OK)
        return REFUSE;
    return go_to(pass, peer->node->id);
}

/* Queues -------------------------------------------------------------------------------------- */

static void refuse_in_doubt(anima_routed_request *routed)
{
    anima_error err;
    anima_error_set(&err, ANIMA_UNAVAILABLE, "%s, so this may or may not have been applied; %s",
                    routed->router->member->nats.connected ? "its node did not answer"
                                                           : "NATS has become unreachable",
                    routed->flags & ANIMA_ROUTED_IDEMPOTENT
                        ? "it is safe to send again"
                        : "a request with a key is safe to send again");
    anima_routed_refuse(routed, &err);
}

static void refuse(queue_pass *pass)
{
    if (pass->routed->in_doubt && pass->routed->flags & ANIMA_ROUTED_CHANGES)
        refuse_in_doubt(pass->routed);
    else
        anima_routed_refuse(pass->routed, &pass->why);
}

/* Steps over a request that awaits another node's answer. */
static void step_over(queue_pass *pass)
{
    const anima_routed_request *sent = pass->routed;
    if (!pass->ahead || sent->message < pass->ahead_message)
        pass->ahead_message = sent->message;
    pass->ahead = sent->sent_to;
    pass->ahead_count++;
}

static void send_on(queue_pass *pass)
{
    anima_peer *peer = pass->places ? anima_peer_of(pass->router->member, pass->to) : NULL;
    if (peer) {
        peer->placing++;
        pass->routed->placed_on = pass->to;
    }
    anima_forward_request(pass->routed, pass->to, pass->ahead_message);
    step_over(pass);
}

/* False if the request stays queued, and so holds up those behind it. */
static bool take_hop(queue_pass *pass)
{
    anima_routed_request *routed = pass->routed;
    if (routed->in_doubt && !is(pass, ANIMA_ROUTED_IDEMPOTENT)) {
        refuse_in_doubt(routed);
        return true;
    }
    bool late = pass->now > routed->deadline;
    pass->places = false;
    hop next = late ? WAIT : next_hop(pass);
    if ((next == HERE && pass->ahead) || (next == THERE && pass->ahead && pass->ahead != pass->to))
        next = wait_because(pass, "earlier requests for its avatar have not been answered");
    if (next != REFUSE && routed->queue->sent > pass->ahead_count)
        next = wait_because(pass, "later requests for its avatar have not come back");
    if (next == WAIT && !late) {
        routed->reason = pass->reason;
        return false;
    }
    if (late)
        anima_error_set(&pass->why, ANIMA_UNAVAILABLE, "this could not be done in time: %s",
                        routed->reason ? routed->reason : "it was held up on the way");
    if (next == HERE || next == REFUSE || late)
        count_step(pass->router);
    if (next == HERE)
        anima_routed_run(routed);
    else if (next == THERE)
        send_on(pass);
    else if (next == BACK)
        anima_routed_send_back(routed);
    else
        refuse(pass);
    return true;
}

/* False if it stopped because the turn has no steps left. */
static bool move_on(anima_router *router, const anima_request_queue *queue, uint64_t now)
{
    queue_pass pass = {router, .now = now};
    for (anima_routed_request *next = TAILQ_FIRST(&queue->requests); (pass.routed = next);) {
        next = TAILQ_NEXT(pass.routed, link);
        if (pass.routed->sent_to && now > pass.routed->deadline)
            refuse_in_doubt(pass.routed);
        else if (pass.routed->sent_to)
            step_over(&pass);
        else if (router->steps_left == 0 && queue->urgent == 0)
            return false;
        else if (!take_hop(&pass))
            break;
    }
    return true;
}

static void serve_awake(anima_router *router, uint64_t now)
{
    for (anima_request_queue *queue; (queue = TAILQ_FIRST(&router->awake));) {
        TAILQ_REMOVE(&router->awake, queue, link);
        queue->awake = false;
        bool has_ended = move_on(router, queue, now);
        if (queue->awake) /* a request has left it, so it comes round again */
            continue;
        if (!has_ended) {
            queue->awake = queue->paused = true;
            TAILQ_INSERT_TAIL(&router->paused, queue, link);
        } else if (TAILQ_EMPTY(&queue->requests)) {
            anima_names_remove(queue->table, queue->name);
            free(queue);
        }
    }
}

void anima_router_turn(anima_router *router, uint64_t now)
{
    anima_holders_disconnect_some(router);
    router->steps_left = STEPS_IN_A_TURN;
    serve_awake(router, now);
    router->steps_left = STEPS_IN_A_TURN;
    for (anima_request_queue *queue;
         router->steps_left > 0 && (queue = TAILQ_FIRST(&router->paused));) {
        TAILQ_REMOVE(&router->paused, queue, link);
        queue->paused = false;
        TAILQ_INSERT_TAIL(&router->awake, queue, link);
        serve_awake(router, now);
    }
    if (!TAILQ_EMPTY(&router->paused))
        anima_request_turn(router->member);
    anima_forward_flush(router);
}
