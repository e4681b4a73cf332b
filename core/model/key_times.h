/* Samples several tracks together, at times that let one linear track follow them all. */
#ifndef ANIMA_MODEL_KEY_TIMES_H
#define ANIMA_MODEL_KEY_TIMES_H

#include "core/base/maths.h"
#include "core/model/track.h"

/* Goes through a track from its start, without searching. */
typedef struct {
    const anima_track *track;
    uint32_t passed; /* how many keys lie at or before the last time asked for */
} anima_track_cursor;

/* As anima_track_sample, for times that never go back. */
void anima_cursor_sample(anima_track_cursor *cursor, double time, float *value);

typedef struct {
    anima_track_cursor *cursors; /* at least one; they are rewound before and after */
    uint32_t cursor_count;
    double rate;         /* keys a second, which are added between the tracks' own */
    uint32_t most_dense; /* none is added that would bring the count to this */
    uint32_t most;       /* the merge gives up once the count is above this */
} anima_key_merge;

/* Returns how many times there are, and writes them unless `times` is NULL. A time at which a track
 * may jump is given twice. */
uint32_t anima_merge_key_times(const anima_key_merge *merge, float *times);

/* When to sample for a key: the first of two equal times takes the value from before the jump. */
static inline double anima_key_moment(const float *times, uint32_t count, uint32_t key)
{
    return key + 1 < count && times[key + 1] == times[key] ? times[key] - 2 * ANIMA_INSTANT
                                                           : times[key];
}

#endif
