/* Live2D's pose: each group of parts shows one part at a time, and fades between them. The
 * selectors that choose the parts, and the fading opacities, are slots in the rows. */
#ifndef ANIMA_RUNTIME_POSE_H
#define ANIMA_RUNTIME_POSE_H

#include "core/runtime/types.h"

typedef struct {
    bool enabled;
    bool started;
    bool snaps;    /* the next tick changes parts with no fade */
    float fade_in; /* seconds; the model's at first */
} anima_pose;

void anima_pose_set(anima_avatar *avatar, bool enabled, float fade_in);

#endif
