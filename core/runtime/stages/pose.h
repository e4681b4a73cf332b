/* Pose: each group of parts shows one at a time. Selectors and opacities lie in the rows. */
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
