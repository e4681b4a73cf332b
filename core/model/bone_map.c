/* Questions about a map of bones. */
#include "core/model/bone_map.h"

anima_bone_map anima_bone_map_empty(void)
{
    anima_bone_map map;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        map.joints[bone] = -1;
    return map;
}

int anima_bone_map_find(const anima_bone_map *map, int32_t joint)
{
    for (int bone = 0; joint >= 0 && bone < ANIMA_BONE_COUNT; bone++)
        if (map->joints[bone] == joint)
            return bone;
    return ANIMA_NO_BONE;
}

int32_t anima_bone_map_above(const anima_bone_map *map, int bone)
{
    while ((bone = anima_bone_parent(bone)) != ANIMA_NO_BONE)
        if (map->joints[bone] >= 0)
            return map->joints[bone];
    return -1;
}

bool anima_bone_is_required(int bone)
{
    int left = anima_bone_on_left(bone);
    return left == ANIMA_HIPS || left == ANIMA_SPINE || left == ANIMA_HEAD ||
           (left >= ANIMA_LEFT_UPPER_LEG && left <= ANIMA_LEFT_FOOT) ||
           (left >= ANIMA_LEFT_UPPER_ARM && left <= ANIMA_LEFT_HAND);
}

int anima_bone_map_first_missing(const anima_bone_map *map)
{
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        if (map->joints[bone] < 0 && anima_bone_is_required(bone))
            return bone;
    return ANIMA_NO_BONE;
}
