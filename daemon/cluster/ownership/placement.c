/* Which node an avatar should go to. */
#include "core/base/random.h"
#include "daemon/cluster/state.h"

#include <string.h>

static bool is_self(const anima_cluster *cluster, const anima_peer *peer)
{
    return peer->node->id == cluster->map.self;
}

/* This node knows better than the map what it has, and is about to have. */
static uint32_t load_of(const anima_cluster *cluster, const anima_peer *peer)
{
    if (!is_self(cluster, peer))
        return peer->node->avatars + peer->placing;
    return anima_world_avatar_count(anima_service_world(cluster->service)) +
           cluster->holdings.claims + peer->placing;
}

bool anima_is_placing(const anima_cluster *cluster)
{
    bool any = cluster->holdings.claims > 0;
    for (uint32_t i = 0; i < cluster->leases.peers.count; i++)
        any |= cluster->leases.peers.items[i].placing > 0;
    return any;
}

static bool is_open(const anima_cluster *cluster, const anima_peer *peer)
{
    return peer->node->capacity > 0 &&
           !(is_self(cluster, peer) ? cluster->draining : peer->node->draining);
}

/* Nodes announce only their models' own names, so an alias means what it means on this node. */
static bool has_model(const anima_cluster *cluster, const anima_peer *peer, const char *model)
{
    if (!*model || anima_names_find(&peer->node->models, model))
        return true;
    const anima_model *ours = anima_world_find_model(anima_service_world(cluster->service), model);
    return ours && anima_names_find(&peer->node->models, ours->name);
}

static bool has_room(const anima_cluster *cluster, const anima_peer *peer, const char *model)
{
    return !*model || load_of(cluster, peer) < peer->node->capacity;
}

anima_status anima_check_placement(const anima_cluster *cluster, const anima_peer *peer,
                                   anima_placement need, anima_error *err)
{
    const anima_node *node = peer->node;
    if (need.node && strcmp(need.node, node->name) != 0)
        return anima_fail(err, ANIMA_UNAVAILABLE, "this is not node \"%s\"", need.node);
    if (!is_open(cluster, peer))
        return anima_fail(err, ANIMA_UNAVAILABLE, "node \"%s\" takes no avatars: it is %s",
                          node->name, node->capacity > 0 ? "draining" : "a relay");
    if (!has_model(cluster, peer, need.model))
        return anima_fail(err, ANIMA_UNKNOWN_MODEL, "node \"%s\" has no model \"%s\"", node->name,
                          need.model);
    if (!has_room(cluster, peer, need.model))
        return anima_fail(err, ANIMA_LIMIT, "node \"%s\" is full, at its capacity of %u avatars",
                          node->name, node->capacity);
    return ANIMA_OK;
}

anima_status anima_peer_named(const anima_cluster *cluster, const char *name, anima_peer **peer,
                              anima_error *err)
{
    const anima_map *map = &cluster->map;
    const anima_node *node = anima_map_node_named(map, name);
    *peer = node ? anima_peer_of(cluster, node->id) : NULL;
    if (*peer)
        return ANIMA_OK;
    anima_suggestion suggestion = {.wanted = name};
    for (uint32_t i = 0; i < map->nodes.count; i++)
        anima_suggest(&suggestion, map->nodes.items[i]->name);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_NAME, "node", &suggestion);
}

static anima_status fail_to_place(const anima_cluster *cluster, anima_placement need,
                                  anima_error *err)
{
    const char *other = need.elsewhere ? "other " : "";
    anima_suggestion suggestion = {.wanted = need.model};
    bool known = false, offered = false, any_open = false;
    for (uint32_t i = 0; i < cluster->leases.peers.count; i++) {
        const anima_peer *peer = &cluster->leases.peers.items[i];
        anima_suggest_from(&suggestion, &peer->node->models);
        any_open |= is_open(cluster, peer) && !(need.elsewhere && is_self(cluster, peer));
        known |= has_model(cluster, peer, need.model);
        offered |= has_model(cluster, peer, need.model) && is_open(cluster, peer) &&
                   !(need.elsewhere && is_self(cluster, peer));
    }
    if (offered)
        return anima_fail(err, ANIMA_LIMIT,
                          "every %snode that has model \"%s\" is full, at its capacity", other,
                          need.model);
    if (known && !any_open)
        return anima_fail(err, ANIMA_UNAVAILABLE,
                          "no %snode takes avatars: each is a relay, or is draining", other);
    if (known)
        return anima_fail(err, ANIMA_UNAVAILABLE, "no %snode that takes avatars has model \"%s\"",
                          other, need.model);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_MODEL, "model", &suggestion);
}

