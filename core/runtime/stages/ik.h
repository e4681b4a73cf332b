/* Inverse kinematics: goals for a humanoid's hands and feet, which outrank motions and drives. */
#ifndef ANIMA_RUNTIME_IK_H
#define ANIMA_RUNTIME_IK_H

#include "core/model/limb.h"
#include "core/runtime/types.h"

/* An avatar stands at the world's origin, so a point is the same in both. */
typedef enum { ANIMA_MODEL_SPACE, ANIMA_WORLD_SPACE } anima_space;

typedef struct {
    anima_limb_aim aim; /* its points are in `space` */
    anima_space space;
    float weight; /* from 0 to 1 */
} anima_ik_goal;

/* The goal that a limb has, or NULL. A goal that has been released is gone, though it may still be
 * fading out. */
const anima_ik_goal *anima_ik_goal_of(const anima_avatar *avatar, anima_limb_id id);

/* Gives a limb a goal. Its weight and its points take `fade` seconds to get there from where they
 * are. If the weight is the same as before, a fade toward it goes on undisturbed. */
anima_status anima_ik_set(anima_avatar *avatar, anima_limb_id id, const anima_ik_goal *goal,
                          double fade, anima_error *err);

/* Fades a limb's goal out. Returns whether it had one. */
bool anima_ik_release(anima_avatar *avatar, anima_limb_id id, double fade);

/* Applies the goals, as they were `ago` seconds before this tick, to a pose of the avatar. */
void anima_ik_move_joints(const anima_avatar *avatar, double ago, anima_transform *local);

#endif
