/* Which moment of the daemon's time to show now. It reads no clock: all times are passed in.
 *
 * A message's lag is its time of arrival less the daemon's time in it: the unknown difference
 * between the two clocks, plus the journey. The playhead stays behind by the lag that nearly all
 * recent messages kept to, plus one step between poses, so that the pose ahead of it has arrived.
 */
#ifndef ANIMA_CLIENT_PLAYHEAD_H
#define ANIMA_CLIENT_PLAYHEAD_H

#include <stdbool.h>
#include <stddef.h>

enum { ANIMA_LAG_SAMPLES = 256 };

typedef struct {
    double arrival, lag;
} anima_lag_sample;

/* A zeroed one has heard nothing. All in seconds. */
typedef struct {
    anima_lag_sample samples[ANIMA_LAG_SAMPLES]; /* oldest first */
    size_t count;
    double least_lag, usual_lag;
    bool running;
    double offset; /* our time less the time shown */
    double moved_at;
} anima_playhead;

void anima_playhead_observe(anima_playhead *playhead, double daemon_time, double arrival);

/* The daemon's time to show at `now`, given the step between poses. It runs within a few percent of
 * real time, and jumps only when the daemon's clock did. Minus infinity until something is heard.
 */
double anima_playhead_move(anima_playhead *playhead, double now, double step);

/* How long the quickest message waits to be shown. */
double anima_playhead_buffer(const anima_playhead *playhead);

#endif
