/* Fits the relaxed pose to one humanoid's bones. */
#include "core/model/relaxed_pose.h"

#include "core/base/maths.h"

/* A hanging hand is this many times as far from the middle as the hip joint, plus a share of the
 * arm's length, which clears most thighs and skirts. The sine of the arm's slant stays in bounds.
 */
#define HAND_CLEARANCE 2.0F
#define HAND_MARGIN 0.12F
#define LEAST_SLANT 0.17F
#define MOST_SLANT 0.45F

/* For the bones of the left arm, which lies along +X with its palm down: degrees toward the palm,
 * and then forward. */
static const struct {
    float curl, forward;
} bends[ANIMA_BONE_COUNT] = {
    [ANIMA_LEFT_LOWER_ARM] = {4, 16},
    [ANIMA_LEFT_HAND] = {5, 2},
    [ANIMA_LEFT_THUMB] = {4, -10},
    {3, -10},
    {3, -10},
    [ANIMA_LEFT_INDEX] = {14, 0},
    {22, 0},
    {12, 0},
    [ANIMA_LEFT_MIDDLE] = {20, 0},
    {28, 0},
    {14, 0},
    [ANIMA_LEFT_RING] = {24, 0},
    {32, 0},
    {16, 0},
    [ANIMA_LEFT_LITTLE] = {28, 0},
    {36, 0},
    {18, 0},
};

/* The shares of a look that the spine, chest, upper chest, neck and head take. */
static const float yaw_shares[ANIMA_SPINE_BONES] = {0.08F, 0.1F, 0.08F, 0.28F, 0.46F};
static const float pitch_shares[ANIMA_SPINE_BONES] = {0.04F, 0.06F, 0.05F, 0.3F, 0.55F};

/* From one bone to another; zero if the rig lacks either. */
static anima_vec span(const anima_t_pose *pose, int from, int to)
{
    bool has_both = anima_t_pose_has(pose, from) && anima_t_pose_has(pose, to);
    return has_both ? anima_t_pose_span(pose, from, to) : ANIMA_VEC(0, 0, 0);
}

static float from_middle(const anima_t_pose *pose, int bone)
{
    return anima_vec_length(span(pose, bone, anima_bone_opposite(bone))) / 2;
}

/* `side` is 0 for the left arm, and ANIMA_SIDE_BONES for the right. */
static anima_rot hanging_turn(const anima_t_pose *pose, int side)
{
    int arm = ANIMA_LEFT_UPPER_ARM + side;
    float out = HAND_CLEARANCE * from_middle(pose, ANIMA_LEFT_UPPER_LEG) - from_middle(pose, arm);
    float length = anima_vec_length(span(pose, arm, ANIMA_LEFT_HAND + side));
    float slant = anima_clamp(out / length + HAND_MARGIN, LEAST_SLANT, MOST_SLANT);
    return anima_rot_between(span(pose, arm, ANIMA_LEFT_LOWER_ARM + side),
                             ANIMA_VEC(side ? -slant : slant, -sqrtf(1 - slant * slant), -0.04F));
}

static anima_rot relaxed_turn(const anima_t_pose *pose, int bone)
{
    int left = anima_bone_on_left(bone);
    if (left == ANIMA_LEFT_UPPER_ARM)
        return hanging_turn(pose, bone - left);
    anima_rot curl = anima_rot_about(ANIMA_VEC(0, 0, -1), bends[left].curl * ANIMA_DEGREE);
    anima_rot forward = anima_rot_about(ANIMA_VEC(0, -1, 0), bends[left].forward * ANIMA_DEGREE);
    anima_rot turn = anima_rot_mul(forward, curl);
    return bone == left ? turn : anima_rot_reflect(turn);
}

/* A limb relaxes as a whole: its upper bone goes with its lower one, and the rest with their
 * parents. A finger goes with its first bone. */
static int leader_of(const anima_t_pose *pose, int bone)
{
    int left = anima_bone_on_left(bone);
    if (left == ANIMA_LEFT_UPPER_ARM || left == ANIMA_LEFT_UPPER_LEG)
        return bone + 1;
    bool begins_finger = left >= ANIMA_LEFT_THUMB && (left - ANIMA_LEFT_THUMB) % 3 == 0;
    bool is_alone = left <= ANIMA_LEFT_EYE || left == ANIMA_LEFT_SHOULDER || begins_finger;
    return is_alone ? ANIMA_NO_BONE : pose->bones[bone].parent;
}

