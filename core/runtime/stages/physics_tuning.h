/* An avatar's physics strength and gusts, overall and by group. For the physics stage. */
#ifndef ANIMA_RUNTIME_PHYSICS_TUNING_H
#define ANIMA_RUNTIME_PHYSICS_TUNING_H

#include "core/runtime/serialize.h"

/* These three are the tuning's share of the stage's hooks. */
anima_status anima_tuning_start(anima_avatar *avatar, anima_error *err);
anima_status anima_tuning_rebind(const anima_rebind *rebind, anima_error *err);
void anima_tuning_serialize(anima_archive *archive, anima_avatar *avatar);

/* Fills ANIMA_FORCES lanes for each group number, for this tick. `tuned` has the lanes whose
 * avatars have a tuning. Keeps the block awake while a gust blows or an override lasts. */
void anima_tuning_forces(anima_step_context *step, unsigned tuned, anima_lanes *forces);

#endif
