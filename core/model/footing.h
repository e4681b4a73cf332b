/* How a humanoid meets the ground, so that a pose can be placed alike on bodies of any build. */
#ifndef ANIMA_MODEL_FOOTING_H
#define ANIMA_MODEL_FOOTING_H

#include "core/model/pose_reader.h"

/* How high above the floor a standing ankle is, in lengths of its leg. */
#define ANIMA_USUAL_ANKLE 0.1F
#define ANIMA_HIGHEST_ANKLE 0.6F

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
    float ankle; /* its height above the floor */
    float width; /* between the hip joints */
    float floor; /* the height of the ground */
    anima_vec pelvis;
    anima_contact contacts[ANIMA_MAX_CONTACTS];
    uint32_t contact_count;
} anima_footing;

void anima_footing_measure(const anima_t_pose *t_pose, anima_footing *footing);

/* The point of the floor that the rig stands at: over its own origin, unless it is far from that.
 */
anima_vec anima_footing_origin(const anima_footing *footing);

/* Heights above the floor. */
typedef struct {
    float body;     /* of its lowest point */
    float soles[2]; /* of the lowest point of each, the left first */
} anima_clearance;

/* The rig must have legs. */
anima_clearance anima_footing_clearance(const anima_footing *footing, const anima_bone_pose *pose);

#endif
