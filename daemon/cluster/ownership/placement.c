/* Chooses the node for an avatar, by room, models and capacity. */
#include "core/base/random.h"
#include "daemon/cluster/ownership/internal.h"

#include <string.h>

static bool is_self(const anima_ownership *ownership, const anima_peer *peer)
{
    return peer->node->id == ownership->member->map.self;
}

/* The avatars that a node has or is about to have. This node's world is newer than the map. */
static uint32_t load_of(const anima_ownership *ownership, const anima_peer *peer)
{
    if (!is_self(ownership, peer))
        return peer->node->avatars + peer->placing;
    return anima_world_avatar_count(anima_service_world(ownership->service)) + ownership->claims +
           peer->placing;
}

bool anima_is_placing(const anima_ownership *ownership)
{
    bool any = ownership->claims > 0;
    for (uint32_t i = 0; i < ownership->member->peers.count; i++)
        any |= ownership->member->peers.items[i].placing > 0;
    return any;
}

static bool takes_avatars(const anima_ownership *ownership, const anima_peer *peer)
{
    return peer->node->capacity > 0 &&
           !(is_self(ownership, peer) ? ownership->member->draining : peer->node->draining);
}

static bool can_read(const anima_peer *peer, anima_placement need)
{
    return !need.has_record || peer->version >= ANIMA_CLUSTER_VERSION;
}

/* Nodes announce only their models' own names, so an alias means what it means on this node. */
static bool has_model(const anima_ownership *ownership, const anima_peer *peer, const char *model)
{
    if (!*model || anima_names_find(&peer->node->models, model))
        return true;
    const anima_model *ours =
        anima_world_find_model(anima_service_world(ownership->service), model);
    return ours && anima_names_find(&peer->node->models, ours->name);
}

static bool has_room(const anima_ownership *ownership, const anima_peer *peer, const char *model)
{
    return !*model || load_of(ownership, peer) < peer->node->capacity;
}

anima_status anima_check_placement(const anima_ownership *ownership, const anima_peer *peer,
                                   anima_placement need, anima_error *err)
{
    const anima_node *node = peer->node;
    if (need.node && strcmp(need.node, node->name) != 0)
        return anima_fail(err, ANIMA_UNAVAILABLE, "this is not node \"%s\"", need.node);
    if (!takes_avatars(ownership, peer))
        return anima_fail(err, ANIMA_UNAVAILABLE, "node \"%s\" takes no avatars: it is %s",
                          node->name, node->capacity > 0 ? "draining" : "a relay");
    if (!can_read(peer, need))
        return anima_fail(err, ANIMA_UNAVAILABLE, "node \"%s\" runs an older Anima", node->name);
    if (!has_model(ownership, peer, need.model))
        return anima_fail(err, ANIMA_UNKNOWN_MODEL, "node \"%s\" has no model \"%s\"", node->name,
                          need.model);
    if (!has_room(ownership, peer, need.model))
        return anima_fail(err, ANIMA_LIMIT, "node \"%s\" is full, at its capacity of %u avatars",
                          node->name, node->capacity);
    return ANIMA_OK;
}

anima_status anima_peer_named(const anima_ownership *ownership, const char *name, anima_peer **peer,
                              anima_error *err)
{
    const anima_map *map = &ownership->member->map;
    const anima_node *node = anima_map_node_named(map, name);
    *peer = node ? anima_peer_of(ownership->member, node->id) : NULL;
    if (*peer)
        return ANIMA_OK;
    anima_suggestion suggestion = {.wanted = name};
    for (uint32_t i = 0; i < map->nodes.count; i++)
        anima_suggest(&suggestion, map->nodes.items[i]->name);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_NAME, "node", &suggestion);
}

static anima_status fail_to_place(const anima_ownership *ownership, anima_placement need,
                                  anima_error *err)
{
    const char *other = need.elsewhere ? "other " : "";
    anima_suggestion suggestion = {.wanted = need.model};
    bool known = false, offered = false, any_open = false;
    const char *older = NULL;
    for (uint32_t i = 0; i < ownership->member->peers.count; i++) {
        const anima_peer *peer = &ownership->member->peers.items[i];
        anima_suggest_from(&suggestion, &peer->node->models);
        if (takes_avatars(ownership, peer) && !can_read(peer, need)) {
            older = peer->node->name;
            continue;
        }
        any_open |= takes_avatars(ownership, peer) && !(need.elsewhere && is_self(ownership, peer));
        known |= has_model(ownership, peer, need.model);
        offered |= has_model(ownership, peer, need.model) && takes_avatars(ownership, peer) &&
                   !(need.elsewhere && is_self(ownership, peer));
    }
    if (offered)
        return anima_fail(err, ANIMA_LIMIT,
                          "every %snode that has model \"%s\" is full, at its capacity", other,
                          need.model);
    if (older)
        return anima_fail(err, ANIMA_UNAVAILABLE,
                          "no %snode can take the avatar: node \"%s\" runs an older Anima", other,
                          older);
    if (known && !any_open)
        return anima_fail(err, ANIMA_UNAVAILABLE,
                          "no %snode takes avatars: each is a relay, or is draining", other);
    if (known)
        return anima_fail(err, ANIMA_UNAVAILABLE, "no %snode that takes avatars has model \"%s\"",
                          other, need.model);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_MODEL, "model", &suggestion);
}

