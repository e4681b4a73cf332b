/* The bones of the VRM humanoid, as VRM 1.0 spells them. */
#ifndef ANIMA_MODEL_HUMANOID_H
#define ANIMA_MODEL_HUMANOID_H

#include <stdbool.h>

/* The middle bones come first, then the left side's, then the right side's in the same order. A
 * finger has three bones, from the hand outward. A parent's number is below its children's. */
enum {
    ANIMA_NO_BONE = -1,
    ANIMA_HIPS,
    ANIMA_SPINE,
    ANIMA_CHEST,
    ANIMA_UPPER_CHEST,
    ANIMA_NECK,
    ANIMA_HEAD,
    ANIMA_JAW,
    ANIMA_LEFT_EYE,
    ANIMA_LEFT_UPPER_LEG,
    ANIMA_LEFT_LOWER_LEG,
    ANIMA_LEFT_FOOT,
    ANIMA_LEFT_TOES,
    ANIMA_LEFT_SHOULDER,
    ANIMA_LEFT_UPPER_ARM,
    ANIMA_LEFT_LOWER_ARM,
    ANIMA_LEFT_HAND,
    ANIMA_LEFT_THUMB,
    ANIMA_LEFT_INDEX = ANIMA_LEFT_THUMB + 3,
    ANIMA_LEFT_MIDDLE = ANIMA_LEFT_INDEX + 3,
    ANIMA_LEFT_RING = ANIMA_LEFT_MIDDLE + 3,
    ANIMA_LEFT_LITTLE = ANIMA_LEFT_RING + 3,
    ANIMA_RIGHT_EYE = ANIMA_LEFT_LITTLE + 3,
    ANIMA_SIDE_BONES = ANIMA_RIGHT_EYE - ANIMA_LEFT_EYE,
    ANIMA_RIGHT_FOOT = ANIMA_LEFT_FOOT + ANIMA_SIDE_BONES,
    ANIMA_RIGHT_HAND = ANIMA_LEFT_HAND + ANIMA_SIDE_BONES,
    ANIMA_BONE_COUNT = ANIMA_RIGHT_EYE + ANIMA_SIDE_BONES,
};

typedef enum {
    ANIMA_LEFT_ARM,
    ANIMA_RIGHT_ARM,
    ANIMA_LEFT_LEG,
    ANIMA_RIGHT_LEG,
    ANIMA_LIMB_COUNT,
} anima_limb_id;

/* The same bone of the other side. A middle bone gives itself. */
static inline int anima_bone_opposite(int bone)
{
    if (bone < ANIMA_LEFT_EYE)
        return bone;
    return bone < ANIMA_RIGHT_EYE ? bone + ANIMA_SIDE_BONES : bone - ANIMA_SIDE_BONES;
}

/* The same bone of the left side. A middle bone gives itself. */
static inline int anima_bone_on_left(int bone)
{
    return bone < ANIMA_RIGHT_EYE ? bone : anima_bone_opposite(bone);
}

static inline bool anima_bone_is_finger(int bone)
{
    return anima_bone_on_left(bone) >= ANIMA_LEFT_THUMB;
}

/* For an upper or lower arm or leg, the bone at its far end. Others give ANIMA_NO_BONE. */
static inline int anima_bone_limb_end(int bone)
{
    int left = anima_bone_on_left(bone);
    bool is_limb = left == ANIMA_LEFT_UPPER_LEG || left == ANIMA_LEFT_LOWER_LEG ||
                   left == ANIMA_LEFT_UPPER_ARM || left == ANIMA_LEFT_LOWER_ARM;
    return is_limb ? bone + 1 : ANIMA_NO_BONE;
}

/* A bone's number, whatever the case of its name, or ANIMA_NO_BONE. NULL is allowed. */
int anima_bone_find(const char *name);

const char *anima_bone_name(int bone);

/* The parent in a humanoid that has every bone. The hips give ANIMA_NO_BONE. */
int anima_bone_parent(int bone);

#endif
