/* What the runtime needs of the breath stage, beyond the commands in breath.h. */
#ifndef ANIMA_RUNTIME_STAGES_BREATH_INTERNAL_H
#define ANIMA_RUNTIME_STAGES_BREATH_INTERNAL_H

#include "core/runtime/stage.h"

/* A .vtube.json mapping with UseBreathing sweeps its parameter through its range with each breath.
 * The first function writes those parameters for a block; the second tells if a slot is one. */
void anima_breath_sweep(anima_step_context *step);
bool anima_breath_sweeps(const anima_avatar *avatar, uint32_t slot);

#endif
