/* Tells a humanoid from an animal whose joints have the same names, by how it stands. */
#include "core/import/humanoid/guess.h"
#include "core/model/t_pose.h"

#define WITHIN_45_DEGREES 0.7071F

/* Each is midway between the left bone and the right. */
typedef struct {
    anima_vec hips, feet, shoulders, hands;
} limb_ends;

/* `bind` is NULL for the rest pose. Clears `is_known` if it lacks either bone. */
static anima_vec middle_of(const anima_rig *rig, const anima_bone_map *map,
                           const anima_bind_pose *bind, int left, bool *is_known)
{
    anima_vec places[2];
    for (int i = 0; i < 2; i++) {
        int bone = i == 0 ? left : anima_bone_opposite(left);
        anima_affine matrix = bind ? bind->matrices[bone] : anima_rig_rest(rig, map->joints[bone]);
        places[i] = anima_affine_column(&matrix, 3);
        *is_known &= !bind || bind->bones >> bone & 1;
    }
    return anima_vec_middle(places[0], places[1]);
}

/* Returns whether the pose has the limbs, and legs of some length. */
static bool measure(const anima_rig *rig, const anima_bone_map *map, const anima_bind_pose *bind,
                    limb_ends *ends)
{
    bool is_known = true;
    ends->hips = middle_of(rig, map, bind, ANIMA_LEFT_UPPER_LEG, &is_known);
    ends->feet = middle_of(rig, map, bind, ANIMA_LEFT_FOOT, &is_known);
    ends->shoulders = middle_of(rig, map, bind, ANIMA_LEFT_UPPER_ARM, &is_known);
    ends->hands = middle_of(rig, map, bind, ANIMA_LEFT_HAND, &is_known);
    return is_known && anima_vec_length(anima_vec_sub(ends->feet, ends->hips)) > 0;
}

static bool are_aligned(anima_vec a, anima_vec b)
{
    return anima_vec_dot(anima_vec_unit(a), anima_vec_unit(b)) > WITHIN_45_DEGREES;
}

/* The legs say which way is down, so axes and units do not matter. On all fours the back lies
 * across that direction, and the arms follow it most of the way to the ground. */
bool anima_stands_on_all_fours(const anima_rig *rig, const anima_bone_map *map)
{
    limb_ends at;
    if (!measure(rig, map, rig->bind_pose, &at))
        measure(rig, map, NULL, &at);
    anima_vec legs = anima_vec_sub(at.feet, at.hips);
    return !are_aligned(anima_vec_sub(at.hips, at.shoulders), legs) &&
           are_aligned(anima_vec_sub(at.hands, at.shoulders), legs) &&
           anima_vec_dot(anima_vec_sub(at.hands, at.hips), legs) > 0.5F * anima_vec_dot(legs, legs);
}
