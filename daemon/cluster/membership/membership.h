/* This node as a member of the cluster: its connection to NATS, its lease, and what it knows of the
 * other nodes.
 *
 * Each node rewrites its lease four times in the lease's length. Any node that sees a lease go
 * unrenewed deletes it, stating the revision that it saw. So either the renewal or the deletion
 * succeeds, and every watch is told which. A bucket's own expiry would not do: NATS 2.9 tells no
 * watch of it, and lets keys age while the server is down.
 *
 * The node is active while it is connected, both of its watches have caught up, and its lease is
 * fresh. Only an active node claims or writes avatars. An inactive node goes on animating the
 * avatars that it has. Times are nanoseconds on the clock that is passed in. */
#ifndef ANIMA_DAEMON_CLUSTER_MEMBERSHIP_MEMBERSHIP_H
#define ANIMA_DAEMON_CLUSTER_MEMBERSHIP_MEMBERSHIP_H

#include "daemon/cluster/membership/map.h"
#include "daemon/cluster/nats/bus.h"
#include "daemon/cluster/nats/watch.h"
#include "daemon/config/config.h"
#include "daemon/service/service.h"
#include "daemon/service/state/records.h"

/* The version of the buckets' keys, values and notes. Earlier ones are read too. */
enum { ANIMA_CLUSTER_VERSION = 2 };

/* What this node tracks for each node that has a lease, itself included. */
typedef struct {
    anima_node *node;
    uint64_t revision, length, expires; /* of the node's lease */
    int64_t stamp;                      /* when the lease was last renewed, by the server's clock */
    uint64_t version; /* the newest that the node can read; 0 if its lease does not say */

    /* The rest belongs to the modules above, and is kept here so that it ends with the lease. */
    uint32_t placing;   /* avatars that this node is sending there */
    uint64_t caught_up; /* the number of the newest request to catch up that the node answered */
    uint64_t answered;  /* when that answer came */
    bool lags; /* the node missed such a request, and is not waited for until it answers one */
    uint64_t last_sent, last_received; /* the numbers of the newest messages of routed requests */
    uint64_t unbroken_since;           /* the first such number received after the last gap */
} anima_peer;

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

/* The part of a member that the modules above may use. Fill in the first group, and zero the rest.
 * It must not move once it is open. */
typedef struct {
    const anima_config *config;
    anima_service *service;
    anima_clock clock;
    anima_member_hooks hooks;
    anima_map map; /* only `self` is filled in */

    /* The caller sets these, and then calls anima_lease_refresh to tell the other nodes. */
    bool started;  /* the node ticks, so it can take avatars */
    bool draining; /* it takes no avatars, and gives its own away */
    char control[ANIMA_NODE_ADDRESS_BYTES], http[ANIMA_NODE_ADDRESS_BYTES];

    anima_nats_connection nats;
    anima_bus *bus;
    anima_bucket avatar_bucket;
    anima_kv_watch shared_watch, avatar_watch; /* the caller gives the second its callbacks */
    ANIMA_LIST(anima_peer) peers;
    uint64_t epoch; /* when tick 0 was due, in microseconds since 1970 */
    bool joined;    /* the node has agreed on the timeline */
    bool active;
    bool leaving;        /* anima_lease_end has been called */
    anima_error trouble; /* why the node is not active, as far as is known */
    anima_error fatal;   /* why it cannot go on; the code is ANIMA_OK while it can */

    struct anima_member_internal *internal;
} anima_member;

static inline uint64_t anima_nanoseconds(double seconds)
{
    return (uint64_t)(seconds * (double)ANIMA_SECOND);
}

static inline uint64_t anima_now(const anima_member *member)
{
    return member->clock.now(member->clock.context);
}

/* How long a request waits at most, which outlasts a takeover. */
static inline uint64_t anima_longest_wait(const anima_member *member)
{
    return anima_nanoseconds(2 * member->config->lease + 4);
}

static inline void anima_request_turn(const anima_member *member)
{
    member->clock.request_turn(member->clock.context);
}

/* Sets up `nats`, which then needs a transport. Close and free the member whatever the outcome. */
anima_status anima_member_open(anima_member *member, anima_error *err);
void anima_member_close(anima_member *member);
void anima_member_free(anima_member *member);

/* Takes the next steps of joining. Call it after each event until it sets `joined` or fails. */
anima_status anima_member_poll_join(anima_member *member, anima_error *err);

/* Call at each turn: keeps the watches and the lease going. */
void anima_member_turn(anima_member *member, uint64_t now);

/* Call many times in a lease: ends overdue requests to NATS, and other nodes' expired leases. */
void anima_member_upkeep(anima_member *member, uint64_t now);

/* Returns the time since tick 0 was due, and steers this node's idea of it toward the server's. */
int64_t anima_member_elapsed(anima_member *member, uint64_t now);

/* Whether requests should wait, because this node was frozen and has yet to learn whether it still
 * owns its avatars. Requests from other nodes (`remote`) also wait after a reconnection; those of
 * its own clients do not, so that NATS never holds up their live commands. `failing` is whether
 * commits are failing. */
bool anima_member_is_in_doubt(const anima_member *member, bool remote, bool failing);

/* Fails with `unavailable`, and says what is wrong with NATS. */
anima_status anima_fail_for_nats(const anima_member *member, anima_error *err);

/* This node's lease --------------------------------------------------------------------------- */

/* Rewrites the lease at the next turn, because something that it says has changed. */
void anima_lease_refresh(anima_member *member);

/* Call when the service's models have changed, to publish their digests. */
void anima_lease_list_models(anima_member *member);

/* Whether the watch has delivered this node's newest lease, or its newest list of models. */
bool anima_lease_is_up_to_date(const anima_member *member);
bool anima_models_are_up_to_date(const anima_member *member);

/* False before the first lease is written, and from when the node learns that it has lost a lease
 * until it has another. */
bool anima_lease_is_held(const anima_member *member);

/* Starts to delete the lease, and renews it no more. */
void anima_lease_end(anima_member *member);
bool anima_lease_has_ended(const anima_member *member);

/* The most avatars that this node takes: 0 for a relay, and before the node has started. */
uint32_t anima_own_capacity(const anima_member *member);

/* Peers --------------------------------------------------------------------------------------- */

/* NULL if the node has no lease. The pointer lasts until the loop next runs. */
anima_peer *anima_peer_of(const anima_member *member, anima_node_id id);
anima_peer *anima_own_peer(const anima_member *member);

/* Takes one from the node's `placing`, if the node is still there. */
void anima_peer_end_placing(const anima_member *member, anima_node_id id);

/* Writes the member `differing` of cluster.status. */
void anima_write_differing(const anima_map *map, anima_out *out);

/* The shared bucket, which every node holds whole: the timeline, leases, tokens and devices ---- */

/* Gives the service the tokens and keys that have been seen so far. Later ones follow unasked. */
void anima_shared_load_records(anima_member *member);

/* The `read` of an anima_store: visits the records of a kind that are for this node. */
anima_status anima_shared_read(const anima_member *member, const char *kind,
                               anima_record_reader *read, void *context, anima_error *err);

/* Writes a change that belongs to no avatar. If the change does not fit, the write fails. */
bool anima_shared_fits(const anima_member *member, const anima_record *change);
void anima_shared_write(anima_member *member, const anima_record *change, anima_kv_done *done,
                        void *context);

#endif
