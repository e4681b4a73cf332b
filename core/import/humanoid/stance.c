/* Tells a humanoid from an animal whose joints have the same names, by how it stands. */
#include "core/import/humanoid/guess.h"

typedef struct {
    double xyz[3];
} vector;

/* From the middle of one pair of bones to the middle of another, doubled. Each is given by its
 * left bone. */
static vector between_pairs(const anima_rig *rig, const anima_bone_map *map, int from, int to)
{
    const int bones[] = {from, anima_bone_opposite(from), to, anima_bone_opposite(to)};
    vector sum = {{0}};
    for (int i = 0; i < 4; i++) {
        anima_affine rest = anima_rig_rest(rig, map->joints[bones[i]]);
        for (int axis = 0; axis < 3; axis++)
            sum.xyz[axis] += i < 2 ? -rest.m[axis][3] : rest.m[axis][3];
    }
    return sum;
}

static double dot(vector a, vector b)
{
    return a.xyz[0] * b.xyz[0] + a.xyz[1] * b.xyz[1] + a.xyz[2] * b.xyz[2];
}

static bool is_within(vector a, vector b, double cosine)
{
    return dot(a, b) > cosine * sqrt(dot(a, a) * dot(b, b));
}

/* The legs say which way is down, so axes and units do not matter. On all fours the back lies
 * across that direction, and the arms follow it most of the way to the ground. */
bool anima_stands_on_all_fours(const anima_rig *rig, const anima_bone_map *map)
{
    const double cos_45 = 0.7071;
    vector legs = between_pairs(rig, map, ANIMA_LEFT_UPPER_LEG, ANIMA_LEFT_FOOT);
    vector arms = between_pairs(rig, map, ANIMA_LEFT_UPPER_ARM, ANIMA_LEFT_HAND);
    vector back = between_pairs(rig, map, ANIMA_LEFT_UPPER_ARM, ANIMA_LEFT_UPPER_LEG);
    vector to_hands = between_pairs(rig, map, ANIMA_LEFT_UPPER_LEG, ANIMA_LEFT_HAND);
    return !is_within(back, legs, cos_45) && is_within(arms, legs, cos_45) &&
           dot(to_hands, legs) > 0.5 * dot(legs, legs);
}
