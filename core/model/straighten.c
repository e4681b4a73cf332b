/* Turns a stance into a T-pose: arms out with the palms down, legs straight and feet flat. */
#include "core/model/stance.h"

/* A smaller bend or tilt than 20 degrees is taken for the body's own shape, and not for a pose. */
#define SLIGHT_COSINE 0.94F

#define LEFT ANIMA_VEC(1, 0, 0)
#define UP ANIMA_VEC(0, 1, 0)
#define FRONT ANIMA_VEC(0, 0, 1)

static void turn(anima_stance *stance, int bone, anima_rot rotation)
{
    if (!anima_stance_has(stance, bone))
        return;
    anima_transform about_bone = ANIMA_IDENTITY;
    anima_vec pivot = anima_stance_at(stance, bone);
    anima_rot_store(rotation, about_bone.r);
    anima_vec_store(anima_vec_sub(pivot, anima_rot_apply(rotation, pivot)), about_bone.t);
    anima_affine matrix = anima_affine_from(&about_bone);
    anima_stance_move(stance, bone, &matrix);
}

static bool is_slight(anima_vec from, anima_vec to)
{
    return anima_vec_dot(anima_vec_unit(from), to) > SLIGHT_COSINE;
}

/* Turns a bone the shortest way, until the bone `end` lies in a direction from it. */
static void aim(anima_stance *stance, int bone, int end, anima_vec direction)
{
    turn(stance, bone, anima_rot_between(anima_stance_span(stance, bone, end), direction));
}

/* Turns a bone about an axis, until `from` is on the same side of that axis as `to`. */
static void roll(anima_stance *stance, int bone, anima_vec axis, anima_vec from, anima_vec to)
{
    from = anima_vec_unit(anima_vec_across(from, axis));
    bool opposite = anima_vec_dot(from, to) < -0.9999F;
    turn(stance, bone,
         opposite ? (anima_rot){{axis.v[0], axis.v[1], axis.v[2], 0}}
                  : anima_rot_between(from, to));
}

/* An elbow or knee is a hinge, so a bent one shows how the bone above it is rolled. */
static void straighten_limb(anima_stance *stance, int upper, anima_vec direction, anima_vec bend)
{
    int lower = upper + 1, end = upper + 2;
    aim(stance, upper, lower, direction);
    anima_vec below = anima_stance_span(stance, lower, end);
    if (!is_slight(below, direction))
        roll(stance, upper, direction, below, bend);
    aim(stance, lower, end, direction);
}

/* The fingers lie across the palm from the index, in front, to the little finger. */
static void flatten_hand(anima_stance *stance, int side, anima_vec outward)
{
    int hand = ANIMA_LEFT_HAND + side, first = ANIMA_LEFT_INDEX + side;
    int last = ANIMA_LEFT_LITTLE + side, middle = ANIMA_LEFT_MIDDLE + side;
    while (last > first && !anima_stance_has(stance, last))
        last -= 3;
    if (!is_slight(anima_stance_span(stance, hand, middle), outward))
        aim(stance, hand, middle, outward);
    anima_vec knuckles = anima_vec_across(anima_stance_span(stance, last, first), outward);
    if (!is_slight(knuckles, FRONT))
        roll(stance, hand, outward, knuckles, FRONT);
    for (int finger = first; finger <= last; finger += 3) {
        aim(stance, finger, finger + 1, outward);
        aim(stance, finger + 1, finger + 2, outward);
    }
}

/* A foot that was modelled on the ground keeps its rotation. A posed one goes with its shin. */
static void straighten_leg(anima_stance *stance, int side, bool posed)
{
    int foot = ANIMA_LEFT_FOOT + side;
    anima_rot flat = anima_affine_rotation(&stance->of[foot]);
    straighten_limb(stance, ANIMA_LEFT_UPPER_LEG + side, ANIMA_VEC(0, -1, 0), ANIMA_VEC(0, 0, -1));
    if (!posed)
        turn(stance, foot,
             anima_rot_mul(flat, anima_rot_inverse(anima_affine_rotation(&stance->of[foot]))));
}

/* Levels the line between a left bone and its opposite, by turning `bone`. */
static void square(anima_stance *stance, int bone, int left)
{
    turn(stance, bone,
         anima_rot_between(anima_stance_span(stance, anima_bone_opposite(left), left), LEFT));
}

static void straighten_torso(anima_stance *stance)
{
    square(stance, ANIMA_HIPS, ANIMA_LEFT_UPPER_LEG);
    int top = anima_stance_has(stance, ANIMA_NECK) ? ANIMA_NECK : ANIMA_HEAD;
    roll(stance, ANIMA_HIPS, LEFT, anima_stance_span(stance, ANIMA_HIPS, top), UP);
    bool has_shoulders = anima_stance_has(stance, ANIMA_LEFT_SHOULDER);
    square(stance, ANIMA_SPINE, has_shoulders ? ANIMA_LEFT_SHOULDER : ANIMA_LEFT_UPPER_ARM);
}

void anima_stance_straighten(anima_stance *stance)
{
    bool posed = anima_stance_is_posed(stance);
    if (posed)
        straighten_torso(stance);
    for (int side = 0; side <= ANIMA_SIDE_BONES; side += ANIMA_SIDE_BONES) {
        anima_vec outward = anima_vec_scale(LEFT, side ? -1 : 1);
        straighten_limb(stance, ANIMA_LEFT_UPPER_ARM + side, outward, FRONT);
        flatten_hand(stance, side, outward);
        straighten_leg(stance, side, posed);
    }
}
