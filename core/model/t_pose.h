/* A humanoid's T-pose, which makes a pose mean the same on every rig.
 *
 * Neutral space is model space, turned so that the humanoid stands along +Y and faces +Z, with its
 * left toward +X. A turn is a bone's rotation from the T-pose, about the axes of neutral space, and
 * relative to its parent bone. Everything here is computed without libm's inexact functions, so
 * every machine gets the same bits. */
#ifndef ANIMA_MODEL_T_POSE_H
#define ANIMA_MODEL_T_POSE_H

#include "core/model/humanoid.h"
#include "core/model/rig.h"

/* One bone as it stands in the T-pose. A turn gives its joint the local rotation
 * inverse(frame) · turn · frame · local.r. */
typedef struct {
    int32_t joint;         /* -1 if the rig lacks the bone */
    anima_transform local; /* relative to its parent joint */
    float frame[4];        /* its parent joint's rotation in neutral space */
    float position[3];     /* in neutral space, in metres */
} anima_t_pose_bone;

typedef struct anima_t_pose {
    anima_t_pose_bone bones[ANIMA_BONE_COUNT];
    float to_neutral[4]; /* the rotation from model space */
} anima_t_pose;

/* Sets rig->t_pose, which lives in `arena`. */
anima_status anima_t_pose_bake(anima_rig *rig, anima_arena *arena, anima_error *err);

#endif
