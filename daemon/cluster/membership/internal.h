/* The private state of a member, and the calls between the files of this folder. */
#ifndef ANIMA_DAEMON_CLUSTER_MEMBERSHIP_INTERNAL_H
#define ANIMA_DAEMON_CLUSTER_MEMBERSHIP_INTERNAL_H

#include "core/base/json_fields.h"
#include "daemon/cluster/membership/membership.h"
#include "daemon/cluster/membership/timeline.h"
#include "daemon/platform/log.h"

/* Keys of the shared bucket. */
#define ANIMA_TIMELINE_KEY "timeline"
#define ANIMA_LEASE_PREFIX "lease."
#define ANIMA_MODELS_PREFIX "models."

/* This node's copy of one value of the shared bucket. */
typedef struct {
    uint64_t revision;
    uint32_t round; /* of the watch, when it delivered the value */
    char *json;
    char key[];
} anima_shared_value;

typedef struct {
    bool writing;                   /* a write or a read of the lease is under way */
    bool unsure;                    /* `revision` may be wrong, so the lease must be read first */
    uint64_t revision, beat;        /* `beat` counts the writes */
    uint64_t sent, renews;          /* when the last write was sent, and when the next is due */
    uint64_t fresh_until;           /* no other node may delete the lease before this time */
    uint64_t rival, rival_revision; /* another process that has this node's name, when joining */
    anima_out models;               /* the JSON of this node's list of models */
    uint64_t models_retry;          /* when to check next that the bucket has that list */
} anima_own_lease;

struct anima_member_internal {
    anima_bucket shared_bucket;
    anima_names shared_values; /* of anima_shared_value, by key */
    bool restores_shared;      /* NATS has lost the bucket, so those values are written back */
    anima_own_lease lease;
    anima_timeline timeline;
    uint64_t checked_at, doubt_until, connected_at;
    bool compares_models;      /* at the next upkeep */
    uint64_t logged_differing; /* a hash of the models' names that were last logged as differing */

    struct {
        enum { ANIMA_AWAITS_TIME, ANIMA_AWAITS_TIMELINE, ANIMA_AWAITS_NEW_RATE } step;
        uint64_t began, seen;       /* the time and the avatar watch's revision as the wait began */
        uint64_t outdated_timeline; /* the revision that is being replaced */
    } join;
};

/* Brings `active` up to date. Never call it from inside the service. */
void anima_member_check_active(anima_member *member, uint64_t now);

/* Records a fatal error, and stops a node that has started. */
void anima_member_give_up(anima_member *member, const anima_error *cause);

/* Call often: writes, reads or deletes this node's lease when that is due. */
void anima_lease_poll(anima_member *member, uint64_t now);

/* Call often while the node is active: deletes other nodes' leases that have run out. */
void anima_leases_delete_expired(anima_member *member, uint64_t now);

/* The shared bucket's watch calls these as keys change. `name` is a node's. */
void anima_on_timeline(anima_member *member, const anima_kv_entry *entry);
void anima_leases_on_lease(anima_member *member, const char *name, const anima_kv_entry *entry);
void anima_leases_on_models(anima_member *member, const char *name);

/* The id in a lease or a list of models, or 0. */
anima_node_id anima_node_id_from_json(const cJSON *json);

/* Logs the models whose copies differ between nodes, unless the same ones were logged last. */
void anima_report_differing(anima_member *member);

/* Sets up the shared bucket's watch. */
void anima_shared_init(anima_member *member);
void anima_shared_free(anima_member *member);

/* NULL if the key has no value. */
const anima_shared_value *anima_shared_find(const anima_member *member, const char *key);

#endif
