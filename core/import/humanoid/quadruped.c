/* Tells a humanoid from an animal whose joints have the same names, by how it stands. */
#include "core/import/humanoid/guess.h"
#include "core/model/spatial.h"

#define WITHIN_45_DEGREES 0.7071F

/* Midway between a left bone and its opposite. */
static anima_vec middle_at_rest(const anima_rig *rig, const anima_bone_map *map, int left)
{
    anima_affine one = anima_rig_rest(rig, map->joints[left]);
    anima_affine other = anima_rig_rest(rig, map->joints[anima_bone_opposite(left)]);
    return anima_vec_middle(anima_affine_column(&one, 3), anima_affine_column(&other, 3));
}

static bool are_aligned(anima_vec a, anima_vec b)
{
    return anima_vec_dot(anima_vec_unit(a), anima_vec_unit(b)) > WITHIN_45_DEGREES;
}

/* The legs say which way is down, so axes and units do not matter. On all fours the back lies
 * across that direction, and the arms follow it most of the way to the ground. */
bool anima_stands_on_all_fours(const anima_rig *rig, const anima_bone_map *map)
{
    anima_vec hips = middle_at_rest(rig, map, ANIMA_LEFT_UPPER_LEG);
    anima_vec shoulders = middle_at_rest(rig, map, ANIMA_LEFT_UPPER_ARM);
    anima_vec hands = middle_at_rest(rig, map, ANIMA_LEFT_HAND);
    anima_vec legs = anima_vec_sub(middle_at_rest(rig, map, ANIMA_LEFT_FOOT), hips);
    return !are_aligned(anima_vec_sub(hips, shoulders), legs) &&
           are_aligned(anima_vec_sub(hands, shoulders), legs) &&
           anima_vec_dot(anima_vec_sub(hands, hips), legs) > 0.5F * anima_vec_dot(legs, legs);
}
