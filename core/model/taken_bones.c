/* Chooses the bones that a retargeted clip gets tracks for.
 *
 * A bone's direction depends on the whole of its chain, which may rest otherwise in the two rigs,
 * so a chain is taken whole or not at all. */
#include "core/model/taken_bones.h"

#include "core/base/list.h"

/* The cosine of half the angle within which a bone counts as resting in the T-pose: 8 degrees. */
#define NEAR_T_POSE 0.99756F

#define BIT(bone) (UINT64_C(1) << (bone))
#define RANGE(first, last) (BIT((last) + 1) - BIT(first))
#define RIGHT(bones) ((bones) << ANIMA_SIDE_BONES)

#define TORSO RANGE(ANIMA_SPINE, ANIMA_UPPER_CHEST)
#define LEG RANGE(ANIMA_LEFT_UPPER_LEG, ANIMA_LEFT_TOES)
#define ARM RANGE(ANIMA_LEFT_SHOULDER, ANIMA_LEFT_HAND)
#define FINGERS RANGE(ANIMA_LEFT_THUMB, ANIMA_LEFT_LITTLE + 2)
#define LEG_LEADS RANGE(ANIMA_LEFT_UPPER_LEG, ANIMA_LEFT_LOWER_LEG)
#define ARM_LEADS RANGE(ANIMA_LEFT_SHOULDER, ANIMA_LEFT_LOWER_ARM)

/* A chain is taken if the clip moves one of its `leads`. It is also taken if the source rests with
 * it away from the T-pose and the clip moves one of `holders`, since exporters leave out the tracks
 * that only hold a bone at rest. */
static const struct {
    uint64_t bones, leads, holders;
} chains[] = {
    {TORSO, TORSO | BIT(ANIMA_HIPS)},
    {RANGE(ANIMA_NECK, ANIMA_HEAD), BIT(ANIMA_NECK), BIT(ANIMA_HIPS) | BIT(ANIMA_HEAD)},
    {LEG, LEG_LEADS | BIT(ANIMA_HIPS)},
    {RIGHT(LEG), RIGHT(LEG_LEADS) | BIT(ANIMA_HIPS)},
    {ARM, ARM_LEADS, BIT(ANIMA_HIPS)},
    {RIGHT(ARM), RIGHT(ARM_LEADS), BIT(ANIMA_HIPS)},
    {FINGERS, 0, BIT(ANIMA_HIPS) | ARM | FINGERS},
    {RIGHT(FINGERS), 0, BIT(ANIMA_HIPS) | RIGHT(ARM | FINGERS)},
};

static bool rests_away(const anima_bone_pose *rest, int bone, int parent)
{
    anima_rot turn = rest->rotations[bone];
    if (parent != ANIMA_NO_BONE)
        turn = anima_rot_mul(anima_rot_inverse(rest->rotations[parent]), turn);
    return fabsf(turn.q[3]) < NEAR_T_POSE;
}

/* A bone that its parent does not carry needs tracks to follow it, or to stay behind. */
static uint64_t add_detached_bones(const anima_t_pose *target, uint64_t taken)
{
    uint64_t displaced = 0;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        const anima_t_pose_bone *own = &target->bones[bone];
        bool follows = own->parent != ANIMA_NO_BONE && displaced & BIT(own->parent);
        if (follows && anima_t_pose_is_detached(own))
            taken |= BIT(bone);
        if (follows || taken & BIT(bone))
            displaced |= BIT(bone);
    }
    return taken;
}

uint64_t anima_taken_bones(const anima_pose_reader *reader, const anima_bone_pose *rest,
                           const anima_t_pose *target)
{
    const anima_t_pose_bone *source = reader->rig->t_pose->bones;
    uint64_t present = 0, moved = 0, away = 0;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        present |= target->bones[bone].joint >= 0 ? BIT(bone) : 0;
        if (source[bone].joint < 0 || target->bones[bone].joint < 0)
            continue;
        int parent = source[bone].parent;
        while (parent != ANIMA_NO_BONE && target->bones[parent].joint < 0)
            parent = source[parent].parent;
        moved |= anima_pose_reader_moves(reader, bone, parent) ? BIT(bone) : 0;
        away |= rests_away(rest, bone, parent) ? BIT(bone) : 0;
    }
    uint64_t taken = moved;
    for (size_t i = 0; i < ANIMA_COUNT(chains); i++)
        if (moved & chains[i].leads || (moved & chains[i].holders && away & chains[i].bones))
            taken |= chains[i].bones;
    return add_detached_bones(target, taken & present) & present;
}