static bool carries_all_below(const anima_rig *rig, int bone)
{
    const anima_t_pose_bone *bones = rig->t_pose->bones;
    for (int other = bone + 1; other < ANIMA_BONE_COUNT; other++) {
        if (bones[other].joint < 0 || anima_rig_holds(rig, bones[bone].joint, bones[other].joint))
            continue;
        for (int up = bones[other].parent; up != ANIMA_NO_BONE; up = bones[up].parent)
            if (up == bone)
                return false;
    }
    return true;
}

static anima_relaxed_bone fit_bone(const anima_rig *rig, int bone)
{
    const anima_t_pose_bone *in_t = &rig->t_pose->bones[bone];
    if (in_t->joint < 0 || !carries_all_below(rig, bone))
        return (anima_relaxed_bone){.joint = -1};
    anima_relaxed_bone fitted = {in_t->joint, leader_of(rig->t_pose, bone)};
    anima_rot back = anima_rot_inverse(anima_rot_of(in_t->frame));
    for (int i = 0; i < 3; i++)
        fitted.axes[i] = anima_rot_apply(back, ANIMA_VEC(i == 0, i == 1, i == 2));
    anima_rot turn = relaxed_turn(rig->t_pose, bone);
    anima_quat_rotate(back.q, turn.q, turn.q);
    fitted.rest = anima_rot_of(rig->joints[in_t->joint].rest.r);
    anima_rot_store(anima_rot_mul(turn, anima_rot_of(in_t->local.r)), fitted.relaxed.q);
    fitted.displaced = in_t->displaced && bone != ANIMA_HIPS;
    fitted.offset =
        anima_vec_sub(anima_vec_of(in_t->local.t), anima_vec_of(rig->joints[in_t->joint].rest.t));
    return fitted;
}

static void fit_hips(const anima_rig *rig, anima_relaxed_pose *relaxed)
{
    const anima_t_pose_bone *hips = &rig->t_pose->bones[ANIMA_HIPS];
    if (relaxed->bones[ANIMA_HIPS].joint < 0)
        return;
    const anima_joint *joint = &rig->joints[hips->joint];
    float leg = anima_vec_length(span(rig->t_pose, ANIMA_LEFT_UPPER_LEG, ANIMA_LEFT_FOOT));
    anima_affine parent = anima_t_pose_matrix(rig->t_pose, rig, joint->parent);
    if (anima_affine_invert(&parent, &parent))
        anima_affine_apply(&parent, (const float[]){leg, 0, 0}, false, relaxed->hips_sideways.v);
}

/* Bones that cannot turn leave their shares to the others. */
static void share_out(const anima_relaxed_pose *relaxed, const float *shares, float *reached)
{
    float sum = 0;
    for (int i = 0; i < ANIMA_SPINE_BONES; i++)
        reached[i] = sum += relaxed->bones[ANIMA_SPINE + i].joint >= 0 ? shares[i] : 0;
    for (int i = 0; sum > 0 && i < ANIMA_SPINE_BONES; i++)
        reached[i] /= sum;
}

static void fit_head(const anima_rig *rig, anima_relaxed_pose *relaxed)
{
    const anima_t_pose_bone *bones = rig->t_pose->bones;
    bool has_eyes = bones[ANIMA_LEFT_EYE].joint >= 0 && bones[ANIMA_RIGHT_EYE].joint >= 0;
    const float *left = bones[has_eyes ? ANIMA_LEFT_EYE : ANIMA_HEAD].position;
    const float *right = bones[has_eyes ? ANIMA_RIGHT_EYE : ANIMA_HEAD].position;
    relaxed->from_head = anima_t_pose_matrix(rig->t_pose, rig, bones[ANIMA_HEAD].joint);
    for (int i = 0; i < 3; i++)
        relaxed->from_head.m[i][3] -= ((double)left[i] + right[i]) / 2;
}

void anima_relaxed_pose_of(const anima_rig *rig, anima_relaxed_pose *relaxed)
{
    *relaxed = (anima_relaxed_pose){0};
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        relaxed->bones[bone] = fit_bone(rig, bone);
    fit_hips(rig, relaxed);
    fit_head(rig, relaxed);
    share_out(relaxed, yaw_shares, relaxed->yaw_reached);
    share_out(relaxed, pitch_shares, relaxed->pitch_reached);
}
