/* Measures the scale between a sender's hips and a model's. */
#include "daemon/adapters/tracking/hips.h"

#include "core/base/list.h"

/* Metres. A sender whose hips are lower than this keeps its height in the root, or lies down. */
#define LOWEST_HIPS 0.05F

/* A pose stands if its hips tilt by less than 45 degrees, and are at half their height or more. */
#define UPRIGHT_COSINE 0.707F
#define DEEPEST_CROUCH 0.5F

/* Shares of a length or height. */
#define SAME_LENGTH 0.005F
#define SUNKEN 0.05F
#define AIRBORNE 0.15F

static const int feet[] = {ANIMA_LEFT_FOOT, ANIMA_RIGHT_FOOT};

static bool has_leg(const anima_t_pose *t_pose, int foot)
{
    for (int bone = foot; bone != ANIMA_NO_BONE; bone = anima_bone_parent(bone))
        if (!anima_t_pose_has(t_pose, bone))
            return false;
    return true;
}

static float height_of(const anima_t_pose *t_pose, int bone)
{
    return t_pose->bones[bone].position[1];
}

/* How high the model's hips are in this pose when its lower foot is on the ground. */
static float grounded_height(const anima_t_pose *t_pose, const anima_body *body)
{
    float height = -INFINITY, hips = anima_body_position(body, t_pose, ANIMA_HIPS).v[1];
    for (size_t i = 0; i < ANIMA_COUNT(feet); i++) {
        if (!has_leg(t_pose, feet[i]))
            return height_of(t_pose, ANIMA_HIPS);
        float drop = hips - anima_body_position(body, t_pose, feet[i]).v[1];
        height = fmaxf(height, height_of(t_pose, feet[i]) + drop);
    }
    return height;
}

/* The scale that puts a foot on the ground, or 0 if the pose does not stand. */
static float scale_by_ground(const anima_t_pose *t_pose, const anima_body *body)
{
    float height = grounded_height(t_pose, body);
    anima_vec up = anima_rot_apply(anima_body_turn(body, ANIMA_HIPS), ANIMA_VEC(0, 1, 0));
    bool stands = body->hips[1] > LOWEST_HIPS && up.v[1] > UPRIGHT_COSINE &&
                  height > DEEPEST_CROUCH * height_of(t_pose, ANIMA_HIPS);
    return stands ? height / body->hips[1] : 0;
}

/* The model's leg over the sender's, or 0 if either is unknown. */
static float scale_by_leg(const anima_t_pose *t_pose, float leg)
{
    if (leg < LOWEST_HIPS || !has_leg(t_pose, ANIMA_LEFT_FOOT))
        return 0;
    anima_vec thigh = anima_t_pose_span(t_pose, ANIMA_LEFT_UPPER_LEG, ANIMA_LEFT_LOWER_LEG);
    anima_vec shin = anima_t_pose_span(t_pose, ANIMA_LEFT_LOWER_LEG, ANIMA_LEFT_FOOT);
    return (anima_vec_length(thigh) + anima_vec_length(shin)) / leg;
}

/* The ground is the better measure, since heels and pelvises differ, unless the sender is in the
 * air or has this very model. */
static float choose_scale(float by_ground, float by_leg)
{
    bool same_model = fabsf(by_leg - 1) < SAME_LENGTH && by_ground < 1 + SUNKEN;
    bool airborne = by_leg > by_ground * (1 + AIRBORNE);
    return same_model ? 1 : airborne ? by_leg : by_ground;
}

void anima_scale_hips(anima_hips_scale *measured, const anima_t_pose *t_pose, anima_body *body)
{
    if (!anima_body_has(body, ANIMA_HIPS) || !anima_t_pose_has(t_pose, ANIMA_HIPS) ||
        height_of(t_pose, ANIMA_HIPS) < LOWEST_HIPS)
        return;
    uint64_t bones = 0;
    for (size_t i = 0; i < ANIMA_COUNT(feet); i++)
        for (int bone = feet[i]; bone != ANIMA_NO_BONE; bone = anima_bone_parent(bone))
            bones |= body->given & UINT64_C(1) << bone;
    float thigh = body->lengths[ANIMA_LEFT_LOWER_LEG], shin = body->lengths[ANIMA_LEFT_FOOT];
    float leg = thigh > 0 && shin > 0 ? thigh + shin : 0;
    float by_ground = scale_by_ground(t_pose, body), by_leg = scale_by_leg(t_pose, leg);
    if (measured->scale == 0 || bones != measured->bones ||
        fabsf(leg - measured->leg) > SAME_LENGTH * leg)
        *measured = (anima_hips_scale){choose_scale(by_ground, by_leg), bones, leg};
    /* A hop that was taken for standing is put right when the sender lands. */
    measured->scale = fmaxf(measured->scale, fminf(by_ground, by_leg));
    for (int axis = 0; measured->scale > 0 && axis < 3; axis++)
        body->hips[axis] *= measured->scale;
}
