/* Measures which way a stance stands and faces. */
#include "core/model/stance.h"

/* Cosines of the angles within which a measured direction is taken for an axis. */
#define WITHIN_1_DEGREE 0.99985F
#define WITHIN_10_DEGREES 0.985F
#define WITHIN_46_DEGREES 0.695F

/* Shares of the height. */
#define UNEVEN_SIDES 0.04F
#define BELOW_THE_FLOOR 0.25F

static bool has_pair(const anima_stance *stance, int left)
{
    return anima_stance_has(stance, left) && anima_stance_has(stance, anima_bone_opposite(left));
}

static anima_vec right_to_left(const anima_stance *stance, int left)
{
    return anima_stance_span(stance, anima_bone_opposite(left), left);
}

anima_vec anima_stance_base(const anima_stance *stance)
{
    if (has_pair(stance, ANIMA_LEFT_FOOT))
        return anima_vec_middle(anima_stance_at(stance, ANIMA_LEFT_FOOT),
                                anima_stance_at(stance, ANIMA_RIGHT_FOOT));
    return anima_stance_at(stance, stance->t_pose->root);
}

anima_vec anima_stance_height(const anima_stance *stance)
{
    for (int bone = ANIMA_HEAD; bone >= ANIMA_HIPS; bone--)
        if (anima_stance_has(stance, bone))
            return anima_vec_sub(anima_stance_at(stance, bone), anima_stance_base(stance));
    return ANIMA_VEC(0, 0, 0);
}

/* The roots of the limbs show it best, since a pose moves them least. */
anima_vec anima_stance_left(const anima_stance *stance)
{
    anima_vec left = anima_vec_add(right_to_left(stance, ANIMA_LEFT_UPPER_LEG),
                                   right_to_left(stance, ANIMA_LEFT_UPPER_ARM));
    for (int bone = ANIMA_LEFT_EYE; bone < ANIMA_RIGHT_EYE && anima_vec_length(left) == 0; bone++)
        left = right_to_left(stance, bone);
    return anima_vec_unit(left);
}

bool anima_stance_is_posed(const anima_stance *stance)
{
    anima_vec left = anima_stance_left(stance);
    float allowed = UNEVEN_SIDES * anima_vec_length(anima_stance_height(stance));
    for (int bone = ANIMA_LEFT_UPPER_LEG; bone <= ANIMA_LEFT_HAND; bone++)
        if (anima_vec_length(anima_vec_across(right_to_left(stance, bone), left)) > allowed)
            return true;
    return false;
}

bool anima_stance_is_mirrored(const anima_stance *stance, bool otherwise)
{
    anima_vec toes = anima_vec_add(
        anima_stance_span(stance, ANIMA_LEFT_FOOT, ANIMA_LEFT_TOES),
        anima_stance_span(stance, ANIMA_RIGHT_FOOT, anima_bone_opposite(ANIMA_LEFT_TOES)));
    anima_vec front = anima_vec_cross(anima_stance_left(stance), anima_stance_height(stance));
    float ahead = anima_vec_dot(anima_vec_unit(toes), anima_vec_unit(front));
    return fabsf(ahead) > 0.5F && !anima_stance_is_posed(stance) ? ahead < 0 : otherwise;
}

typedef struct {
    anima_vec measured, nearest;
    float cosine; /* between the two */
} axis_search;

static void try_axes(axis_search *search, const anima_affine *frame)
{
    for (int column = 0; column < 3; column++) {
        anima_vec axis = anima_vec_unit(anima_affine_column(frame, column));
        float cosine = anima_vec_dot(axis, search->measured);
        if (fabsf(cosine) > search->cosine) {
            search->cosine = fabsf(cosine);
            search->nearest = anima_vec_scale(axis, cosine < 0 ? -1 : 1);
        }
    }
}

/* The axis nearest to a direction. One of the space itself is taken if it is within `enough`. */
static axis_search find_axis(anima_vec measured, float enough, const anima_rig *rig, int32_t joint)
{
    axis_search search = {.measured = measured};
    anima_affine frame = anima_affine_from(&ANIMA_IDENTITY);
    try_axes(&search, &frame);
    for (bool found = search.cosine >= enough; !found && joint >= 0;
         joint = rig->joints[joint].parent) {
        frame = anima_rig_rest(rig, joint);
        try_axes(&search, &frame);
    }
    return search;
}

/* A rig that is posed lying down has its feet far to one side of the origin, and not upon it. */
static anima_vec find_up(const anima_stance *stance, const anima_rig *rig, int32_t joint)
{
    anima_vec height = anima_stance_height(stance);
    axis_search up = find_axis(anima_vec_unit(height), WITHIN_10_DEGREES, rig, joint);
    bool lies =
        anima_stance_is_posed(stance) && anima_vec_dot(anima_stance_base(stance), up.nearest) <
                                             -BELOW_THE_FLOOR * anima_vec_length(height);
    return up.cosine < WITHIN_46_DEGREES || lies ? ANIMA_VEC(0, 1, 0) : up.nearest;
}

static anima_vec find_left(const anima_stance *stance, anima_vec up, const anima_rig *rig,
                           int32_t joint)
{
    anima_vec level = anima_vec_unit(anima_vec_across(anima_stance_left(stance), up));
    if (anima_vec_length(level) == 0)
        return anima_rot_apply(anima_rot_between(ANIMA_VEC(0, 1, 0), up), ANIMA_VEC(1, 0, 0));
    bool posed = anima_stance_is_posed(stance);
    axis_search left = find_axis(level, posed ? WITHIN_10_DEGREES : WITHIN_1_DEGREE, rig, joint);
    bool near = left.cosine >= (posed ? WITHIN_46_DEGREES : WITHIN_1_DEGREE);
    return near ? anima_vec_unit(anima_vec_across(left.nearest, up)) : level;
}

anima_affine anima_stance_axes(const anima_stance *stance, bool mirrored, const anima_rig *rig,
                               int32_t joint)
{
    anima_vec up = find_up(stance, rig, joint), left = find_left(stance, up, rig, joint);
    const anima_vec rows[3] = {left, up,
                               mirrored ? anima_vec_cross(up, left) : anima_vec_cross(left, up)};
    anima_affine axes = {{{0}}};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            axes.m[row][column] = rows[row].v[column];
    return axes;
}

void anima_stance_move(anima_stance *stance, int top, const anima_affine *matrix)
{
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        int above = bone;
        while (above > top)
            above = stance->t_pose->bones[above].parent;
        if (above == top && anima_stance_has(stance, bone))
            stance->of[bone] = anima_affine_multiply(matrix, &stance->of[bone]);
    }
}
