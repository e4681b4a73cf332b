/* Moves each route's errands on, as far as they can go without overtaking one another. */
#include "daemon/cluster/state.h"
#include "daemon/service/migration.h"

#include <stdlib.h>

/* Between two tries to claim a name, or to have it handed over. */
#define RETRY (50 * ANIMA_MILLISECOND)

#define FETCH_PATIENCE (3 * ANIMA_SECOND)

typedef enum { HERE, THERE, WAIT, BACK, REFUSE } step;

typedef struct {
    anima_cluster *cluster;
    anima_routed_request *errand;
    anima_node_id ahead;   /* where the errands before it have gone, or 0 */
    uint64_t ahead_letter; /* the oldest letter that they went in */
    uint32_t ahead_count;
    uint64_t now;
    anima_node_id to;   /* for THERE */
    bool places;        /* and the avatar is to be made there */
    const char *reason; /* for WAIT */
    anima_error why;    /* for REFUSE */
} turn;

static bool is(const turn *t, unsigned flag)
{
    return t->errand->flags & flag;
}

static anima_placement need_of(const anima_routed_request *errand)
{
    return (anima_placement){errand->model, *errand->node ? errand->node : NULL};
}

static step wait_since(turn *t, const char *reason)
{
    t->reason = reason;
    return WAIT;
}

static step refuse_for_nats(turn *t)
{
    (void)anima_fail_for_nats(t->cluster, &t->why);
    return REFUSE;
}

static bool may_retry(const turn *t)
{
    if (t->now < t->errand->retry)
        return false;
    t->errand->retry = t->now + RETRY;
    return true;
}

/* A visitor never goes on to a third node: its sender alone keeps the order. */
static step go_to(turn *t, anima_node_id node)
{
    if (t->errand->from)
        return BACK;
    if (!t->cluster->link.connected)
        return refuse_for_nats(t);
    if (node == t->errand->spurned_by && t->now < t->errand->retry)
        return wait_since(t, "its node does not answer");
    t->to = node;
    return THERE;
}

static step claim(turn *t)
{
    if (!t->cluster->standing)
        return refuse_for_nats(t);
    if (!t->ahead && may_retry(t))
        anima_claim(t->cluster, t->errand->name, is(t, ANIMA_ROUTED_CREATES));
    return wait_since(t, "its avatar could not be claimed");
}

/* A model that no node has is this node's to explain, since it may know why that did not load. */
static step fail_to_place(turn *t)
{
    const anima_world *world = anima_service_world(t->cluster->service);
    anima_model *model;
    anima_error unknown;
    if (t->why.code == ANIMA_LIMIT && anima_is_placing(t->cluster))
        return wait_since(t, "the nodes are nearly full");
    bool explains = t->why.code == ANIMA_UNKNOWN_MODEL && !*t->errand->node &&
                    anima_world_model(world, t->errand->model, &model, &unknown) != ANIMA_OK;
    return explains ? HERE : REFUSE;
}

/* A name that was left vacant here goes to a node that suits its new avatar. */
static step create_on_held(turn *t, anima_owned *holding)
{
    anima_cluster *cluster = t->cluster;
    anima_placement need = need_of(t->errand);
    anima_peer *heir;
    if (anima_service_model_of(cluster->service, holding->name) ||
        anima_service_expects(cluster->service, holding->name) ||
        anima_check_placement(cluster, anima_own_peer(cluster), need, &t->why) == ANIMA_OK)
        return HERE;
    if (anima_place_avatar(cluster, need, &heir, &t->why) != ANIMA_OK)
        return fail_to_place(t);
    anima_move_begin(holding, heir);
    return wait_since(t, "its name is moving to another node");
}

static step step_for_held(turn *t, anima_owned *holding)
{
    anima_cluster *cluster = t->cluster;
    if (holding->phase == ANIMA_CLAIMING && cluster->standing)
        return wait_since(t, "NATS has not let this node take its avatar");
    if (!anima_owned_accepts_commands(holding))
        return cluster->standing ? wait_since(t, "its avatar is moving to another node")
                                 : refuse_for_nats(t);
    if (t->errand->not_before > anima_world_tick(anima_service_world(cluster->service))) {
        cluster->router.waits_for_tick = true;
        return wait_since(t, "its node has fallen behind");
    }
    anima_routed_decode(t->errand);
    if (anima_service_is_decoding(cluster->service, t->errand->connection)) {
        cluster->router.waited_for_audio = uv_hrtime();
        cluster->router.waits_for_tick = true; /* in case the audio's own request gives up */
        return wait_since(t, "audio from its connection is still being decoded");
    }
    return is(t, ANIMA_ROUTED_CREATES) && !t->ahead ? create_on_held(t, holding) : HERE;
}

