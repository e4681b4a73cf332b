/* Finds the bones from the hips to the head, by where the limbs branch from them. */
#include "core/import/humanoid/internal.h"

/* A longer torso is no humanoid's. */
enum { MAX_TORSO_JOINTS = 64 };

/* Joints in order from the hips up. */
typedef struct {
    int32_t joints[MAX_TORSO_JOINTS];
    int count;
} joint_path;

static int32_t parent_of(const anima_guess *guess, int32_t joint)
{
    return guess->rig->joints[joint].parent;
}

/* The part that a joint is named for, if that is one of the torso's. */
static anima_body_part torso_part(const anima_guess *guess, int32_t joint)
{
    const anima_bone_label *label = &guess->joints[joint].label;
    bool is_torso = label->side == ANIMA_NO_SIDE && label->part <= ANIMA_BODY_HEAD;
    return is_torso ? label->part : ANIMA_BODY_NONE;
}

/* The nearest joint that is or holds both, or -1. */
static int32_t common_ancestor(const anima_guess *guess, int32_t a, int32_t b)
{
    while (a >= 0 && !anima_rig_holds(guess->rig, a, b))
        a = parent_of(guess, a);
    return a;
}

/* Where a left bone and its opposite branch, or -1. */
static int32_t fork_of(const anima_guess *guess, int left)
{
    return common_ancestor(guess, guess->bones[left], guess->bones[anima_bone_opposite(left)]);
}

static bool stands_on_parent(const anima_guess *guess, int32_t joint)
{
    const float *t = guess->rig->joints[joint].rest.t;
    return t[0] == 0 && t[1] == 0 && t[2] == 0;
}

/* The joints after `base`, up to and with its descendant `tip`. Helpers are left out. So is a joint
 * with an unknown name that stands where its neighbour does, since that is only a group. */
static joint_path path_between(const anima_guess *guess, int32_t base, int32_t tip)
{
    joint_path down = {0}, path = {0};
    for (bool holds_next = false; tip > base && down.count < MAX_TORSO_JOINTS;) {
        bool is_group = holds_next || stands_on_parent(guess, tip);
        if (torso_part(guess, tip) != ANIMA_BODY_NONE ||
            (!is_group && !guess->joints[tip].label.is_helper))
            down.joints[down.count++] = tip;
        holds_next = stands_on_parent(guess, tip);
        tip = parent_of(guess, tip);
    }
    while (tip == base && down.count > 0)
        path.joints[path.count++] = down.joints[--down.count];
    return path;
}

/* Of more than three joints, the first, the middle and the last are taken. */
static void set_spine(anima_guess *guess, const int32_t *joints, int count)
{
    guess->bones[ANIMA_SPINE] = count > 0 ? joints[0] : -1;
    guess->bones[ANIMA_CHEST] = count > 1 ? joints[count / 2] : -1;
    guess->bones[ANIMA_UPPER_CHEST] = count > 2 ? joints[count - 1] : -1;
}

/* Where no joint is called a head, it is the last of two or more that continue the spine above
 * the arms. */
static int32_t find_head(const anima_guess *guess, int32_t above_hips, int32_t arms)
{
    int32_t head = anima_guess_find(guess, anima_guess_descendants(guess, above_hips),
                                    ANIMA_BODY_HEAD, ANIMA_NO_SIDE);
    if (head >= 0)
        return head;
    int count = 0;
    head = arms;
    for (int32_t joint = arms + 1; joint < anima_guess_descendants(guess, head).end; joint++) {
        anima_body_part part = torso_part(guess, joint);
        if (parent_of(guess, joint) == head &&
            (part == ANIMA_BODY_SPINE || part == ANIMA_BODY_NECK)) {
            head = joint;
            count++;
        }
    }
    return count >= 2 ? head : -1;
}

/* The first joint that is called a neck, or else the first above the arms. */
static int32_t find_neck(const anima_guess *guess, int32_t fork, int32_t arms, int32_t head)
{
    joint_path path = path_between(guess, fork, parent_of(guess, head));
    for (int i = 0; i < path.count; i++)
        if (torso_part(guess, path.joints[i]) == ANIMA_BODY_NECK)
            return path.joints[i];
    for (int i = 0; i < path.count; i++)
        if (path.joints[i] > arms && torso_part(guess, path.joints[i]) != ANIMA_BODY_CHEST)
            return path.joints[i];
    return -1;
}

