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
    /* Other daemons may take over this one's avatars, so play ids and ticks mean the same to them
     * all, and are stored with the records. */
    bool in_cluster;
} anima_service_env;

#endif
