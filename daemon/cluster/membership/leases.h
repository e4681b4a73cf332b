/* Who is in the cluster. Each node rewrites its lease four times in its length. One that has not
 * been rewritten in time is deleted, at its revision, by whoever notices: so either the node or its
 * judge wins, and every watch is told which. A bucket's own expiry would not do, since NATS 2.9
 * tells no watch of it, and lets it run while the server is down. */
#ifndef ANIMA_DAEMON_CLUSTER_MEMBERSHIP_LEASES_H
#define ANIMA_DAEMON_CLUSTER_MEMBERSHIP_LEASES_H

#include "daemon/cluster/membership/map.h"
#include "daemon/cluster/nats/bucket.h"
#include "daemon/service/service.h"

typedef struct anima_member anima_member;

/* What this node keeps for each of the map's nodes, itself too. */
typedef struct {
    anima_node *node;
    uint64_t revision, length, expires; /* of its lease */
    int64_t stamp;                      /* when it was last renewed, by the server's clock */
    uint32_t placing;                   /* avatars that this node is sending its way */
    uint64_t caught_up;                 /* the newest of this node's calls to do so that it met */
    uint64_t answered;                  /* when it did */
    uint64_t letter_out, letter_in;     /* the numbers of the newest letters of calls, each way */
    uint64_t unbroken_since;            /* the first that came after the last gap */
    bool lags; /* it missed one, and is not waited for until it meets one */
} anima_peer;

typedef struct {
    ANIMA_LIST(anima_peer) peers;
    bool compares; /* their models, at the next chance */
    uint64_t reported;

    /* This node's own. */
    bool writing, unsure, ends;
    uint64_t revision, beat;
    uint64_t sent, renews, fresh_until;
    uint64_t rival, rival_revision; /* another process with this name, when joining */
    char control[ANIMA_NODE_ADDRESS_BYTES], http[ANIMA_NODE_ADDRESS_BYTES];
    anima_out models;
    uint64_t models_retry;
} anima_leases;

void anima_leases_free(anima_leases *leases);

/* own_lease.c */

/* Call often. */
void anima_lease_poll(anima_member *member, uint64_t now);

/* What it says has changed, so it is rewritten at once. */
void anima_lease_refresh(anima_member *member);
void anima_lease_list_models(anima_member *member);

/* Whether the bucket has been seen to say what is so, of the lease and of the models. */
bool anima_lease_is_up_to_date(const anima_member *member);
bool anima_models_are_up_to_date(const anima_member *member);

/* Deletes it, and keeps it so. It is gone once `revision` is 0. */
void anima_lease_end(anima_member *member);

uint32_t anima_own_capacity(const anima_member *member);

/* peers.c */

/* NULL if it has no lease. The pointer lasts until the loop next runs. */
anima_peer *anima_peer_of(const anima_member *member, anima_node_id id);

anima_peer *anima_own_peer(const anima_member *member);

/* Takes one from its `placing`, if it is still there. */
void anima_peer_end_placing(const anima_member *member, anima_node_id id);

/* The id in a lease or a list of models, or 0. */
anima_node_id anima_node_id_from_json(const cJSON *json);

void anima_leases_on_lease(anima_member *member, const char *name, const anima_kv_entry *entry);
void anima_leases_on_models(anima_member *member, const char *name);

/* Starts every lease's time afresh, since their silence may have been this node's deafness. */
void anima_leases_restart_timers(anima_member *member, uint64_t now);

/* Call often, while it stands. */
void anima_leases_delete_expired(anima_member *member, uint64_t now);

/* copies.c */

/* The member `differing` of cluster.status. */
void anima_write_differing(const anima_map *map, anima_out *out);

/* Logs the models whose copies differ, if those are not the ones last logged. */
void anima_report_differing(anima_member *member);

#endif
