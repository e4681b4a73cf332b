/* A node's modules, as the three files of this folder share them. */
#ifndef ANIMA_DAEMON_CLUSTER_INTERNAL_H
#define ANIMA_DAEMON_CLUSTER_INTERNAL_H

#include "daemon/cluster/node.h"
#include "daemon/cluster/relay/relay.h"
#include "daemon/cluster/routing/router.h"
#include "daemon/platform/log.h"

/* A cluster.drain that is answered once the lease shows the change. */
typedef struct {
    anima_pending *call;
    uint32_t avatars;
} anima_drain_call;

struct anima_cluster {
    anima_cluster_host host;
    anima_member member;
    anima_commits *commits;
    anima_ownership *ownership;
    anima_router *router;
    anima_relay *relay; /* NULL until the node has joined */
    ANIMA_LIST(anima_drain_call) drains;

    uint64_t leaving_until; /* when the current wait in leaving ends; 0 before leaving begins */
    size_t names_left;      /* how many names were owned when that wait began */
};

/* Call at each turn. */
void anima_answer_drains(anima_cluster *cluster);

#endif
