/* A vector or a rotation over time, as glTF stores it. Times are seconds. */
#ifndef ANIMA_MODEL_TRACK_H
#define ANIMA_MODEL_TRACK_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    ANIMA_TRANSLATION,
    ANIMA_ROTATION, /* a quaternion, x y z w */
    ANIMA_SCALE,
    ANIMA_VECTOR, /* channels only */
} anima_track_path;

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

/* Writes `width` numbers. Outside its keys a track holds the nearest. Never allocates. */
void anima_track_sample(const anima_track *track, double time, float *value);

#endif
