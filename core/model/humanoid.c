/* The table of humanoid bones and their parents. */
#include "core/model/humanoid.h"

#include "core/base/list.h"

#include <strings.h>

/* clang-format off */
#define FINGER(side, finger, first, second)                                                        \
    {side finger first, side "Hand"},                                                              \
    {side finger second, side finger first},                                                       \
    {side finger "Distal", side finger second}

#define SIDE(side)                                                                                 \
    {side "Eye", "head"},                                                                          \
    {side "UpperLeg", "hips"},                                                                     \
    {side "LowerLeg", side "UpperLeg"},                                                            \
    {side "Foot", side "LowerLeg"},                                                                \
    {side "Toes", side "Foot"},                                                                    \
    {side "Shoulder", "upperChest"},                                                               \
    {side "UpperArm", side "Shoulder"},                                                            \
    {side "LowerArm", side "UpperArm"},                                                            \
    {side "Hand", side "LowerArm"},                                                                \
    FINGER(side, "Thumb", "Metacarpal", "Proximal"),                                               \
    FINGER(side, "Index", "Proximal", "Intermediate"),                                             \
    FINGER(side, "Middle", "Proximal", "Intermediate"),                                            \
    FINGER(side, "Ring", "Proximal", "Intermediate"),                                              \
    FINGER(side, "Little", "Proximal", "Intermediate")
/* clang-format on */

static const struct {
    const char *name, *parent;
} bones[] = {
    {"hips", NULL},          {"spine", "hips"},      {"chest", "spine"},
    {"upperChest", "chest"}, {"neck", "upperChest"}, {"head", "neck"},
    {"jaw", "head"},         SIDE("left"),           SIDE("right"),
};
_Static_assert(ANIMA_COUNT(bones) == ANIMA_BONE_COUNT, "the header counts every bone");

int anima_bone_find(const char *name)
{
    for (int bone = 0; name && bone < ANIMA_BONE_COUNT; bone++)
        if (strcasecmp(bones[bone].name, name) == 0)
            return bone;
    return ANIMA_NO_BONE;
}

const char *anima_bone_name(int bone)
{
    return bones[bone].name;
}

int anima_bone_parent(int bone)
{
    return anima_bone_find(bones[bone].parent);
}
