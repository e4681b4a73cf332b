/* Where a renderer should put an avatar. The units are the renderer's to choose. */
#ifndef ANIMA_RUNTIME_PLACE_H
#define ANIMA_RUNTIME_PLACE_H

#include "core/runtime/types.h"

typedef struct {
    float x, y, scale, rotation;
} anima_place;

typedef struct {
    bool placed; /* the avatar has been moved, or its model has a saved position */
    anima_place from, to;
    anima_tick start;
    anima_transition transition;
} anima_move;

/* Starts a move from wherever the avatar is now. `move.to` keeps the last target, so that a caller
 * can change only part of it. */
void anima_move_to(anima_avatar *avatar, anima_place target, anima_transition transition);

/* Where the avatar's moves have brought it, as of the newest frame. */
anima_place anima_place_of(const anima_avatar *avatar);

/* The place in the newest frame, with the drives' offsets added. False if the frame has no
 * place. */
bool anima_shown_place(const anima_avatar *avatar, anima_place *place);

#endif
