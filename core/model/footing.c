/* Finds where a rig stands, and the lowest points of a pose, from a rough shape of the body. */
#include "core/model/footing.h"

/* Shares of the leg's length. */
#define ANKLE_TO_TOES 0.15F
#define FARTHEST_PELVIS 0.5F /* along the ground, from an origin that the rig stands on */

/* The thickness of a body is not known, but the width between its legs is a fair guide. These are
 * shares of that width. */
#define KNEE_RADIUS 0.2F
#define BODY_RADIUS 0.35F

/* The contacts start with the left heel and toe, and then the right. */
enum { SOLE_CONTACTS = 4 };

static anima_vec position_of(const anima_t_pose *t_pose, int bone)
{
    return anima_vec_of(t_pose->bones[bone].position);
}

static float measure_legs(const anima_t_pose *t_pose)
{
    float sum = 0;
    for (int side = 0; side <= ANIMA_SIDE_BONES; side += ANIMA_SIDE_BONES) {
        for (int bone = ANIMA_LEFT_UPPER_LEG + side; bone < ANIMA_LEFT_FOOT + side; bone++) {
            if (t_pose->bones[bone].joint < 0 || t_pose->bones[bone + 1].joint < 0)
                return 0;
            sum += anima_vec_length(anima_t_pose_span(t_pose, bone, bone + 1));
        }
    }
    return sum / 2;
}

static void add_ball(const anima_t_pose *t_pose, int bone, float share, anima_footing *footing)
{
    if (anima_t_pose_has(t_pose, bone))
        footing->contacts[footing->contact_count++] =
            (anima_contact){bone, .radius = share * fminf(footing->width, footing->leg)};
}

/* The point of the sole that is under a bone, or some way ahead of it. */
static void add_sole(const anima_t_pose *t_pose, int bone, float ahead, anima_footing *footing)
{
    float down = footing->floor - t_pose->bones[bone].position[1];
    footing->contacts[footing->contact_count++] =
        (anima_contact){bone, ANIMA_VEC(0, down, ahead * footing->leg)};
}

void anima_footing_measure(const anima_t_pose *t_pose, anima_footing *footing)
{
    *footing = (anima_footing){.leg = measure_legs(t_pose)};
    if (footing->leg == 0)
        return;
    footing->pelvis =
        anima_vec_middle(position_of(t_pose, ANIMA_LEFT_UPPER_LEG),
                         position_of(t_pose, ANIMA_LEFT_UPPER_LEG + ANIMA_SIDE_BONES));
    footing->width = anima_vec_length(
        anima_t_pose_span(t_pose, ANIMA_LEFT_UPPER_LEG, ANIMA_LEFT_UPPER_LEG + ANIMA_SIDE_BONES));
    float leg = footing->leg, ankle = t_pose->bones[ANIMA_LEFT_FOOT].position[1];
    bool on_origin = ankle > -ANIMA_USUAL_ANKLE * leg && ankle < ANIMA_HIGHEST_ANKLE * leg;
    footing->floor = on_origin ? 0 : ankle - ANIMA_USUAL_ANKLE * leg;
    footing->ankle = ankle - footing->floor;
    for (int side = 0; side <= ANIMA_SIDE_BONES; side += ANIMA_SIDE_BONES) {
        int foot = ANIMA_LEFT_FOOT + side, toes = ANIMA_LEFT_TOES + side;
        bool has_toes = t_pose->bones[toes].joint >= 0;
        add_sole(t_pose, foot, 0, footing);
        add_sole(t_pose, has_toes ? toes : foot, has_toes ? 0 : ANKLE_TO_TOES, footing);
    }
    add_ball(t_pose, ANIMA_HEAD, BODY_RADIUS, footing);
    for (int side = 0; side <= ANIMA_SIDE_BONES; side += ANIMA_SIDE_BONES) {
        add_ball(t_pose, ANIMA_LEFT_LOWER_LEG + side, KNEE_RADIUS, footing);
        add_ball(t_pose, ANIMA_LEFT_UPPER_LEG + side, BODY_RADIUS, footing);
        add_ball(t_pose, ANIMA_LEFT_UPPER_ARM + side, BODY_RADIUS, footing);
    }
}

anima_vec anima_footing_origin(const anima_footing *footing)
{
    float x = footing->pelvis.v[0], z = footing->pelvis.v[2];
    bool near = anima_vec_length(ANIMA_VEC(x, 0, z)) < FARTHEST_PELVIS * footing->leg;
    return ANIMA_VEC(near ? 0 : x, footing->floor, near ? 0 : z);
}

anima_clearance anima_footing_clearance(const anima_footing *footing, const anima_bone_pose *pose)
{
    anima_clearance clearance = {INFINITY, {INFINITY, INFINITY}};
    for (uint32_t i = 0; i < footing->contact_count; i++) {
        const anima_contact *contact = &footing->contacts[i];
        float height = pose->positions[contact->bone].v[1] - contact->radius +
                       anima_rot_apply(pose->rotations[contact->bone], contact->offset).v[1] -
                       footing->floor;
        clearance.body = fminf(clearance.body, height);
        if (i < SOLE_CONTACTS)
            clearance.soles[i / 2] = fminf(clearance.soles[i / 2], height);
    }
    return clearance;
}
