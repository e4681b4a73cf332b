/* Posture: what a humanoid does by itself. It stands relaxed, shifts its weight and lets its torso
 * follow a tracked head. Its breath and its look are set with those of any avatar. */
#ifndef ANIMA_RUNTIME_POSTURE_H
#define ANIMA_RUNTIME_POSTURE_H

#include "core/runtime/types.h"

typedef enum {
    ANIMA_POSTURE_AS_IDLE, /* on if layer 0 falls back to the model's idle group */
    ANIMA_POSTURE_ON,
    ANIMA_POSTURE_OFF,
} anima_posture_choice;

typedef struct {
    anima_posture_choice choice;
    bool fading;
    float from;       /* the share that it had when it was last switched */
    anima_tick since; /* that tick */
} anima_posture;

bool anima_posture_is_on(const anima_avatar *avatar);

/* The change fades in. */
void anima_posture_set(anima_avatar *avatar, bool on);

#endif