static bool lacks_lender(const anima_peer *peer, const anima_playlist *playlist)
{
    return playlist && playlist->from && !anima_names_find(&peer->node->models, playlist->from);
}

/* Whether the avatar plays clips from a file that the node does not have. */
static bool lacks_clips(const anima_peer *peer, const anima_avatar *avatar)
{
    bool lacks = false;
    for (uint32_t i = 0; i < avatar->plays.count; i++)
        lacks |= lacks_lender(peer, avatar->plays.items[i].playlist);
    for (uint32_t i = 0; i < avatar->plays.layers.count; i++)
        lacks |= lacks_lender(peer, avatar->plays.layers.items[i].idle);
    return lacks;
}

/* Lower is better. A share is below 1. */
static double cost_of(const anima_cluster *cluster, const anima_peer *peer, anima_placement need)
{
    const anima_peer *self = anima_own_peer(cluster);
    const anima_node_model *ours = self ? anima_names_find(&self->node->models, need.model) : NULL;
    const anima_node_model *theirs = anima_names_find(&peer->node->models, need.model);
    bool differs = need.elsewhere && ours && theirs && !anima_copies_animate_alike(ours, theirs);
    double share =
        (load_of(cluster, peer) + (is_self(cluster, peer) ? 0.4 : 0.5)) / peer->node->capacity;
    return share + differs + 2 * (need.mover && lacks_clips(peer, need.mover)) + 4 * peer->lags;
}

anima_status anima_place_avatar(const anima_cluster *cluster, anima_placement need,
                                anima_peer **peer, anima_error *err)
{
    if (need.node) {
        ANIMA_TRY(anima_peer_named(cluster, need.node, peer, err));
        return anima_check_placement(cluster, *peer, need, err);
    }
    *peer = NULL;
    for (uint32_t i = 0; i < cluster->leases.peers.count; i++) {
        anima_peer *next = &cluster->leases.peers.items[i];
        if (is_open(cluster, next) && has_model(cluster, next, need.model) &&
            has_room(cluster, next, need.model) && !(need.elsewhere && is_self(cluster, next)) &&
            (!*peer || cost_of(cluster, next, need) < cost_of(cluster, *peer, need)))
            *peer = next;
    }
    return *peer ? ANIMA_OK : fail_to_place(cluster, need, err);
}

/* Each node draws a lot for the name, and the best wins, so no word need pass between them. Lots
 * are weighted by capacity. Room is judged by the map, which they all have. */
const anima_peer *anima_failover_owner(const anima_cluster *cluster, const anima_listing *orphan,
                                       bool anyhow)
{
    const anima_peer *guardian = NULL;
    uint64_t name = anima_name_hash(orphan->name);
    double best = 0;
    for (uint32_t i = 0; i < cluster->leases.peers.count; i++) {
        const anima_peer *peer = &cluster->leases.peers.items[i];
        const anima_node *node = peer->node;
        uint32_t load = node->avatars + (is_self(cluster, peer) ? cluster->holdings.claims : 0);
        if (!is_open(cluster, peer) ||
            (!anyhow && *orphan->needs &&
             (!has_model(cluster, peer, orphan->needs) || load >= node->capacity)))
            continue;
        uint64_t bits = anima_random_bits(&(anima_random){name ^ node->id});
        double lot = -log((double)(bits >> 11 | 1) * 0x1p-53) / node->capacity;
        if (!guardian || lot < best) {
            guardian = peer;
            best = lot;
        }
    }
    return guardian;
}
