/* Converts tracks between a rig's own joints and the neutral form, in which a VRMA clip fits any
 * VRM model.
 *
 * The neutral humanoid faces +Z and none of its bones is rotated at rest. Its hips' translation is
 * their place in model space, in units of their height at rest. */
#ifndef ANIMA_MODEL_NEUTRAL_TRACK_H
#define ANIMA_MODEL_NEUTRAL_TRACK_H

#include "core/model/rig.h"

typedef enum { ANIMA_TO_NEUTRAL, ANIMA_FROM_NEUTRAL } anima_neutral_direction;

/* Whether the joint rests above the floor, which gives a translation something to scale by. */
bool anima_neutral_has_height(const anima_rig *rig, uint32_t joint);

/* Converts a rotation or translation track of a joint that is a bone, giving it new values in
 * `arena` and the id and target of its new form. False when memory runs out. */
bool anima_neutral_convert(const anima_rig *rig, uint32_t joint, anima_neutral_direction direction,
                           anima_arena *arena, anima_track *track);

#endif
