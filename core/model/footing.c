/* Finds the lowest point of a pose, from a rough shape of the body. */
#include "core/model/footing.h"

/* Shares of the leg's length. */
#define HIGHEST_ANKLE 0.6F
#define USUAL_ANKLE 0.1F
#define ANKLE_TO_TOES 0.15F

/* The thickness of a body is not known, but the width between its legs is a fair guide. These are
 * shares of that width. */
#define KNEE_RADIUS 0.2F
#define BODY_RADIUS 0.35F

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
    float width = anima_vec_length(
        anima_t_pose_span(t_pose, ANIMA_LEFT_UPPER_LEG, anima_bone_opposite(ANIMA_LEFT_UPPER_LEG)));
    if (anima_t_pose_has(t_pose, bone))
        footing->contacts[footing->contact_count++] =
            (anima_contact){bone, .radius = share * fminf(width, footing->leg)};
}

/* The point of the sole that is under a bone, or some way ahead of it. */
static void add_sole(const anima_t_pose *t_pose, int bone, float ahead, anima_footing *footing)
{
    float down = footing->floor - t_pose->bones[bone].position[1];
    footing->contacts[footing->contact_count++] =
        (anima_contact){bone, ANIMA_VEC(0, down, ahead * footing->leg)};
}

static anima_vec pelvis_of(const anima_bone_pose *pose)
{
    return anima_vec_middle(pose->positions[ANIMA_LEFT_UPPER_LEG],
                            pose->positions[ANIMA_LEFT_UPPER_LEG + ANIMA_SIDE_BONES]);
}

void anima_footing_measure(const anima_t_pose *t_pose, anima_footing *footing)
{
    *footing = (anima_footing){.leg = measure_legs(t_pose)};
    if (footing->leg == 0)
        return;
    float ankle = t_pose->bones[ANIMA_LEFT_FOOT].position[1];
    bool on_origin = ankle > -USUAL_ANKLE * footing->leg && ankle < HIGHEST_ANKLE * footing->leg;
    footing->floor = on_origin ? 0 : ankle - USUAL_ANKLE * footing->leg;
    footing->pelvis =
        anima_vec_middle(position_of(t_pose, ANIMA_LEFT_UPPER_LEG),
                         position_of(t_pose, ANIMA_LEFT_UPPER_LEG + ANIMA_SIDE_BONES));
    add_ball(t_pose, ANIMA_HEAD, BODY_RADIUS, footing);
    for (int side = 0; side <= ANIMA_SIDE_BONES; side += ANIMA_SIDE_BONES) {
        int foot = ANIMA_LEFT_FOOT + side, toes = ANIMA_LEFT_TOES + side;
        bool has_toes = t_pose->bones[toes].joint >= 0;
        add_sole(t_pose, foot, 0, footing);
        add_sole(t_pose, has_toes ? toes : foot, has_toes ? 0 : ANKLE_TO_TOES, footing);
        add_ball(t_pose, ANIMA_LEFT_LOWER_LEG + side, KNEE_RADIUS, footing);
        add_ball(t_pose, ANIMA_LEFT_UPPER_LEG + side, BODY_RADIUS, footing);
        add_ball(t_pose, ANIMA_LEFT_UPPER_ARM + side, BODY_RADIUS, footing);
    }
}

/* From the ground up to the lowest point. */
static float clearance_of(const anima_footing *footing, const anima_bone_pose *pose)
{
    float lowest = INFINITY;
    for (uint32_t i = 0; i < footing->contact_count; i++) {
        const anima_contact *contact = &footing->contacts[i];
        float height = pose->positions[contact->bone].v[1] - contact->radius +
                       anima_rot_apply(pose->rotations[contact->bone], contact->offset).v[1];
        lowest = height < lowest ? height : lowest;
    }
    return lowest - footing->floor;
}

anima_vec anima_footing_shift(const anima_footing *source, const anima_bone_pose *from,
                              const anima_footing *target, const anima_bone_pose *to)
{
    float scale = target->leg / source->leg;
    anima_vec travel = anima_vec_scale(anima_vec_sub(pelvis_of(from), source->pelvis), scale);
    anima_vec shift = anima_vec_sub(anima_vec_add(target->pelvis, travel), pelvis_of(to));
    shift.v[1] = scale * clearance_of(source, from) - clearance_of(target, to);
    return shift;
}
