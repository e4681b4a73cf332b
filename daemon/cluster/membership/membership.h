/* This node as a member of the cluster: its connection to NATS, its lease, and what it knows of the
 * other nodes.
 *
 * The node is active while it is connected, both of its watches have caught up, and its lease is
 * fresh. Only an active node claims or writes avatars. An inactive node goes on animating the
 * avatars that it has. leases.h says how leases are renewed and ended.
 *
 * Times are nanoseconds on the clock that is passed in. */
#ifndef ANIMA_DAEMON_CLUSTER_MEMBERSHIP_MEMBERSHIP_H
#define ANIMA_DAEMON_CLUSTER_MEMBERSHIP_MEMBERSHIP_H

#include "daemon/cluster/membership/leases.h"
#include "daemon/cluster/membership/shared_bucket.h"
#include "daemon/cluster/membership/timeline.h"
#include "daemon/cluster/nats/bus.h"
#include "daemon/cluster/nats/watch.h"
#include "daemon/config/config.h"

typedef struct {
    void *context;
    /* `active` has changed. `failure` is the error for commands that await a commit, or NULL. */
    void (*on_active)(void *context, const char *failure);
    void (*on_link)(void *context, bool connected);
    /* Another node has joined or gone. */
    void (*on_node)(void *context, anima_node_id node, bool present);
    /* The set of nodes has changed, or some node's capacity, models or draining. */
    void (*on_nodes_changed)(void *context);
} anima_member_hooks;

/* Fill in the first members, and zero the rest. It must not move once it is open. */
struct anima_member {
    const anima_config *config;
    anima_service *service;
    anima_clock clock;
    anima_member_hooks hooks;
    anima_map map; /* only `self` is filled in */

    anima_nats_connection nats;
    anima_bus *bus;
    anima_bucket shared_bucket, avatar_bucket;
    anima_kv_watch shared_watch, avatar_watch;
    anima_shared shared;
    anima_leases leases;
    anima_timeline timeline;
    uint64_t epoch; /* when tick 0 was due, in microseconds since 1970 */

    bool joined;   /* it has agreed on the timeline */
    bool started;  /* it ticks, so it can take avatars */
    bool draining; /* it takes no avatars, and gives its own away */
    bool active;
    anima_error trouble; /* why it is not active, as far as is known */
    anima_error fatal;   /* why it cannot go on; the code is ANIMA_OK while it can */
    uint64_t checked_at, doubt_until, connected_at;

    struct {
        enum { ANIMA_AWAITS_TIME, ANIMA_AWAITS_TIMELINE, ANIMA_AWAITS_NEW_RATE } step;
        uint64_t began, seen;       /* the time and the avatar watch's revision as the wait began */
        uint64_t outdated_timeline; /* the revision that is being replaced */
    } join;
};

static inline uint64_t anima_nanoseconds(double seconds)
{
    return (uint64_t)(seconds * (double)ANIMA_SECOND);
}

static inline uint64_t anima_now(const anima_member *member)
{
    return member->clock.now(member->clock.context);
}

static inline void anima_request_turn(const anima_member *member)
{
    member->clock.request_turn(member->clock.context);
}

/* Sets up `nats`, which then needs a transport. Close and free the member whatever the outcome. */
anima_status anima_member_open(anima_member *member, anima_error *err);
void anima_member_close(anima_member *member);
void anima_member_free(anima_member *member);

/* Takes joining as far as it can go now. Call it after each event until it sets `joined` or fails.
 */
anima_status anima_member_poll_join(anima_member *member, anima_error *err);

/* Call at each turn: keeps the watches and the lease going. */
void anima_member_turn(anima_member *member, uint64_t now);

/* Call many times in a lease: ends overdue requests to NATS, and other nodes' expired leases. */
void anima_member_upkeep(anima_member *member, uint64_t now);

/* Brings `active` up to date. Never call it from inside the service. */
void anima_member_check_active(anima_member *member, uint64_t now);

/* Whether requests should wait, because this node was frozen and has yet to learn whether it still
 * owns its avatars. Requests from other nodes (`remote`) also wait after a reconnection; those of
 * its own clients do not, so that NATS never holds up their live commands. `failing` is whether
 * commits are. */
bool anima_member_is_in_doubt(const anima_member *member, bool remote, bool failing);

/* Fails with `unavailable`, and says what is wrong with NATS. */
anima_status anima_fail_for_nats(const anima_member *member, anima_error *err);

/* Records a fatal error, and stops a node that has started. */
void anima_member_give_up(anima_member *member, const anima_error *cause);

/* Call when the shared bucket's timeline has changed. */
void anima_on_timeline(anima_member *member, const anima_kv_entry *entry);

#endif