static bool lacks_source(const anima_peer *peer, const anima_playlist *playlist)
{
    return playlist && playlist->from && !anima_names_find(&peer->node->models, playlist->from);
}

/* Whether the avatar plays clips from a file that the node does not have. */
static bool lacks_clips(const anima_peer *peer, const anima_avatar *avatar)
{
    bool lacks = false;
    for (uint32_t i = 0; i < avatar->plays.count; i++)
        lacks |= lacks_source(peer, avatar->plays.items[i].playlist);
    for (uint32_t i = 0; i < avatar->plays.layers.count; i++)
        lacks |= lacks_source(peer, avatar->plays.layers.items[i].idle);
    return lacks;
}

/* Lower is better. The share of capacity in use is below 1, so each other term outweighs it. */
static double cost_of(const anima_ownership *ownership, const anima_peer *peer,
                      anima_placement need)
{
    const anima_peer *self = anima_own_peer(ownership->member);
    const anima_node_model *ours = self ? anima_names_find(&self->node->models, need.model) : NULL;
    const anima_node_model *theirs = anima_names_find(&peer->node->models, need.model);
    bool differs = need.elsewhere && ours && theirs && !anima_copies_animate_alike(ours, theirs);
    double share =
        (load_of(ownership, peer) + (is_self(ownership, peer) ? 0.4 : 0.5)) / peer->node->capacity;
    return share + differs + 2 * (need.mover && lacks_clips(peer, need.mover)) + 4 * peer->lags;
}

anima_status anima_place_avatar(const anima_ownership *ownership, anima_placement need,
                                anima_peer **peer, anima_error *err)
{
    if (need.node) {
        ANIMA_TRY(anima_peer_named(ownership, need.node, peer, err));
        return anima_check_placement(ownership, *peer, need, err);
    }
    *peer = NULL;
    for (uint32_t i = 0; i < ownership->member->peers.count; i++) {
        anima_peer *next = &ownership->member->peers.items[i];
        if (takes_avatars(ownership, next) && can_read(next, need) &&
            has_model(ownership, next, need.model) && has_room(ownership, next, need.model) &&
            !(need.elsewhere && is_self(ownership, next)) &&
            (!*peer || cost_of(ownership, next, need) < cost_of(ownership, *peer, need)))
            *peer = next;
    }
    return *peer ? ANIMA_OK : fail_to_place(ownership, need, err);
}

/* Weighted rendezvous hashing: each node gets a score from the name, its id and its capacity, and
 * the lowest wins, so the nodes agree without any message. Room is judged by the map, which all
 * share. An older node may be unable to read the record, so it is never chosen. If it chooses
 * itself, the first claim wins. */
const anima_peer *anima_failover_owner(const anima_ownership *ownership,
                                       const anima_listing *orphan, bool any_node)
{
    const anima_peer *chosen = NULL;
    uint64_t name = anima_name_hash(orphan->name);
    double best = 0;
    for (uint32_t i = 0; i < ownership->member->peers.count; i++) {
        const anima_peer *peer = &ownership->member->peers.items[i];
        const anima_node *node = peer->node;
        uint32_t load = node->avatars + (is_self(ownership, peer) ? ownership->claims : 0);
        if (!takes_avatars(ownership, peer) || peer->version < ANIMA_CLUSTER_VERSION ||
            (!any_node && *orphan->needs &&
             (!has_model(ownership, peer, orphan->needs) || load >= node->capacity)))
            continue;
        uint64_t bits = anima_random_bits(&(anima_random){name ^ node->id});
        double score = -log((double)(bits >> 11 | 1) * 0x1p-53) / node->capacity;
        if (!chosen || score < best) {
            chosen = peer;
            best = score;
        }
    }
    return chosen;
}
