/* Samples tracks. */
#include "core/model/track.h"

#include "core/base/maths.h"
#include "core/model/transform.h"

#include <string.h>

/* The last key at or before `time`, which lies from the first key to just before the last. */
static inline uint32_t locate(const float *times, uint32_t key_count, double time)
{
    /* Most tracks are evenly spaced, so the first guess is usually right. */
    uint32_t low = 0, high = key_count - 1;
    uint32_t guess = (uint32_t)((time - times[0]) * (high / ((double)times[high] - times[0])));
    if (guess < high && times[guess] <= time && time < times[guess + 1])
        return guess;
    for (uint32_t span = high; span > 1; span -= span / 2)
        low += times[low + span / 2] <= time ? span / 2 : 0;
    return low;
}

static void copy_key(const anima_track *track, size_t key, float *value)
{
    bool cubic = track->interpolation == ANIMA_TRACK_CUBIC;
    const float *stored = track->values + (cubic ? 3 * key + 1 : key) * track->width;
    for (uint32_t i = 0; i < track->width; i++)
        value[i] = stored[i];
    if (cubic && track->path == ANIMA_ROTATION)
        anima_quat_normalise(value);
}

static void sample_cubic(const anima_track *track, size_t key, double length, double s,
                         float *value)
{
    size_t width = track->width;
    const float *from = track->values + (3 * key + 1) * width, *leaving = from + width;
    const float *arriving = leaving + width, *to = arriving + width;
    double r = 1 - s, rise = s * s * (3 - 2 * s);
    for (size_t i = 0; i < width; i++)
        value[i] = anima_finite(from[i] + ((double)to[i] - from[i]) * rise +
                                length * s * r * (r * leaving[i] - s * arriving[i]));
    if (track->path == ANIMA_ROTATION)
        anima_quat_normalise(value);
}

anima_key_position anima_locate_key(const float *times, uint32_t key_count, double time)
{
    double reached = time + ANIMA_INSTANT;
    bool begun = reached >= times[0];
    if (!begun || reached >= times[key_count - 1])
        return (anima_key_position){begun ? key_count - 1 : 0};
    uint32_t key = locate(times, key_count, reached);
    double start = times[key];
    return (anima_key_position){key, time > start ? (time - start) / (times[key + 1] - start) : 0};
}

void anima_track_sample(const anima_track *track, double time, float *value)
{
    anima_key_position at = anima_locate_key(track->times, track->key_count, time);
    size_t key = at.key, width = track->width;
    double share = at.share;
    if (track->interpolation == ANIMA_TRACK_STEP || share == 0) {
        copy_key(track, key, value);
        return;
    }
    const float *from = track->values + key * width, *to = from + width;
    if (track->interpolation == ANIMA_TRACK_CUBIC)
        sample_cubic(track, key, (double)track->times[key + 1] - track->times[key], share, value);
    else if (track->path == ANIMA_ROTATION)
        anima_quat_slerp(from, to, (float)share, value);
    else
        for (size_t i = 0; i < width; i++)
            value[i] = (float)(from[i] + ((double)to[i] - from[i]) * share);
}

size_t anima_track_size(const anima_track *track)
{
    size_t items_per_key = track->interpolation == ANIMA_TRACK_CUBIC ? 3 : 1;
    return items_per_key * track->key_count * track->width;
}

bool anima_track_is_constant(const anima_track *track)
{
    size_t after_first = (anima_track_size(track) - track->width) * sizeof(float);
    return track->interpolation != ANIMA_TRACK_CUBIC &&
           memcmp(track->values, track->values + track->width, after_first) == 0;
}
