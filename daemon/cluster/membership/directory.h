/* The service's directory of avatars and models, answered from the map of the whole cluster. */
#ifndef ANIMA_DAEMON_CLUSTER_MEMBERSHIP_DIRECTORY_H
#define ANIMA_DAEMON_CLUSTER_MEMBERSHIP_DIRECTORY_H

#include "daemon/cluster/membership/map.h"
#include "daemon/service/cluster.h"

/* Returns an interface for anima_service_join whose directory reads `map`, and whose callbacks are
 * left for the caller to set. The map must outlive the service. */
anima_cluster_interface anima_map_interface(const anima_map *map, uint64_t epoch);

#endif
