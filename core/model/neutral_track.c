/* Converts rotation and translation tracks to and from the neutral humanoid. */
#include "core/model/neutral_track.h"

/* Hips that rest lower than this many metres count as having no height. */
#define LOWEST_HIPS 1e-6

bool anima_neutral_has_height(const anima_rig *rig, uint32_t joint)
{
    return anima_rig_rest(rig, (int32_t)joint).m[1][3] > LOWEST_HIPS;
}

/* With P and W the rest rotations of the parent and the joint in neutral space, n = P q / W.
 * That is linear in q, so it serves for tangents too. */
static void convert_rotations(const anima_rig *rig, uint32_t joint, bool to_neutral,
                              const anima_track *track, float *values)
{
    float before[4], after[4];
    anima_rig_neutral_frame(rig, rig->joints[joint].parent, before);
    anima_quat_multiply(before, rig->joints[joint].rest.r, after);
    float *inverted = to_neutral ? after : before;
    anima_quat_invert(inverted, inverted);
    for (size_t at = 0; at < anima_track_size(track); at += 4) {
        anima_quat_multiply(before, track->values + at, values + at);
        anima_quat_multiply(values + at, after, values + at);
        if (track->interpolation != ANIMA_TRACK_CUBIC)
            anima_quat_normalise(values + at);
    }
}

static void convert_translations(const anima_rig *rig, uint32_t joint, bool to_neutral,
                                 const anima_track *track, float *values)
{
    double up = 1 / anima_rig_rest(rig, (int32_t)joint).m[1][3], level = rig->faces_back ? -up : up;
    anima_affine units = {{{level, 0, 0, 0}, {0, up, 0, 0}, {0, 0, level, 0}}};
    anima_affine parent = anima_rig_rest(rig, rig->joints[joint].parent);
    anima_affine change = anima_affine_multiply(&units, &parent);
    if (!to_neutral && !anima_affine_invert(&change, &change))
        change = (anima_affine){{{0}}}; /* under a flat parent, any place is as good as another */
    for (size_t at = 0; at < anima_track_size(track); at += 3)
        anima_affine_apply(&change, track->values + at, anima_track_is_value(track, at / 3),
                           values + at);
}

bool anima_neutral_convert(const anima_rig *rig, uint32_t joint, anima_neutral_direction direction,
                           anima_arena *arena, anima_track *track)
{
    float *values = ANIMA_NEW(arena, float, anima_track_size(track));
    if (!values)
        return false;
    bool to_neutral = direction == ANIMA_TO_NEUTRAL;
    if (track->path == ANIMA_ROTATION)
        convert_rotations(rig, joint, to_neutral, track, values);
    else
        convert_translations(rig, joint, to_neutral, track, values);
    track->values = values;
    track->target = to_neutral ? ANIMA_TRACK_BONE : ANIMA_TRACK_JOINT;
    track->id = to_neutral ? rig->joints[joint].bone : rig->joints[joint].name;
    return true;
}
