/* Chooses the node for an avatar that is spawned, moved or orphaned. */
#ifndef ANIMA_DAEMON_CLUSTER_OWNERSHIP_PLACEMENT_H
#define ANIMA_DAEMON_CLUSTER_OWNERSHIP_PLACEMENT_H

#include "daemon/cluster/ownership/ownership.h"

/* What an avatar needs of its node. */
typedef struct {
    const char *model; /* "" for a reserved name, which takes no room */
    const char *node;  /* the node that the client asked for, or NULL */
    bool elsewhere;    /* it must not be this node */
    bool has_record;   /* this node has written its record, which the other must be able to read */
    const anima_avatar *mover; /* the avatar that is to move; NULL if it is new or dormant */
} anima_placement;

/* Finds a node by name. The error suggests the nearest known name. */
anima_status anima_peer_named(const anima_ownership *ownership, const char *name, anima_peer **peer,
                              anima_error *err);

/* Whether avatars are on their way to any node. Such an avatar may be counted twice until it has
 * arrived, so a node that looks full may have room. */
bool anima_is_placing(const anima_ownership *ownership);

/* Fails, with the reason, unless the node can take the avatar. */
anima_status anima_check_placement(const anima_ownership *ownership, const anima_peer *peer,
                                   anima_placement need, anima_error *err);

/* Picks the least full node that can take the avatar. It prefers nodes that do not lag, and for a
 * move those that have the avatar's clips and the same copy of its model. */
anima_status anima_place_avatar(const anima_ownership *ownership, anima_placement need,
                                anima_peer **peer, anima_error *err);

/* The node that should claim an orphan, or NULL if none can. Every node computes the same answer.
 * With `any_node`, the node needs neither room nor the orphan's model. */
const anima_peer *anima_failover_owner(const anima_ownership *ownership,
                                       const anima_listing *orphan, bool any_node);

#endif
