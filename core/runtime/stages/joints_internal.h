/* What the stages that pose a skeleton share. joints_stage.c defines it. */
#ifndef ANIMA_RUNTIME_STAGES_JOINTS_INTERNAL_H
#define ANIMA_RUNTIME_STAGES_JOINTS_INTERNAL_H

#include "core/runtime/stage.h"

/* Fills `local` with the rig's rest pose. */
void anima_joints_rest(const anima_rig *rig, anima_transform *local);

/* Computes the avatar's joints in model space from its local joints. */
void anima_joints_resolve(anima_avatar *avatar, anima_scratch *scratch);

/* The translation, rotation or scale of a transform. */
const float *anima_transform_part(const anima_transform *transform, anima_track_path path);

/* Moves that part of the transform toward `value`, by a weight from 0 to 1. */
void anima_transform_mix_part(anima_transform *transform, anima_track_path path, const float *value,
                              float weight);

#endif
