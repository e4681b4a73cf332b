/* Physics: hair and clothes as pendulums. Their state lies in the avatar's block. */
#ifndef ANIMA_RUNTIME_PHYSICS_H
#define ANIMA_RUNTIME_PHYSICS_H

#include "core/runtime/types.h"

#define ANIMA_MAX_WIND 1000

typedef struct {
    bool enabled;
    float wind[2];
} anima_physics;

/* When physics is turned on again, the pendulums start from rest. */
void anima_physics_set(anima_avatar *avatar, anima_physics settings);

/* `group` is one of the model's numbers, or ANIMA_OVERALL: see core/model/pendulums.h. */
typedef struct {
    uint32_t group;
    anima_physics_factor factor;
    anima_physics_level level; /* a level that is not `given` undoes an earlier change */
} anima_physics_change;

/* Sets levels that replace the model's presets. Later changes outrank earlier changes. */
anima_status anima_physics_tune(anima_avatar *avatar, const anima_physics_change *changes,
                                uint32_t count, anima_error *err);

/* Sets levels that replace both the presets and the tuned levels, for `seconds`. */
anima_status anima_physics_override(anima_avatar *avatar, const anima_physics_change *changes,
                                    uint32_t count, double seconds, anima_error *err);
bool anima_physics_is_overridden(const anima_avatar *avatar); /* in the coming tick */

/* anima_physics_own gives the level that anima_physics_tune has set. anima_physics_lasting gives
 * that level if there is one, and otherwise the model's preset. */
anima_physics_level anima_physics_own(const anima_avatar *avatar, uint32_t group,
                                      anima_physics_factor factor);
float anima_physics_lasting(const anima_avatar *avatar, uint32_t group,
                            anima_physics_factor factor);

#endif
