/* What the runtime needs of drives, beyond the commands in drives.h. */
#ifndef ANIMA_RUNTIME_STAGES_DRIVES_INTERNAL_H
#define ANIMA_RUNTIME_STAGES_DRIVES_INTERNAL_H

#include "core/runtime/stage.h"

/* As anima_drive_release, for one drive. */
bool anima_drive_fade_out(anima_drive *drive, const anima_slots *only, double fade, double rate);

/* The hooks of the drives stage. */
anima_status anima_drives_rebind(const anima_rebind *rebind, anima_error *err);
void anima_drives_serialize(anima_archive *archive, anima_avatar *avatar);
void anima_drives_release(anima_avatar *avatar);

/* Applies either the pins or the other drives, as they stand, to a set of local joints. */
void anima_drives_move_joints(const anima_avatar *avatar, bool pins, anima_transform *local);

/* Whether any drive holds a value for the slot. */
bool anima_drives_hold(const anima_avatar *avatar, uint32_t slot);

/* How much of a slot drives other than pins overwrite: from 0 to 1. */
float anima_drives_share(const anima_avatar *avatar, uint32_t slot);

/* The same for every slot of a row, and then for the three parts of each joint. */
void anima_drives_shares(const anima_avatar *avatar, float *shares);

/* Raises the share of each part of each joint by what the pins, or the other drives, overwrite. */
void anima_drives_add_joint_shares(const anima_avatar *avatar, bool pins,
                                   float (*shares)[ANIMA_JOINT_PATHS]);

/* Moves a place by each drive's offset and zoom. Returns whether any drive has them. */
bool anima_drives_move_place(const anima_avatar *avatar, anima_place *place);

/* For each slot, the share of it that each lane's drives have overwritten in this tick. NULL if the
 * block has no drives. */
static inline const anima_lanes *anima_held_shares(const anima_step_context *step)
{
    return step->block->holding ? step->scratch->held : NULL;
}

/* The share of a slot of step->avatars[index] that no drive has overwritten in this tick. Breath
 * and look move only that share. */
static inline float anima_undriven_share(const anima_step_context *step, unsigned index,
                                         uint32_t slot)
{
    const anima_lanes *held = anima_held_shares(step);
    return held ? 1 - held[slot].of[anima_lane_in(step, step->avatars[index])] : 1;
}

#endif
