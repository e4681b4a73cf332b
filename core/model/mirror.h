/* Mirrors a humanoid's clips from left to right. */
#ifndef ANIMA_MODEL_MIRROR_H
#define ANIMA_MODEL_MIRROR_H

#include "core/model/model.h"

/* Clips are mirrored within one command, so this bounds the keys of their joints' tracks. */
enum { ANIMA_MIRROR_KEYS = 2000000 };

/* Replaces each clip by its mirror image on `model`, which must be a humanoid. The new clips point
 * into `arena`, the model and whatever the old ones pointed into. */
anima_status anima_mirror(const anima_model *model, anima_clip *clips, uint32_t count,
                          anima_arena *arena, anima_error *err);

#endif
