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

static bool has(const anima_skeleton *skeleton, int bone)
{
    return skeleton->bones[bone].joint != ANIMA_NO_SLOT;
}

/* From a bone's parent to the bone, at rest. */
static void find_offset(const anima_skeleton *skeleton, int bone, float offset[3])
{
    const anima_skeleton_bone *own = &skeleton->bones[bone];
    for (int axis = 0; axis < 3; axis++)
        offset[axis] = own->placed.t[axis] - skeleton->bones[own->parent].placed.t[axis];
}

static bool has_leg(const anima_skeleton *skeleton, int foot)
{
    for (int bone = foot; bone != ANIMA_NO_BONE; bone = skeleton->bones[bone].parent)
        if (!has(skeleton, bone))
            return false;
    return true;
}

static void rotate(const anima_body *body, int bone, float vector[3])
{
    anima_transform turn = ANIMA_IDENTITY;
    for (int i = 0; anima_body_has(body, bone) && i < 4; i++)
        turn.r[i] = body->turns[bone][i];
    anima_affine matrix = anima_affine_from(&turn);
    anima_affine_apply(&matrix, (const float[]){vector[0], vector[1], vector[2]}, false, vector);
}

/* How high the model's hips are in this pose when its lower foot is on the ground. */
static float grounded_height(const anima_skeleton *skeleton, const anima_body *body)
{
    float height = -INFINITY;
    for (size_t i = 0; i < ANIMA_COUNT(feet); i++) {
        if (!has_leg(skeleton, feet[i]))
            return skeleton->bones[ANIMA_HIPS].placed.t[1];
        float foot[3] = {0}, offset[3];
        for (int bone = feet[i]; bone != ANIMA_HIPS; bone = skeleton->bones[bone].parent) {
            find_offset(skeleton, bone, offset);
            for (int axis = 0; axis < 3; axis++)
                foot[axis] += offset[axis];
            rotate(body, skeleton->bones[bone].parent, foot);
        }
        height = fmaxf(height, skeleton->bones[feet[i]].placed.t[1] - foot[1]);
    }
    return height;
}

/* The scale that puts a foot on the ground, or 0 if the pose does not stand. */
static float scale_by_ground(const anima_skeleton *skeleton, const anima_body *body)
{
    float up[3] = {0, 1, 0}, height = grounded_height(skeleton, body);
    rotate(body, ANIMA_HIPS, up);
    bool stands = body->hips[1] > LOWEST_HIPS && up[1] > UPRIGHT_COSINE &&
                  height > DEEPEST_CROUCH * skeleton->bones[ANIMA_HIPS].placed.t[1];
    return stands ? height / body->hips[1] : 0;
}

/* The model's leg over the sender's, or 0 if either is unknown. */
static float scale_by_leg(const anima_skeleton *skeleton, float leg)
{
    if (leg < LOWEST_HIPS || !has_leg(skeleton, ANIMA_LEFT_FOOT))
        return 0;
    float thigh[3], shin[3];
    find_offset(skeleton, ANIMA_LEFT_LOWER_LEG, thigh);
    find_offset(skeleton, ANIMA_LEFT_FOOT, shin);
    return (anima_length(thigh) + anima_length(shin)) / leg;
}

/* The ground is the better measure, since heels and pelvises differ, unless the sender is in the
 * air or has this very model. */
static float choose_scale(float by_ground, float by_leg)
{
    bool same_model = fabsf(by_leg - 1) < SAME_LENGTH && by_ground < 1 + SUNKEN;
    bool airborne = by_leg > by_ground * (1 + AIRBORNE);
    return same_model ? 1 : airborne ? by_leg : by_ground;
}

void anima_scale_hips(anima_hips_scale *measured, const anima_skeleton *skeleton, anima_body *body)
{
    if (!anima_body_has(body, ANIMA_HIPS) || !has(skeleton, ANIMA_HIPS) ||
        skeleton->bones[ANIMA_HIPS].placed.t[1] < LOWEST_HIPS)
        return;
    uint64_t bones = 0;
    for (size_t i = 0; i < ANIMA_COUNT(feet); i++)
        for (int bone = feet[i]; bone != ANIMA_NO_BONE; bone = skeleton->bones[bone].parent)
            bones |= body->given & UINT64_C(1) << bone;
    float thigh = body->lengths[ANIMA_LEFT_LOWER_LEG], shin = body->lengths[ANIMA_LEFT_FOOT];
    float leg = thigh > 0 && shin > 0 ? thigh + shin : 0;
    float by_ground = scale_by_ground(skeleton, body), by_leg = scale_by_leg(skeleton, leg);
    if (measured->scale == 0 || bones != measured->bones ||
        fabsf(leg - measured->leg) > SAME_LENGTH * leg)
        *measured = (anima_hips_scale){choose_scale(by_ground, by_leg), bones, leg};
    /* A hop that was taken for standing is put right when the sender lands. */
    measured->scale = fmaxf(measured->scale, fminf(by_ground, by_leg));
    for (int axis = 0; measured->scale > 0 && axis < 3; axis++)
        body->hips[axis] *= measured->scale;
}
