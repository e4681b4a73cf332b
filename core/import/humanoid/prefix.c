/* Finds what a skeleton's names start with. Such a prefix says nothing about the body, even if it
 * seems to, as "Target_" and "R2_" do. It may also hide the word after it, as in "herohips". */
#include "core/import/humanoid/internal.h"

#include <string.h>

/* How far above a foot the hips may be, with twist joints between. */
enum { MAX_LEG_JOINTS = 12 };

static size_t common_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

static bool is_foot(anima_bone_label label)
{
    return label.side != ANIMA_NO_SIDE &&
           (label.part == ANIMA_BODY_FOOT || label.part == ANIMA_BODY_ANKLE);
}

static bool is_hips_or_spine(anima_bone_label label)
{
    return label.side == ANIMA_NO_SIDE &&
           (label.part == ANIMA_BODY_HIPS || label.part == ANIMA_BODY_SPINE);
}

/* The length of the prefix that a foot has in common with the hips, or 0. If the prefix hides that
 * the joint is a foot, any joint above it will do. Rigify's own prefixes are kept. */
static size_t prefix_of_foot(const anima_guess *guess, const anima_joint_clues *clues, int32_t foot)
{
    const anima_bone_label *whole = &guess->joints[foot].label;
    if (whole->layer != ANIMA_NO_LAYER)
        return 0;
    int32_t above = guess->rig->joints[foot].parent;
    for (int step = 0; above >= 0 && step < MAX_LEG_JOINTS; step++) {
        size_t length = common_length(clues[foot].name, clues[above].name);
        if (length > 0 && is_foot(anima_bone_label_of(clues[foot].name + length)) &&
            (!is_foot(*whole) || is_hips_or_spine(anima_bone_label_of(clues[above].name + length))))
            return length;
        above = guess->rig->joints[above].parent;
    }
    return 0;
}

static void relabel(anima_guess *guess, const anima_joint_clues *clues, const char *prefix,
                    size_t length)
{
    for (uint32_t i = 0; i < guess->rig->joint_count; i++)
        if (strncmp(clues[i].name, prefix, length) == 0)
            guess->joints[i].label = anima_bone_label_of(clues[i].name + length);
}

void anima_guess_ignore_prefix(anima_guess *guess, const anima_joint_clues *clues)
{
    for (int32_t joint = 0; joint < (int32_t)guess->rig->joint_count; joint++) {
        size_t length = prefix_of_foot(guess, clues, joint);
        if (length > 0) {
            relabel(guess, clues, clues[joint].name, length);
            return;
        }
    }
}
