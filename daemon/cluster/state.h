/* The state that this folder's files share. Times are nanoseconds, on uv_hrtime's clock. */
#ifndef ANIMA_DAEMON_CLUSTER_STATE_H
#define ANIMA_DAEMON_CLUSTER_STATE_H

#include "daemon/cluster/cluster.h"
#include "daemon/cluster/membership/leases.h"
#include "daemon/cluster/membership/shared_bucket.h"
#include "daemon/cluster/membership/timeline.h"
#include "daemon/cluster/nats/watch.h"
#include "daemon/cluster/ownership/ownership.h"
#include "daemon/cluster/relay/relay.h"
#include "daemon/cluster/routing/router.h"
#include "daemon/cluster/storage/commits.h"
#include "daemon/platform/log.h"

#define ANIMA_MILLISECOND UINT64_C(1000000)
#define ANIMA_SECOND (1000 * ANIMA_MILLISECOND)

/* Of the buckets' keys, values and notes. */
enum { ANIMA_CLUSTER_VERSION = 1 };

typedef struct {
    anima_pending *call;
    uint32_t avatars;
} anima_drain_call;

struct anima_cluster {
    anima_cluster_host host;
    const anima_config *config;
    anima_service *service;
    anima_map map;
    anima_nats_link link;
    anima_post *post;
    anima_relay *relay;
    anima_bucket shared_bucket, avatar_bucket;
    anima_kv_watch shared_watch, avatar_watch;

    anima_shared shared;
    anima_leases leases;
    anima_timeline timeline;
    uint64_t epoch;             /* when tick 0 was due, in microseconds since 1970 */
    uint64_t outdated_timeline; /* the revision that is being replaced, in joining */
    anima_ownership holdings;
    anima_commits commits;
    anima_router router;

    ANIMA_LIST(anima_drain_call) drains; /* answered once the lease says so */

    uv_timer_t upkeep;
    uv_idle_t turn;
    bool joined, started, draining, closing;
    bool standing;       /* its lease is fresh and its map current, so it may write */
    anima_error trouble; /* why it is not, as far as is known */
    anima_error verdict; /* why it cannot go on */
    uint64_t kept_up, doubt_until, connected_at;
    uint64_t forwarded, adopted, handed_over, lost;
};

static inline uint64_t anima_nanoseconds(double seconds)
{
    return (uint64_t)(seconds * (double)ANIMA_SECOND);
}

/* cluster.c */

/* There is work to do before the loop next waits. */
void anima_cluster_stir(anima_cluster *cluster);

void anima_cluster_open_handles(anima_cluster *cluster);

/* Brings `standing` up to date. Never call it from inside the service. */
void anima_cluster_check_standing(anima_cluster *cluster, uint64_t now);

/* Fails with `unavailable`, and says what is wrong with NATS. */
anima_status anima_fail_for_nats(const anima_cluster *cluster, anima_error *err);

/* After a freeze, until it has learnt where it stands. Commands then wait. Those from other nodes
 * do so after a reconnection too, while its own clients' live ones are never held up by NATS. */
bool anima_cluster_is_in_doubt(const anima_cluster *cluster, bool for_visitor);

void anima_cluster_give_up(anima_cluster *cluster, const anima_error *cause);

/* Runs the loop until `is_done`, and returns whether it is. */
bool anima_cluster_run_until(anima_cluster *cluster, bool (*is_done)(const anima_cluster *),
                             uint64_t deadline);

/* join.c */

void anima_on_timeline(anima_cluster *cluster, const anima_kv_entry *entry);

/* methods.c */

/* Call at each turn. */
void anima_answer_drains(anima_cluster *cluster);

#endif
