/* How a humanoid meets the ground, so that a pose can be placed alike on bodies of any build. */
#ifndef ANIMA_MODEL_FOOTING_H
#define ANIMA_MODEL_FOOTING_H

#include "core/model/pose_reader.h"

/* A ball that goes with a bone, and that the body may rest on. */
typedef struct {
    int bone;
    anima_vec offset; /* from the bone, in the T-pose */
    float radius;
} anima_contact;

enum { ANIMA_MAX_CONTACTS = 11 };

/* Lengths and places are those of the T-pose, in neutral space. */
typedef struct {
    float leg;   /* from hip joint to ankle; 0 unless the rig has both legs whole */
    float floor; /* the height of the ground */
    anima_vec pelvis;
    anima_contact contacts[ANIMA_MAX_CONTACTS];
    uint32_t contact_count;
} anima_footing;

void anima_footing_measure(const anima_t_pose *t_pose, anima_footing *footing);

/* How far to move the pose `to` for it to stand as `from` does: as far along the ground, and with
 * its lowest point as far above it, both in lengths of its own leg. Both rigs must have legs. */
anima_vec anima_footing_shift(const anima_footing *source, const anima_bone_pose *from,
                              const anima_footing *target, const anima_bone_pose *to);

#endif
