/* What a cluster node needs of the event loop, or of the simulation, that runs it. The code that
 * joins, renews leases, claims, commits and routes has no other source of time or of chance. */
#ifndef ANIMA_DAEMON_CLUSTER_NATS_CLOCK_H
#define ANIMA_DAEMON_CLUSTER_NATS_CLOCK_H

#include <stdint.h>

#define ANIMA_MILLISECOND UINT64_C(1000000)
#define ANIMA_SECOND (1000 * ANIMA_MILLISECOND)

typedef struct {
    void *context;
    uint64_t (*now)(void *context);      /* monotonic, in nanoseconds */
    void (*request_turn)(void *context); /* run a turn before waiting again, but not in this call */
    void (*stop)(void *context);         /* the node has met a fatal error */
    uint32_t (*random)(void *context);
} anima_clock;

#endif