/* `fork` is where the legs leave the spine, and `arms` is where the arms do. */
static void follow_hierarchy(anima_guess *guess, int32_t fork, int32_t arms)
{
    int32_t *bones = guess->bones, below = parent_of(guess, fork);
    /* 3ds Max's Biped hangs the thighs from the first joint of the spine, and the arms from the
     * neck. */
    bool is_biped = torso_part(guess, fork) == ANIMA_BODY_SPINE && below >= 0 &&
                    torso_part(guess, below) == ANIMA_BODY_HIPS;
    bones[ANIMA_HIPS] = is_biped ? below : fork;
    bones[ANIMA_HEAD] = find_head(guess, fork, arms);
    int32_t top = arms;
    if (bones[ANIMA_HEAD] >= 0) {
        bones[ANIMA_NECK] = find_neck(guess, fork, arms, bones[ANIMA_HEAD]);
        int32_t above = bones[bones[ANIMA_NECK] >= 0 ? ANIMA_NECK : ANIMA_HEAD];
        top = common_ancestor(guess, arms, parent_of(guess, above));
    }
    joint_path spine = path_between(guess, fork, top);
    if (spine.count == 0 && is_biped)
        spine = (joint_path){{fork}, 1};
    set_spine(guess, spine.joints, spine.count);
}

static bool comes_before(const anima_guess *guess, int32_t a, int32_t b)
{
    const anima_bone_label *first = &guess->joints[a].label, *second = &guess->joints[b].label;
    return first->part != second->part ? first->part < second->part : first->copy < second->copy;
}

/* The joints that are named for the hips, spine or chest, in the order that their names give. */
static joint_path spine_by_name(const anima_guess *guess)
{
    joint_path path = {0};
    for (int32_t joint = guess->character.first; joint < guess->character.end; joint++) {
        anima_body_part part = torso_part(guess, joint);
        if (part == ANIMA_BODY_NONE || part > ANIMA_BODY_CHEST || path.count == MAX_TORSO_JOINTS)
            continue;
        int at = path.count++;
        for (; at > 0 && comes_before(guess, joint, path.joints[at - 1]); at--)
            path.joints[at] = path.joints[at - 1];
        path.joints[at] = joint;
    }
    return path;
}

/* For a rig whose limbs are missing or do not hang from its spine. Rigify calls every joint from
 * the hips to the head a spine, and the fifth is the neck. */
static void follow_names(anima_guess *guess)
{
    enum { RIGIFY_NECK = 4 };
    int32_t *bones = guess->bones;
    joint_path path = spine_by_name(guess);
    bones[ANIMA_NECK] = anima_guess_find(guess, guess->character, ANIMA_BODY_NECK, ANIMA_NO_SIDE);
    bones[ANIMA_HEAD] = anima_guess_find(guess, guess->character, ANIMA_BODY_HEAD, ANIMA_NO_SIDE);
    if (bones[ANIMA_NECK] < 0 && bones[ANIMA_HEAD] < 0 && path.count > RIGIFY_NECK + 1) {
        bones[ANIMA_NECK] = path.joints[RIGIFY_NECK];
        bones[ANIMA_HEAD] = path.joints[path.count - 1];
        path.count = RIGIFY_NECK;
    }
    if (path.count == 0)
        return;
    bool has_hips = guess->is_rigify || torso_part(guess, path.joints[0]) == ANIMA_BODY_HIPS;
    bones[ANIMA_HIPS] = has_hips ? path.joints[0] : -1;
    set_spine(guess, path.joints + has_hips, path.count - has_hips);
}

static void find_face(anima_guess *guess)
{
    int32_t *bones = guess->bones;
    anima_joint_span face = anima_guess_descendants(guess, bones[ANIMA_HEAD]);
    bones[ANIMA_JAW] = anima_guess_find(guess, face, ANIMA_BODY_JAW, ANIMA_NO_SIDE);
    bones[ANIMA_LEFT_EYE] = anima_guess_find(guess, face, ANIMA_BODY_EYE, ANIMA_LEFT_SIDE);
    bones[ANIMA_RIGHT_EYE] = anima_guess_find(guess, face, ANIMA_BODY_EYE, ANIMA_RIGHT_SIDE);
}

void anima_guess_torso(anima_guess *guess)
{
    int32_t arms = fork_of(guess, ANIMA_LEFT_UPPER_ARM),
            legs = fork_of(guess, ANIMA_LEFT_UPPER_LEG);
    int32_t fork = common_ancestor(guess, legs, arms);
    bool has_limbs = arms >= 0 && legs >= 0;
    if (guess->is_rigify ? fork < 0 || fork == arms || torso_part(guess, fork) == ANIMA_BODY_NONE
                         : !has_limbs)
        follow_names(guess);
    else if (fork >= 0)
        follow_hierarchy(guess, fork, arms);
    if (guess->bones[ANIMA_HEAD] >= 0)
        find_face(guess);
}
