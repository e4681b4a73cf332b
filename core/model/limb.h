/* A humanoid's arms and legs, and the two-bone inverse kinematics (IK) that poses them. */
#ifndef ANIMA_MODEL_LIMB_H
#define ANIMA_MODEL_LIMB_H

#include "core/model/humanoid.h"
#include "core/model/rig.h"
#include "core/model/spatial.h"

/* One limb of one rig. Other joints, such as twist joints, may lie between its three. Directions
 * have length 1, and are those of the T-pose. */
typedef struct {
    int32_t upper, lower, end; /* the joints at the shoulder, elbow and wrist, or the leg's */
    anima_vec forward, down;   /* the body's, in the space of the upper joint's parent */
    anima_vec flexion; /* where bending moves the end, in the space of the lower joint's parent */
    /* The middle of its range, in the space of the upper joint's parent: the way to its end, and
     * the side that its elbow or knee is on. They are at right angles. */
    anima_vec central_line, central_side;
    bool is_leg;
    bool is_loose; /* its end does not hang from its lower joint, as in rigs made for IK */
} anima_limb;

/* Points are in model space, in metres. */
typedef struct {
    float target[3];   /* for the limb's end */
    float pole[3];     /* the elbow or knee turns toward it */
    float pole_weight; /* how much of that turn it makes, from 0 to 1 */
} anima_limb_aim;

/* The humanoid bone that a limb ends in: a hand or a foot. */
int anima_limb_end_bone(anima_limb_id id);

/* Fails, and names the bone, if the rig lacks one of the three or has them in the wrong order. */
anima_status anima_limb_find(const anima_rig *rig, anima_limb_id id, anima_limb *limb,
                             anima_error *err);

/* Rotates the limb's joints in `local` so that its end comes as near to the target as it can. A
 * weight from 0 to 1 takes it that share of the way from its present pose, within its natural
 * range. A foot keeps its rotation in model space. A limb that is scaled to nothing is left
 * alone. */
void anima_limb_solve(const anima_rig *rig, const anima_limb *limb, const anima_limb_aim *aim,
                      float weight, anima_transform *local);

#endif
