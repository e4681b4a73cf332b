/* Retargeting: remakes the clips of one humanoid for another, whatever their rest poses, bone axes,
 * facing and size. */
#ifndef ANIMA_MODEL_RETARGET_H
#define ANIMA_MODEL_RETARGET_H

#include "core/model/motion.h"

/* Clips are retargeted within one command, so this bounds their keys times the joints that make up
 * the larger of the two skeletons. Keys are thinned to fit, but not to under the lowest rate. */
enum { ANIMA_RETARGET_JOINT_KEYS = 360000, ANIMA_RETARGET_LOWEST_RATE = 10 /* keys a second */ };

/* Writes a clip for each entry of a playlist of `source`, with linear tracks that name the joints
 * of `target`. Both rigs must have T-poses. The clips point into `arena` and into both models. */
anima_status anima_retarget(const anima_rig *source, const anima_playlist *playlist,
                            const anima_rig *target, anima_arena *arena, anima_clip *clips,
                            anima_error *err);

#endif
