/* A track: a vector or a rotation over time, as glTF stores it. Times are seconds. */
#ifndef ANIMA_MODEL_TRACK_H
#define ANIMA_MODEL_TRACK_H

#include "core/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    ANIMA_TRANSLATION,
    ANIMA_ROTATION, /* a quaternion, x y z w */
    ANIMA_SCALE,
    ANIMA_VECTOR, /* channels only */
} anima_track_path;

enum { ANIMA_JOINT_PATHS = ANIMA_SCALE + 1 };

typedef enum { ANIMA_TRACK_STEP, ANIMA_TRACK_LINEAR, ANIMA_TRACK_CUBIC } anima_interpolation;

typedef enum {
    ANIMA_TRACK_JOINT,   /* `id` names a joint */
    ANIMA_TRACK_BONE,    /* `id` names a humanoid bone, and values are in the neutral form */
    ANIMA_TRACK_CHANNEL, /* `id` names a user channel */
} anima_track_target;

typedef struct {
    const char *id;
    anima_track_target target;
    anima_track_path path;
    anima_interpolation interpolation;
    uint32_t width;      /* numbers in a value: 2 to 4 */
    uint32_t key_count;  /* at least 1 */
    const float *times;  /* never going back */
    const float *values; /* a value for each key; when cubic: in-tangent, value, out-tangent */
} anima_track;

/* A time among keys: the last key at or before it, and the share of the way to the next. Before the
 * first key or after the last, it is that key with a share of 0. */
typedef struct {
    uint32_t key;
    double share;
} anima_key_position;

anima_key_position anima_locate_key(const float *times, uint32_t key_count, double time);

/* Writes `width` numbers to `value`. Before the first key or after the last, that key holds. Never
 * allocates. */
void anima_track_sample(const anima_track *track, double time, float *value);

/* How many numbers `values` holds. */
size_t anima_track_size(const anima_track *track);

/* Whether all keys have the very same value. A cubic track never counts. */
bool anima_track_is_constant(const anima_track *track);

/* Whether item `index` of `values`, counted in widths, is a value rather than a tangent. */
static inline bool anima_track_is_value(const anima_track *track, size_t index)
{
    return track->interpolation != ANIMA_TRACK_CUBIC || index % 3 == 1;
}

/* Multiplies one or more rotation tracks, outermost first, into a linear track in `arena`. The
 * product is exact at every key of the factors, and has further keys in between. Returns false when
 * memory runs out. */
bool anima_track_product(const anima_track *const *factors, uint32_t count, anima_arena *arena,
                         anima_track *product);

#endif
