/* What the stages that pose a skeleton share. joints_stage.c defines most of it. */
#ifndef ANIMA_RUNTIME_STAGES_JOINTS_INTERNAL_H
#define ANIMA_RUNTIME_STAGES_JOINTS_INTERNAL_H

#include "core/runtime/stage.h"

/* The scratch's count of what is taken of one lane's joints. Only humanoids keep one. */
static inline anima_taken_joints anima_taken_in_lane(const anima_scratch *scratch,
                                                     const anima_model *model, size_t lane)
{
    size_t count = anima_padded_joints(&model->rig);
    float *own = scratch->taken + 2 * count * lane;
    return model->rig.t_pose ? (anima_taken_joints){own, own + count, &scratch->taken_hips[lane]}
                             : (anima_taken_joints){0};
}

/* Does what the posture stage does, as of `ago` seconds before this tick. */
void anima_posture_move_joints(const anima_avatar *avatar, double ago, anima_taken_joints taken,
                               anima_scratch *scratch, anima_transform *local);

/* Moves the target of a look that has an aim. look.c defines it. */
void anima_look_steer(anima_step_context *step, anima_avatar *avatar, float x, float y);

/* Computes the avatar's joints in model space from its local joints. */
void anima_joints_resolve(anima_avatar *avatar, anima_scratch *scratch);

/* The translation, rotation or scale of a transform. */
const float *anima_transform_part(const anima_transform *transform, anima_track_path path);

/* Moves that part of the transform toward `value`, by a weight from 0 to 1. */
void anima_transform_mix_part(anima_transform *transform, anima_track_path path, const float *value,
                              float weight);

#endif
