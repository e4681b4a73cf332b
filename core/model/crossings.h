/* The exact times at which a curve crosses a threshold. It is "on" while above it. */
#ifndef ANIMA_MODEL_CROSSINGS_H
#define ANIMA_MODEL_CROSSINGS_H

#include "core/model/curve.h"

typedef struct {
    double time; /* within the lap, from 0 to its length */
    bool rising;
    bool closes_lap; /* at the very end, by a key there; a jump across the seam is at time 0 */
} anima_crossing;

typedef struct {
    const anima_curve *curve;
    double threshold;
    double length; /* of a lap, or of the clip if it does not loop */
    bool loop;
} anima_crossing_query;

/* Visits in order the crossings of one lap: all those from `from` to `to`, and perhaps some beside
 * them. A crossing has the same time whatever range it is found in. Never allocates. */
void anima_each_crossing(const anima_crossing_query *query, double from, double to,
                         void (*visit)(void *context, anima_crossing crossing), void *context);

/* Whether a move between two clip times, counted across loops, passes a crossing in that lap:
 * earlier <= t < later, but earlier < t <= later for one that closes its lap. */
bool anima_move_passes(const anima_crossing_query *query, anima_crossing crossing, int64_t lap,
                       double earlier, double later);

#endif
