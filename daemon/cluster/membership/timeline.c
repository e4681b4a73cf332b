/* Estimates the offset of the server's clock, and slews toward it. */
#include "daemon/cluster/membership/timeline.h"

enum { SLEW_PERCENT = 2, JUMP_NS = 1000000000 };

void anima_timeline_sample(anima_timeline *timeline, uint64_t sent, int64_t stamp, uint64_t heard)
{
    unsigned at = timeline->count++ % ANIMA_CLOCK_SAMPLES;
    timeline->samples[at].round_trip = heard - sent;
    timeline->samples[at].offset = stamp - (int64_t)(sent + (heard - sent) / 2);
}

/* A sample is off by at most half its round trip. */
static int64_t best_offset(const anima_timeline *timeline)
{
    unsigned best = 0;
    for (unsigned i = 1; i < ANIMA_CLOCK_SAMPLES && i < timeline->count; i++)
        if (timeline->samples[i].round_trip < timeline->samples[best].round_trip)
            best = i;
    return timeline->samples[best].offset;
}

int64_t anima_timeline_steer(anima_timeline *timeline, uint64_t now)
{
    int64_t gap = best_offset(timeline) - timeline->offset;
    int64_t most = (int64_t)(now - timeline->steered) / 100 * SLEW_PERCENT;
    if (timeline->steered && gap < -most)
        gap = -most;
    else if (timeline->steered && gap > most && gap < JUMP_NS)
        gap = most;
    timeline->offset += gap;
    timeline->steered = now;
    return (int64_t)now + timeline->offset;
}
