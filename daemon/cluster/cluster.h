/* This daemon as one node of a cluster on NATS. docs/cluster.md says how that works.
 * Every function but the first takes NULL, for a daemon that is in none. */
#ifndef ANIMA_DAEMON_CLUSTER_CLUSTER_H
#define ANIMA_DAEMON_CLUSTER_CLUSTER_H

#include "daemon/adapters/devices/device_list.h"
#include "daemon/clock/ticker.h"

typedef struct anima_cluster anima_cluster;

typedef struct {
    uv_loop_t *loop;
    const anima_config *config;
    anima_service *service; /* with its models loaded, and no command given */
    anima_ticker *ticker;
    const bool *interrupted; /* set from the loop, to cut joining or leaving short */
    void *context;
    /* Visits the avatars that this node's trackers, outputs and plugins need here. */
    void (*visit_wanted)(void *context, anima_name_visitor *visit, void *visitor);
    /* The avatar is about to leave, so those must stop driving it. */
    void (*let_go)(void *context, const char *avatar);
} anima_cluster_host;

/* Runs the loop until this node holds a lease and knows the cluster, which is then the service's
 * store. Close it whatever the outcome. */
anima_status anima_cluster_join(const anima_cluster_host *host, anima_cluster **cluster,
                                anima_error *err);

/* Outside a cluster they only say so. */
anima_status anima_cluster_add_methods(anima_service *service, anima_cluster *cluster,
                                       anima_error *err);

/* Call once the ticker has started. From then on it takes avatars. */
void anima_cluster_start(anima_cluster *cluster);

/* Runs the loop until what has been changed so far is stored and known, or cannot be. */
void anima_cluster_settle(anima_cluster *cluster);

/* Where clients reach this node; NULL for a listener that is off. */
void anima_cluster_advertise(anima_cluster *cluster, const char *control, const char *http);

void anima_cluster_after_ticks(anima_cluster *cluster);
void anima_cluster_after_decode(anima_cluster *cluster);
void anima_cluster_after_reload(anima_cluster *cluster);

/* The members `state` and `node` of a `server.status` result. It needs a cluster. */
void anima_cluster_write_status(const anima_cluster *cluster, anima_out *out);

/* Fails if the node cannot go on, in which case it has stopped the loop. */
anima_status anima_cluster_verdict(const anima_cluster *cluster, anima_error *err);

/* Runs the loop until its avatars are handed over, as far as they can be, and its lease is gone. */
void anima_cluster_leave(anima_cluster *cluster);

/* Close it before the service is freed, and free it after that and once the loop has run. */
void anima_cluster_close(anima_cluster *cluster);
void anima_cluster_free(anima_cluster *cluster);

#endif
