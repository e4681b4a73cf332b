/* The playhead chooses which moment of the daemon's time to show now. It reads no clock.
 *
 * A message's lag is its time of arrival less the daemon's time in it. That is the unknown
 * difference between the two clocks, plus the network's delay. The playhead stays behind by a lag
 * that nearly all recent messages kept within, plus one step between poses, so that the next pose
 * has arrived. */
#ifndef ANIMA_CLIENT_PLAYHEAD_H
#define ANIMA_CLIENT_PLAYHEAD_H

#include <stdbool.h>
#include <stddef.h>

enum { ANIMA_LAG_SAMPLES = 256 };

typedef struct {
    double arrival, lag;
} anima_lag_sample;

/* Start from a zeroed playhead. All times are in seconds. */
typedef struct {
    anima_lag_sample samples[ANIMA_LAG_SAMPLES]; /* oldest first */
    size_t count;
    double least_lag, usual_lag;
    bool running;
    double offset; /* our time less the time shown */
    double moved_at;
} anima_playhead;

/* Notes that a message stamped `daemon_time` arrived at `arrival` on the client's clock. */
void anima_playhead_observe(anima_playhead *playhead, double daemon_time, double arrival);

/* Returns the daemon's time to show at `now`. `step` is the time between poses. The result advances
 * within a few percent of real time, and jumps only when the daemon's clock did. It is minus
 * infinity until a message has arrived. */
double anima_playhead_move(anima_playhead *playhead, double now, double step);

/* The jitter buffer's delay: how long a message with the least lag waits to be shown. */
double anima_playhead_buffer(const anima_playhead *playhead);

#endif
