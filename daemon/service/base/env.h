/* The settings that all of a service's modules share. The service owns them, and gives each module
 * a read-only pointer when it makes that module. */
#ifndef ANIMA_DAEMON_SERVICE_BASE_ENV_H
#define ANIMA_DAEMON_SERVICE_BASE_ENV_H

#include "daemon/service/base/host.h"
#include "daemon/service/base/limits.h"

typedef struct {
    anima_world *world;
    anima_host host;
    anima_service_limits limits;
    uint64_t epoch; /* identifies this run; ticks from different epochs cannot be compared */
    /* True in a cluster, where other daemons read this daemon's records and may take over its
     * avatars. Play ids and ticks then mean the same on every daemon, and are stored too. */
    bool shares_store;
} anima_service_env;

#endif
