/* Grounding: makes a retargeted pose meet the ground as its source does. Legs that point the same
 * way put their feet in different places if thighs, shins or pelvises differ in proportion. */
#ifndef ANIMA_MODEL_GROUNDING_H
#define ANIMA_MODEL_GROUNDING_H

#include "core/model/footing.h"

/* Moves `to`, and turns its legs by a few degrees, so that its feet are where those of `from` are,
 * in lengths of its own leg. Both rigs must have legs. Returns the pose's rise: how much higher
 * that leaves its pelvis than the source's scaled one. */
float anima_ground_pose(const anima_footing *source, const anima_bone_pose *from,
                        const anima_footing *target, anima_bone_pose *to);

/* A clip's rise dips sharply where one foot takes over from another that reaches less far. Gives
 * the least `lifts` that bridge such dips, one for each of `count` keys. A loop stays closed. */
void anima_bridge_dips(const anima_footing *target, const float *times, const float *rises,
                       uint32_t count, float *lifts);

#endif
