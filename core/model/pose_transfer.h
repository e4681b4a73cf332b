/* Carries one pose from a humanoid to another, and gives the joints that show it. */
#ifndef ANIMA_MODEL_POSE_TRANSFER_H
#define ANIMA_MODEL_POSE_TRANSFER_H

#include "core/model/grounding.h"

typedef struct {
    const anima_t_pose *source, *target;
    anima_footing source_footing, target_footing;
    anima_rot from_frame[ANIMA_BONE_COUNT], to_bone[ANIMA_BONE_COUNT]; /* either side of a turn */
    anima_affine to_parent[ANIMA_BONE_COUNT]; /* for a loose bone: from neutral space, in the T */
} anima_pose_transfer;

/* Both rigs must have T-poses, which the transfer borrows. */
void anima_pose_transfer_init(anima_pose_transfer *transfer, const anima_rig *source,
                              const anima_rig *target);

/* Each bone turns as the source's does, and each limb points the same way. A bone that the source
 * lacks goes with its parent. The pose is then grounded, and its rise returned: 0 without legs. */
float anima_pose_transfer_apply(const anima_pose_transfer *transfer, const anima_bone_pose *from,
                                anima_bone_pose *to);

/* The local rotation of a bone of the target, and the local translation of a loose one. */
void anima_pose_transfer_rotation(const anima_pose_transfer *transfer, const anima_bone_pose *pose,
                                  int bone, float rotation[4]);
void anima_pose_transfer_translation(const anima_pose_transfer *transfer,
                                     const anima_bone_pose *pose, int bone, float translation[3]);

/* Changes the translation of a loose bone for the whole body to be `lift` higher. */
void anima_pose_transfer_lift(const anima_pose_transfer *transfer, int bone, float lift,
                              float translation[3]);

#endif
