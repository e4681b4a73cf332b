/* The cluster's time, which is the NATS server's, so that the nodes' own clocks need not agree. It
 * is estimated from the times that the server stamps on this node's writes. The caller reads the
 * clock. */
#ifndef ANIMA_DAEMON_CLUSTER_MEMBERSHIP_TIMELINE_H
#define ANIMA_DAEMON_CLUSTER_MEMBERSHIP_TIMELINE_H

#include <stdbool.h>
#include <stdint.h>

enum { ANIMA_CLOCK_SAMPLES = 16 };

/* A zeroed timeline has no samples. Times are nanoseconds. */
typedef struct {
    struct {
        int64_t offset;
        uint64_t round_trip;
    } samples[ANIMA_CLOCK_SAMPLES];
    uint64_t count;
    int64_t offset;   /* the server's clock less this node's, as it is used */
    uint64_t steered; /* when `offset` was last moved; 0 before the first time */
} anima_timeline;

/* Adds a write that left at `sent` and came back at `heard`, and that the server gave `stamp`. */
void anima_timeline_sample(anima_timeline *timeline, uint64_t sent, int64_t stamp, uint64_t heard);

/* Moves the offset toward the best sample, too slowly to be seen, and returns the server's time.
 * That time jumps only if it is far behind, and never runs backward. */
int64_t anima_timeline_steer(anima_timeline *timeline, uint64_t now);

#endif
