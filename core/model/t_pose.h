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
#include "core/model/spatial.h"

/* One bone as it stands in the T-pose. A turn gives its joint the local rotation
 * inverse(frame) · turn · frame · local.r. */
typedef struct {
    int32_t joint;         /* -1 if the rig lacks the bone */
    anima_transform local; /* relative to its parent joint */
    float frame[4];        /* its parent joint's rotation in neutral space */
    float position[3];     /* in neutral space, in metres */
    int parent;            /* the nearest bone above it that the rig has, or ANIMA_NO_BONE */
    int carrier;           /* the bone that its joint hangs from: another, in rigs made for IK */
    float rotation[4];     /* its joint's, in neutral space */
    float scale;           /* its joint's, in model space */
    bool displaced; /* the pose that the file rests in has slid its joint away from `local.t` */
} anima_t_pose_bone;

/* Whether the bone stays behind when its parent bone moves, or has none. */
static inline bool anima_t_pose_is_detached(const anima_t_pose_bone *bone)
{
    return bone->parent == ANIMA_NO_BONE || bone->carrier != bone->parent;
}

/* Whether no parent bone puts the bone in its place, so that a pose must give its translation. */
static inline bool anima_t_pose_is_loose(const anima_t_pose_bone *bone)
{
    return anima_t_pose_is_detached(bone) || bone->displaced;
}

typedef struct anima_t_pose {
    anima_t_pose_bone bones[ANIMA_BONE_COUNT];
    float to_neutral[4]; /* the rotation from model space */
    bool mirrored;       /* its left bones are on its right: X is reversed after `to_neutral` */
    anima_affine axes;   /* both of those: the matrix from model space */
    int root;            /* the first bone that the rig has, which is usually the hips */
} anima_t_pose;

/* The pose in which a skin was bound, in a space of its own. */
typedef struct anima_bind_pose {
    anima_affine matrices[ANIMA_BONE_COUNT];
    uint64_t bones;      /* a bit for each bone that has a matrix */
    int32_t top;         /* the highest of the skin's joints that holds the first of those bones */
    anima_affine to_top; /* that joint's inverse bind matrix */
    int32_t mesh;        /* a joint that shows a mesh with this skin, or -1 */
} anima_bind_pose;

/* The joint above those of the skin, which no pose moves, or -1. The rig must have a bind pose. */
static inline int32_t anima_bind_pose_armature(const anima_rig *rig)
{
    return rig->joints[rig->bind_pose->top].parent;
}

/* `pose` may be NULL, and `bone` ANIMA_NO_BONE. */
static inline bool anima_t_pose_has(const anima_t_pose *pose, int bone)
{
    return pose && bone != ANIMA_NO_BONE && pose->bones[bone].joint >= 0;
}

/* From one bone to another. The rig must have both. */
static inline anima_vec anima_t_pose_span(const anima_t_pose *pose, int from, int to)
{
    return anima_vec_sub(anima_vec_of(pose->bones[to].position),
                         anima_vec_of(pose->bones[from].position));
}

/* Where a point would be if a bone, now `at` a place and `turned` from the T-pose, went back to the
 * T-pose and took the point along. */
static inline anima_vec anima_t_pose_uncarry(const anima_t_pose *pose, int bone, anima_vec at,
                                             anima_rot turned, anima_vec point)
{
    return anima_vec_add(anima_vec_of(pose->bones[bone].position),
                         anima_rot_apply(anima_rot_inverse(turned), anima_vec_sub(point, at)));
}

/* Sets rig->t_pose, which lives in `arena`. A VRM or VRMA file promises that it `rests_in_t`, and
 * which way it faces. For any other rig both are worked out from the skeleton. */
anima_status anima_t_pose_bake(anima_rig *rig, bool rests_in_t, anima_arena *arena,
                               anima_error *err);

/* Any joint in the T-pose, relative to its parent. One that is no bone is at rest. */
const anima_transform *anima_t_pose_local(const anima_t_pose *pose, const anima_joint *joint);

/* Any joint in the T-pose, in neutral space. Joint -1 gives the matrix from model space. */
anima_affine anima_t_pose_matrix(const anima_t_pose *pose, const anima_rig *rig, int32_t joint);

#endif
