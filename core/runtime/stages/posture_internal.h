/* What the parts of the posture stage share. They turn bones further from where plays and drives
 * have left them, by the share of each that those have not taken. */
#ifndef ANIMA_RUNTIME_STAGES_POSTURE_INTERNAL_H
#define ANIMA_RUNTIME_STAGES_POSTURE_INTERNAL_H

#include "core/runtime/stages/joints_internal.h"

#define DEGREE ((float)ANIMA_DEGREE)

/* One avatar, being posed. */
typedef struct {
    const anima_avatar *avatar;
    const anima_relaxed_pose *relaxed;
    anima_transform *local;
    anima_taken_joints taken;
    double ago; /* seconds before this tick */
} poser;

/* For a few degrees about each axis. It needs no sines, as turn_bone takes a turn of any length. */
static inline anima_rot small_turn(float x, float y, float z)
{
    return (anima_rot){{x / 2, y / 2, z / 2, 1}};
}

static inline anima_rot share_of(anima_rot rotation, float share)
{
    anima_quat_normalise(rotation.q);
    anima_quat_slerp(ANIMA_NO_ROT.q, rotation.q, share, rotation.q);
    return rotation;
}

/* Adds a share of a rotation, which is in the parent's space, to a joint's own. */
static inline void rotate_further(float rotation[4], anima_rot by, float share)
{
    anima_rot sum = anima_rot_mul(share < 1 ? share_of(by, share) : by, anima_rot_of(rotation));
    const float *q = sum.q;
    float scale = 1 / sqrtf((q[0] * q[0] + q[1] * q[1]) + (q[2] * q[2] + q[3] * q[3]));
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        rotation[i] = q[i] * scale;
}

static inline void turn_bone(const poser *p, int bone, anima_rot turn, float share)
{
    const anima_relaxed_bone *own = &p->relaxed->bones[bone];
    if (own->joint < 0 || share == 0)
        return;
    anima_vec axis = anima_vec_add(anima_vec_add(anima_vec_scale(own->axes[0], turn.q[0]),
                                                 anima_vec_scale(own->axes[1], turn.q[1])),
                                   anima_vec_scale(own->axes[2], turn.q[2]));
    rotate_further(p->local[own->joint].r,
                   (anima_rot){{axis.v[0], axis.v[1], axis.v[2], turn.q[3]}}, share);
}

/* The share of a bone that is not in `taken`: 1 if the rig lacks the bone. */
static inline float share_left(const poser *p, const float *taken, int bone)
{
    int32_t joint = p->relaxed->bones[bone].joint;
    return joint < 0 ? 1 : 1 - taken[joint];
}

static inline float free_share(const poser *p, int bone)
{
    return share_left(p, p->taken.by_any, bone);
}

static inline float smaller(float a, float b)
{
    return a < b ? a : b;
}

/* The least free share among the bones from `first` to `last`, and their opposites. */
static inline float least_free(const poser *p, int first, int last)
{
    float share = 1;
    for (int bone = first; share > 0 && bone <= last; bone++)
        share =
            smaller(share, smaller(free_share(p, bone), free_share(p, anima_bone_opposite(bone))));
    return share;
}

static inline int neck_or_head(const poser *p)
{
    return p->relaxed->bones[ANIMA_NECK].joint >= 0 ? ANIMA_NECK : ANIMA_HEAD;
}

/* standing.c. Each takes the share at which to work, and those that return a bool say whether they
 * moved anything. */
void anima_relax(const poser *p, float share);
void anima_place_hips(const poser *p, float share);
bool anima_shift_weight(const poser *p, float share);
bool anima_breathe(const poser *p, float share);

/* gazing.c */

/* Turns the spine, head and eyes by the point of the avatar's look. */
void anima_turn_to_look(const poser *p);

/* Where a point in model space lies from the head as it now stands: the x and y of a look. */
void anima_find_look(const poser *p, const float point[3], float found[2]);

/* The torso takes some of the head's turn from the neck, so the head still points as tracked. */
void anima_follow_head(const poser *p, float tracked);

#endif
