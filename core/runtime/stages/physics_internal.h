/* What the runtime needs of the physics stage, beyond the commands in physics.h. */
#ifndef ANIMA_RUNTIME_STAGES_PHYSICS_INTERNAL_H
#define ANIMA_RUNTIME_STAGES_PHYSICS_INTERNAL_H

#include "core/runtime/serialize.h"

/* Keeps the physics steps in phase through a tick that the block sleeps through. */
void anima_physics_rest(anima_block *block, double rate);

/* How much of a block's physics state a tick uses, counted in anima_lanes from its start. */
size_t anima_physics_busy_size(const anima_model *model, double rate);

/* physics_tuning.c keeps an avatar's strength and gusts. These are its parts of the stage's
 * hooks. */
anima_status anima_tuning_start(anima_avatar *avatar, anima_error *err);
anima_status anima_tuning_rebind(const anima_rebind *rebind, anima_error *err);
void anima_tuning_serialize(anima_archive *archive, anima_avatar *avatar);

/* Fills ANIMA_FORCES lanes for each group number, for this tick. `tuned` has the lanes whose
 * avatars have a tuning. Keeps the block awake while a gust blows or an override lasts. */
void anima_tuning_forces(anima_step_context *step, unsigned tuned, anima_lanes *forces);

#endif
