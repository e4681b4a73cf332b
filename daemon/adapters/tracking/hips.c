/* Measures the scale between a sender's hips and a model's. */
#include "daemon/adapters/tracking/hips.h"

#include "core/base/list.h"
#include "core/model/footing.h"

/* Metres. A sender whose hips are lower than this keeps its height in the root, or lies down. */
#define LOWEST_HIPS 0.05F

/* A pose stands if its hips tilt by less than 45 degrees, and are at half their height or more. */
#define UPRIGHT_COSINE 0.707F
#define DEEPEST_CROUCH 0.5F

/* Shares of a length or height. */
#define SAME_LENGTH 0.005F
#define SUNKEN 0.05F

static const int feet[] = {ANIMA_LEFT_FOOT, ANIMA_RIGHT_FOOT};

/* What one pose shows. Heights are above the floor. */
typedef struct {
    uint64_t bones;  /* those of the hips and legs that it has */
    float leg;       /* the length of the sender's, or 0 if it gives neither */
    float ankle;     /* the height of the sender's lower one, if `leg` is known */
    float grounded;  /* the height of the model's hips with its lower foot on the ground */
    float by_ground; /* the scale that gives that height, or 0 if the pose does not stand */
    float by_leg;    /* the model's leg over the sender's, or 0 if either is unknown */
} observation;

static void observe_leg(const anima_body *body, int foot, observation *seen)
{
    anima_vec from_hips = ANIMA_VEC(0, 0, 0);
    seen->bones |= body->given & UINT64_C(1) << ANIMA_HIPS;
    for (int bone = foot; bone != ANIMA_HIPS; bone = anima_bone_parent(bone)) {
        seen->bones |= body->given & UINT64_C(1) << bone;
        from_hips = anima_rot_apply(anima_body_turn(body, anima_bone_parent(bone)),
                                    anima_vec_add(body->offsets[bone], from_hips));
    }
    float thigh = anima_vec_length(body->offsets[anima_bone_parent(foot)]);
    float shin = anima_vec_length(body->offsets[foot]), ankle = body->hips[1] + from_hips.v[1];
    if (thigh == 0 || shin == 0 || thigh + shin < LOWEST_HIPS)
        return;
    seen->ankle = seen->leg > 0 ? fminf(seen->ankle, ankle) : ankle;
    seen->leg = seen->leg > 0 ? (seen->leg + thigh + shin) / 2 : thigh + shin;
}

static float height_of(const anima_t_pose *t_pose, const anima_footing *footing, int bone)
{
    return t_pose->bones[bone].position[1] - footing->floor;
}

static float grounded_height(const anima_t_pose *t_pose, const anima_footing *footing,
                             const anima_body *body)
{
    if (footing->leg == 0)
        return height_of(t_pose, footing, ANIMA_HIPS);
    float height = -INFINITY, hips = anima_body_position(body, t_pose, ANIMA_HIPS).v[1];
    for (size_t i = 0; i < ANIMA_COUNT(feet); i++) {
        float drop = hips - anima_body_position(body, t_pose, feet[i]).v[1];
        height = fmaxf(height, height_of(t_pose, footing, feet[i]) + drop);
    }
    return height;
}

static observation observe(const anima_t_pose *t_pose, const anima_footing *footing,
                           const anima_body *body)
{
    observation seen = {.grounded = grounded_height(t_pose, footing, body)};
    for (size_t i = 0; i < ANIMA_COUNT(feet); i++)
        observe_leg(body, feet[i], &seen);
    anima_vec up = anima_rot_apply(anima_body_turn(body, ANIMA_HIPS), ANIMA_VEC(0, 1, 0));
    if (body->hips[1] > LOWEST_HIPS && up.v[1] > UPRIGHT_COSINE &&
        seen.grounded > DEEPEST_CROUCH * height_of(t_pose, footing, ANIMA_HIPS))
        seen.by_ground = seen.grounded / body->hips[1];
    if (seen.leg > 0)
        seen.by_leg = footing->leg / seen.leg;
    return seen;
}

/* The ground is the better measure, since heels and pelvises differ, unless the sender is off its
 * feet or has this very model. */
static anima_hips_scale measure(const anima_footing *footing, const observation *seen)
{
    anima_hips_scale measured = {
        .scale = seen->by_ground, .bones = seen->bones, .ankle = seen->ankle, .leg = seen->leg};
    bool same_model = fabsf(seen->by_leg - 1) < SAME_LENGTH && seen->by_ground < 1 + SUNKEN;
    bool off_feet = seen->by_ground == 0 || seen->ankle > ANIMA_HIGHEST_ANKLE * seen->leg;
    if (seen->by_leg > 0 && (same_model || off_feet)) {
        measured.scale = same_model ? 1 : seen->by_leg;
        measured.ankle = footing->ankle / measured.scale;
    }
    return measured;
}

/* A hop that was taken for standing is put right when the sender lands. A foot that goes lower than
 * a usual one stands has only sunk. */
static void note_landing(anima_hips_scale *measured, const observation *seen)
{
    float ankle = fmaxf(seen->ankle, ANIMA_USUAL_ANKLE * seen->leg);
    if (seen->by_leg == 0 || seen->by_ground == 0 || ankle >= measured->ankle ||
        fabsf(seen->by_leg - 1) < SAME_LENGTH)
        return;
    measured->ankle = ankle;
    measured->scale = fmaxf(measured->scale, fminf(seen->by_ground, seen->by_leg));
}

void anima_scale_hips(anima_hips_scale *measured, const anima_t_pose *t_pose, anima_body *body)
{
    if (!anima_body_has(body, ANIMA_HIPS) || !anima_t_pose_has(t_pose, ANIMA_HIPS) ||
        !anima_body_places_hips(body))
        return;
    anima_footing footing;
    anima_footing_measure(t_pose, &footing);
    if (height_of(t_pose, &footing, ANIMA_HIPS) < LOWEST_HIPS)
        return;
    observation seen = observe(t_pose, &footing, body);
    if (measured->scale == 0 || seen.bones != measured->bones ||
        fabsf(seen.leg - measured->leg) > SAME_LENGTH * seen.leg)
        *measured = measure(&footing, &seen);
    note_landing(measured, &seen);
    for (int axis = 0; measured->scale > 0 && axis < 3; axis++)
        body->hips[axis] *= measured->scale;
    if (seen.by_leg > 0)
        body->hips[1] = seen.grounded + measured->scale * (seen.ankle - measured->ankle);
}
