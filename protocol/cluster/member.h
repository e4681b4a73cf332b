/* A service as one node of a cluster. */
#ifndef ANIMA_PROTOCOL_CLUSTER_MEMBER_H
#define ANIMA_PROTOCOL_CLUSTER_MEMBER_H

#include "protocol/cluster/map.h"
#include "protocol/table/method.h"

typedef struct {
    const anima_map *map; /* must outlive the service */
    uint64_t epoch;       /* the cluster's, which replies and frames then carry */
} anima_membership;

/* Call before any command. Ids of streams and plays stay this start's own. */
void anima_service_join(anima_service *service, const anima_membership *membership);

/* NULL outside a cluster. */
const anima_map *anima_service_map(const anima_service *service);

#endif
