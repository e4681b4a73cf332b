/* What the runtime needs of the physics stage, beyond the commands in physics.h. */
#ifndef ANIMA_RUNTIME_STAGES_PHYSICS_INTERNAL_H
#define ANIMA_RUNTIME_STAGES_PHYSICS_INTERNAL_H

#include "core/runtime/stage.h"

/* Keeps the physics steps in phase through a tick that the block sleeps through. */
void anima_physics_rest(anima_block *block, double rate);

/* How much of a block's physics state a tick uses, counted in anima_lanes from its start. */
size_t anima_physics_busy_size(const anima_model *model, double rate);

#endif
