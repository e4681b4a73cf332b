/* Finds the exact times at which a curve crosses a threshold. A curve is "on" while above it. */
#ifndef ANIMA_MODEL_CROSSINGS_H
#define ANIMA_MODEL_CROSSINGS_H

#include "core/model/curve.h"

typedef struct {
    double time; /* within the lap, from 0 to its length */
    bool rising;
    bool closes_lap; /* made by a key at the lap's very end; a jump at the seam has time 0 */
} anima_crossing;

typedef struct {
    const anima_curve *curve;
    double threshold;
    double length; /* of a lap, or of the clip if it does not loop */
    bool loop;
} anima_crossing_query;

/* Visits, in order, the crossings of one lap between the times `from` and `to`, and perhaps a few
 * just outside them. A crossing has the same time whatever range finds it. Never allocates. */
void anima_each_crossing(const anima_crossing_query *query, double from, double to,
                         void (*visit)(void *context, anima_crossing crossing), void *context);

/* Whether a play that moves from clip time `earlier` to `later` passes this crossing in lap number
 * `lap`. Both times keep counting across loops. With t as the time of the crossing in that lap, the
 * test is earlier <= t < later, or earlier < t <= later if `closes_lap` is set. */
bool anima_move_passes(const anima_crossing_query *query, anima_crossing crossing, int64_t lap,
                       double earlier, double later);

#endif
