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

/* Moves a place by each drive's offset and zoom. Returns whether any drive has them. */
bool anima_drives_move_place(const anima_avatar *avatar, anima_place *place);

/* The share of a slot of step->avatars[index] that no drive has overwritten in this tick. Breath
 * and look move only that share. */
static inline float anima_undriven_share(const anima_step_context *step, unsigned index,
                                         uint32_t slot)
{
    if (!(step->holding >> index & 1))
        return 1;
    return 1 - step->scratch->held[(size_t)index * step->model->row_size + slot];
}

#endif
