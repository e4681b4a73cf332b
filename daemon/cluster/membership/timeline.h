/* The cluster's clock, which is the NATS server's, so the nodes' own need not agree. It is known
 * from the times that the server stamps on this node's writes. It reads no clock itself. */
#ifndef ANIMA_DAEMON_CLUSTER_MEMBERSHIP_TIMELINE_H
#define ANIMA_DAEMON_CLUSTER_MEMBERSHIP_TIMELINE_H

#include <stdbool.h>
#include <stdint.h>

enum { ANIMA_CLOCK_SAMPLES = 16 };

/* A zeroed one has no samples. Times are nanoseconds. */
typedef struct {
    struct {
        int64_t offset;
        uint64_t round_trip;
    } samples[ANIMA_CLOCK_SAMPLES];
    uint64_t count;
    int64_t offset;   /* the server's clock less this node's, as it is used */
    uint64_t steered; /* when that was last moved; 0 before the first time */
} anima_timeline;

/* The server stamped a write that left at `sent`, and that was known of at `heard`. */
void anima_timeline_sample(anima_timeline *timeline, uint64_t sent, int64_t stamp, uint64_t heard);

/* Moves toward the best sample, slowly enough that nobody sees it, and gives the server's time.
 * Only a clock that is far behind jumps, and none ever runs backward. */
int64_t anima_timeline_steer(anima_timeline *timeline, uint64_t now);

#endif
