/* Physics: hair and clothes as pendulums. Their state lies in the avatar's block. */
#ifndef ANIMA_RUNTIME_PHYSICS_H
#define ANIMA_RUNTIME_PHYSICS_H

#include "core/runtime/types.h"

#define ANIMA_MAX_WIND 1000

typedef struct {
    bool enabled;
    float wind[2];
} anima_physics;

/* Turned on again, the pendulums start from rest. */
void anima_physics_set(anima_avatar *avatar, anima_physics settings);

#endif
