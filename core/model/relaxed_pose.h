/* How one humanoid stands at ease, and what the tick needs to turn its bones by itself.
 * t_pose.h explains turns and neutral space. */
#ifndef ANIMA_MODEL_RELAXED_POSE_H
#define ANIMA_MODEL_RELAXED_POSE_H

#include "core/model/spatial.h"
#include "core/model/t_pose.h"

typedef struct {
    /* -1 if the rig lacks the bone, or if turning it would leave a bone below it behind, as in a
     * rig whose bones hang from controls. */
    int32_t joint;
    /* The bone that decides for this one: when a clip takes that one, this one stops relaxing too.
     * Or ANIMA_NO_BONE. */
    int leader;
    anima_rot rest, relaxed; /* its joint's local rotations */
    bool displaced;          /* it rests away from its place, and is not the hips */
    anima_vec offset;        /* from its rest to its place, in its parent's space */
    anima_vec axes[3];       /* those of neutral space, in its parent's space */
} anima_relaxed_bone;

/* The spine, chest, upper chest, neck and head. */
enum { ANIMA_SPINE_BONES = ANIMA_HEAD - ANIMA_SPINE + 1 };

typedef struct {
    anima_relaxed_bone bones[ANIMA_BONE_COUNT];
    anima_vec hips_sideways; /* the length of a leg to the left, in the space of the hips' parent */
    /* How much of a look's yaw and pitch is reached at each bone of the spine. The last is 1. */
    float yaw_reached[ANIMA_SPINE_BONES], pitch_reached[ANIMA_SPINE_BONES];
    anima_affine from_head; /* from the head's own space to the neutral axes between its eyes */
} anima_relaxed_pose;

/* The rig must have a T-pose. */
void anima_relaxed_pose_of(const anima_rig *rig, anima_relaxed_pose *relaxed);

#endif
