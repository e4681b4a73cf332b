/* The built-in stages, for naming a place in the tick. stage_order.c lists them in order. */
#ifndef ANIMA_RUNTIME_STAGE_ORDER_H
#define ANIMA_RUNTIME_STAGE_ORDER_H

#include "core/runtime/world.h"

extern const anima_stage anima_store_stage, anima_motions_stage, anima_drives_stage,
    anima_overlays_stage, anima_blink_stage, anima_expressions_stage, anima_look_stage,
    anima_breath_stage, anima_physics_stage, anima_lipsync_stage, anima_pose_stage,
    anima_pins_stage, anima_face_stage, anima_posture_stage, anima_ik_stage, anima_joints_stage,
    anima_channels_stage, anima_props_stage;

/* The built-in stages, in the order in which they run. */
extern const anima_stage *const anima_stages[];
extern const size_t anima_stage_count;

#endif