/* It runs here to be told that there is no such avatar. */
static step confirm_absence(turn *t)
{
    anima_request_queue *route = t->errand->route;
    if (route->absent_at >= t->errand->queued)
        return HERE;
    if (!t->cluster->standing)
        return refuse_for_nats(t);
    if (!route->looks_up && may_retry(t))
        anima_look_up(t->cluster, route);
    return wait_since(t, "NATS has not said whether its avatar exists");
}

static step step_for_unlisted(turn *t)
{
    anima_cluster *cluster = t->cluster;
    anima_peer *peer = anima_own_peer(cluster);
    if (t->ahead && !is(t, ANIMA_ROUTED_FETCHES))
        return go_to(t, t->ahead);
    if (!is(t, ANIMA_ROUTED_CREATES))
        return t->errand->from ? BACK : confirm_absence(t);
    if (!cluster->standing)
        return refuse_for_nats(t);
    if (t->errand->from)
        return anima_check_placement(cluster, peer, need_of(t->errand), &t->why) == ANIMA_OK
                   ? claim(t)
                   : BACK;
    if (anima_place_avatar(cluster, need_of(t->errand), &peer, &t->why) != ANIMA_OK)
        return fail_to_place(t);
    t->places = true;
    return peer->node->id == cluster->map.self ? claim(t) : go_to(t, peer->node->id);
}

static step step_for_orphan(turn *t, const anima_listing *listing)
{
    anima_cluster *cluster = t->cluster;
    if (!cluster->standing)
        return refuse_for_nats(t);
    if (anima_failover_owner(cluster, listing, false))
        return wait_since(t, "its avatar's node has gone, and no other has taken it yet");
    const anima_peer *keeper =
        is(t, ANIMA_ROUTED_NEEDS_NO_MODEL) ? anima_failover_owner(cluster, listing, true) : NULL;
    if (keeper)
        return keeper->node->id == cluster->map.self ? claim(t) : go_to(t, keeper->node->id);
    anima_error_set(
        &t->why, ANIMA_UNAVAILABLE,
        "the node of avatar \"%s\" has gone, and no other has both room and model \"%s\"",
        listing->name, listing->needs);
    return REFUSE;
}

static step fetch(turn *t, const anima_listing *listing)
{
    anima_cluster *cluster = t->cluster;
    if (!*listing->model)
        return HERE;
    if (!cluster->standing)
        return refuse_for_nats(t);
    if (anima_check_placement(cluster, anima_own_peer(cluster), (anima_placement){listing->model},
                              &t->why) != ANIMA_OK) {
        (void)anima_error_within(&t->why, "a device needs its avatar on its own node");
        return REFUSE;
    }
    if (t->now > t->errand->queued + FETCH_PATIENCE) {
        anima_error_set(
            &t->why, ANIMA_UNAVAILABLE,
            "node \"%s\" did not hand avatar \"%s\" over; if it has a device for it, add "
            "this one there too",
            anima_map_node(&cluster->map, listing->owner)->name, listing->name);
        return REFUSE;
    }
    if (may_retry(t))
        anima_move_request(cluster, listing);
    return wait_since(t, "its avatar has not been handed over");
}

static step step_for_avatar(turn *t)
{
    anima_cluster *cluster = t->cluster;
    anima_routed_request *errand = t->errand;
    if (anima_cluster_is_in_doubt(cluster, errand->from != 0))
        return wait_since(t, "its node is not sure of its lease");
    anima_owned *holding = anima_owned_find(cluster, errand->name);
    if (holding)
        return step_for_held(t, holding);
    const anima_listing *listing = anima_map_listing(&cluster->map, errand->name);
    if (errand->from && cluster->avatar_watch.seen < errand->revision)
        return wait_since(t, "its node has fallen behind");
    if (!listing)
        return step_for_unlisted(t);
    if (!errand->from) /* a listing that NATS has lost has no revision */
        errand->revision = listing->revision ? listing->since : 0;
    if (listing->unreadable) {
        anima_error_set(&t->why, ANIMA_BAD_FILE,
                        "the record of avatar \"%s\" is damaged, or from a newer Anima",
                        listing->name);
        return REFUSE;
    }
    if (listing->owner == cluster->map.self)
        return claim(t);
    if (!anima_map_node(&cluster->map, listing->owner))
        return step_for_orphan(t, listing);
    return is(t, ANIMA_ROUTED_FETCHES) ? fetch(t, listing) : go_to(t, listing->owner);
}

