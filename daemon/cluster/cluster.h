/* This daemon as one node of a cluster on NATS. docs/cluster.md says how a cluster works, and
 * node.h how the code is laid out. Unless it says otherwise, a function takes NULL for a daemon
 * that is in no cluster, and then does nothing. */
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
    const bool *interrupted; /* set from the loop, to end any wait in these calls */
    void *context;
    /* Visits the avatars that this node's trackers, outputs and plugins need here. */
    void (*visit_wanted)(void *context, anima_name_visitor *visit, void *visitor);
    /* The avatar is about to leave this node, so those devices must stop driving it. */
    void (*let_go)(void *context, const char *avatar);
} anima_cluster_host;

/* Runs the loop until this node holds a lease and knows the cluster. The cluster is then the
 * service's store. If this sets `*cluster`, close and free that whatever the outcome. */
anima_status anima_cluster_join(const anima_cluster_host *host, anima_cluster **cluster,
                                anima_error *err);

/* Adds cluster.status and cluster.drain. With NULL, they answer that there is no cluster. */
anima_status anima_cluster_add_methods(anima_service *service, anima_cluster *cluster,
                                       anima_error *err);

/* Call once the ticker has started. From then on the node takes avatars. `cluster` must not be
 * NULL. */
void anima_cluster_start(anima_cluster *cluster);

/* Runs the loop until every change so far is stored and known to the other nodes. It gives up if
 * the node loses NATS or is interrupted, and after `join_timeout`. */
void anima_cluster_settle(anima_cluster *cluster);

/* Tells the other nodes where clients reach this one. Pass NULL for a listener that is off. */
void anima_cluster_advertise(anima_cluster *cluster, const char *control, const char *http);

/* Call these after ticks have run, after some audio has been decoded, and after models have been
 * reloaded. */
void anima_cluster_after_ticks(anima_cluster *cluster);
void anima_cluster_after_decode(anima_cluster *cluster);
void anima_cluster_after_reload(anima_cluster *cluster);

/* Writes the members `state` and `node` of a `server.status` result. `cluster` must not be NULL. */
void anima_cluster_write_status(const anima_cluster *cluster, anima_out *out);

/* Fails if the node cannot go on, in which case it has stopped the loop. */
anima_status anima_cluster_check_fatal(const anima_cluster *cluster, anima_error *err);

/* Runs the loop until the node's avatars are handed over, as far as they can be, and its lease is
 * gone. */
void anima_cluster_leave(anima_cluster *cluster);

/* Shut down in order: close the cluster, free the service, run the loop, and free the cluster. */
void anima_cluster_close(anima_cluster *cluster);
void anima_cluster_free(anima_cluster *cluster);

#endif
