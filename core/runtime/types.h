/* Small types that the runtime's headers share. */
#ifndef ANIMA_RUNTIME_TYPES_H
#define ANIMA_RUNTIME_TYPES_H

#include "core/base/tick.h"
#include "core/model/motion.h"

typedef struct anima_world anima_world;
typedef struct anima_avatar anima_avatar;

typedef struct {
    uint32_t slot;
    float value;
} anima_value;

typedef enum { ANIMA_EASE_LINEAR, ANIMA_EASE_IN, ANIMA_EASE_OUT, ANIMA_EASE_IN_OUT } anima_easing;

/* How a value changes over time. A zeroed transition is immediate. */
typedef struct {
    double duration; /* seconds */
    anima_easing easing;
} anima_transition;

/* How far a transition has come after `elapsed` seconds, from 0 to 1. */
static inline float anima_transition_share(anima_transition transition, double elapsed)
{
    if (elapsed >= transition.duration - ANIMA_INSTANT)
        return 1;
    float share = elapsed > 0 ? (float)(elapsed / transition.duration) : 0;
    switch (transition.easing) {
    case ANIMA_EASE_IN:
        return 2 * anima_ease(share / 2);
    case ANIMA_EASE_OUT:
        return 1 - 2 * anima_ease((1 - share) / 2);
    case ANIMA_EASE_IN_OUT:
        return anima_ease(share);
    default:
        return share;
    }
}

#endif
