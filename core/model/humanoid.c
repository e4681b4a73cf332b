/* The names of the humanoid bones, and their parents. */
#include "core/model/humanoid.h"

#include "core/base/list.h"

#include <strings.h>

/* clang-format off */
#define FINGER(side, finger, first, second)                                                        \
    side finger first, side finger second, side finger "Distal"

#define SIDE(side)                                                                                 \
    side "Eye", side "UpperLeg", side "LowerLeg", side "Foot", side "Toes",                        \
    side "Shoulder", side "UpperArm", side "LowerArm", side "Hand",                                \
    FINGER(side, "Thumb", "Metacarpal", "Proximal"),                                               \
    FINGER(side, "Index", "Proximal", "Intermediate"),                                             \
    FINGER(side, "Middle", "Proximal", "Intermediate"),                                            \
    FINGER(side, "Ring", "Proximal", "Intermediate"),                                              \
    FINGER(side, "Little", "Proximal", "Intermediate")
/* clang-format on */

static const char *const names[] = {
    "hips", "spine", "chest", "upperChest", "neck", "head", "jaw", SIDE("left"), SIDE("right"),
};
_Static_assert(ANIMA_COUNT(names) == ANIMA_BONE_COUNT, "the header counts every bone");

int anima_bone_find(const char *name)
{
    for (int bone = 0; name && bone < ANIMA_BONE_COUNT; bone++)
        if (strcasecmp(names[bone], name) == 0)
            return bone;
    return ANIMA_NO_BONE;
}

const char *anima_bone_name(int bone)
{
    return names[bone];
}

int anima_bone_parent(int bone)
{
    int side = bone < ANIMA_RIGHT_EYE ? 0 : ANIMA_SIDE_BONES;
    switch (bone - side) {
    case ANIMA_LEFT_EYE:
        return ANIMA_HEAD;
    case ANIMA_LEFT_UPPER_LEG:
        return ANIMA_HIPS;
    case ANIMA_LEFT_SHOULDER:
        return ANIMA_UPPER_CHEST;
    case ANIMA_LEFT_INDEX:
    case ANIMA_LEFT_MIDDLE:
    case ANIMA_LEFT_RING:
    case ANIMA_LEFT_LITTLE:
        return ANIMA_LEFT_HAND + side;
    default:
        return bone - 1;
    }
}
