/* Which bones a retargeted clip takes. The others stay free for lower layers and the idle pose. */
#ifndef ANIMA_MODEL_TAKEN_BONES_H
#define ANIMA_MODEL_TAKEN_BONES_H

#include "core/model/pose_reader.h"

/* A bit for each bone of `target` that needs a track, for the clip that the reader has started.
 * `rest` is the reader's rig at rest. */
uint64_t anima_taken_bones(const anima_pose_reader *reader, const anima_bone_pose *rest,
                           const anima_t_pose *target);

#endif