static step next_step(turn *t)
{
    const anima_routed_request *errand = t->errand;
    if (is(t, ANIMA_ROUTED_FOLLOWS))
        return errand->batch && errand->batch->open > 0
                   ? wait_since(t, "an earlier request of its batch has not ended")
                   : HERE;
    if (!is(t, ANIMA_ROUTED_FOR_A_NODE))
        return step_for_avatar(t);
    anima_peer *peer;
    if (errand->from)
        return HERE;
    if (anima_peer_named(t->cluster, errand->node, &peer, &t->why) != ANIMA_OK)
        return REFUSE;
    return go_to(t, peer->node->id);
}

/* Routes -------------------------------------------------------------------------------------- */

static void refuse_in_doubt(anima_routed_request *errand)
{
    anima_error err;
    anima_error_set(
        &err, ANIMA_UNAVAILABLE, "%s, so this may or may not have been applied; %s",
        errand->cluster->link.connected ? "its node did not answer" : "NATS has become unreachable",
        errand->flags & ANIMA_ROUTED_IDEMPOTENT ? "it is safe to send again"
                                                : "a request with a key is safe to send again");
    anima_routed_refuse(errand, &err);
}

static void refuse(turn *t)
{
    if (t->errand->in_doubt && t->errand->flags & ANIMA_ROUTED_CHANGES)
        refuse_in_doubt(t->errand);
    else
        anima_routed_refuse(t->errand, &t->why);
}

static void pass(turn *t)
{
    const anima_routed_request *sent = t->errand;
    if (!t->ahead || sent->letter < t->ahead_letter)
        t->ahead_letter = sent->letter;
    t->ahead = sent->sent_to;
    t->ahead_count++;
}

static void send_on(turn *t)
{
    anima_peer *peer = t->places ? anima_peer_of(t->cluster, t->to) : NULL;
    if (peer) {
        peer->placing++;
        t->errand->placed_on = t->to;
    }
    anima_forward_request(t->errand, t->to, t->ahead_letter);
    pass(t);
}

/* False if it stays where it is, and so holds up those behind it. */
static bool take_step(turn *t)
{
    anima_routed_request *errand = t->errand;
    if (errand->in_doubt && !is(t, ANIMA_ROUTED_IDEMPOTENT)) {
        refuse_in_doubt(errand);
        return true;
    }
    bool late = t->now > errand->deadline;
    t->places = false;
    step next = late ? WAIT : next_step(t);
    if ((next == HERE && t->ahead) || (next == THERE && t->ahead && t->ahead != t->to))
        next = wait_since(t, "earlier requests for its avatar have not been answered");
    if (next != REFUSE && errand->route->sent > t->ahead_count)
        next = wait_since(t, "later requests for its avatar have not come back");
    if (next == WAIT && !late) {
        errand->reason = t->reason;
        return false;
    }
    if (late)
        anima_error_set(&t->why, ANIMA_UNAVAILABLE, "this could not be done in time: %s",
                        errand->reason ? errand->reason : "it was held up on the way");
    if (next == HERE)
        anima_routed_run(errand);
    else if (next == THERE)
        send_on(t);
    else if (next == BACK)
        anima_routed_send_back(errand);
    else
        refuse(t);
    return true;
}

static void move_on(anima_cluster *cluster, const anima_request_queue *route, uint64_t now)
{
    turn t = {cluster, .now = now};
    for (anima_routed_request *next = TAILQ_FIRST(&route->errands); (t.errand = next);) {
        next = TAILQ_NEXT(t.errand, link);
        if (t.errand->sent_to && now > t.errand->deadline)
            refuse_in_doubt(t.errand);
        else if (t.errand->sent_to)
            pass(&t);
        else if (!take_step(&t))
            return;
    }
}

void anima_router_go_on(anima_cluster *cluster, uint64_t now)
{
    anima_router *router = &cluster->router;
    for (anima_request_queue *route; (route = TAILQ_FIRST(&router->awake));) {
        TAILQ_REMOVE(&router->awake, route, link);
        route->awake = false;
        move_on(cluster, route, now);
        if (TAILQ_EMPTY(&route->errands) && !route->awake) {
            anima_names_remove(route->table, route->name);
            free(route);
        }
    }
    anima_forward_flush(cluster);
}
