/* Finds the fingers of a hand. Rigs number their joints in many ways, so depth decides. */
#include "core/import/humanoid/internal.h"

#include <limits.h>

enum { FINGER_COUNT = 5, FINGER_BONES = 3 };

/* One hand's search. */
typedef struct {
    anima_guess *guess;
    anima_joint_span span;
    anima_body_side side;
} hand_search;

/* Below a hand, a finger need not say its side. */
static bool is_named(const hand_search *hand, int32_t joint, anima_body_part part)
{
    const anima_bone_label *label = &hand->guess->joints[joint].label;
    return label->part == part && (label->side == hand->side || label->side == ANIMA_NO_SIDE);
}

static bool has_named_descendant(const hand_search *hand, int32_t joint, anima_body_part part)
{
    anima_joint_span below = anima_guess_descendants(hand->guess, joint);
    for (int32_t next = below.first; next < below.end; next++)
        if (is_named(hand, next, part))
            return true;
    return false;
}

/* The best of the topmost joints with this name, or -1. One that the finger goes on from is
 * preferred, since a "ring" may be jewellery and a knuckle may have joints that correct its skin.
 */
static int32_t find_topmost(const hand_search *hand, anima_joint_span span, anima_body_part part)
{
    enum { ENDS_HERE = 1 << 12 };
    int32_t best = -1;
    unsigned least = UINT_MAX;
    for (int32_t joint = span.first; joint < span.end; joint++) {
        if (!is_named(hand, joint, part))
            continue;
        unsigned doubt = hand->guess->joints[joint].doubt +
                         (has_named_descendant(hand, joint, part) ? 0 : ENDS_HERE);
        if (doubt < least) {
            least = doubt;
            best = joint;
        }
        joint = anima_guess_descendants(hand->guess, joint).end - 1;
    }
    return best;
}

static int32_t next_joint(const hand_search *hand, int32_t joint)
{
    return find_topmost(hand, anima_guess_descendants(hand->guess, joint),
                        hand->guess->joints[joint].label.part);
}

static int32_t *bones_of(const hand_search *hand, int finger)
{
    return anima_guess_bone(hand->guess, ANIMA_LEFT_THUMB + FINGER_BONES * finger, hand->side);
}

/* Of a finger's four joints the last is the fingertip, unless the first is numbered 0 or has a word
 * more than the second, as in index1_base. */
static bool lies_in_palm(const hand_search *hand, int32_t first, int32_t second)
{
    const anima_bone_label *label = &hand->guess->joints[first].label;
    return label->number == 0 || label->other_words > hand->guess->joints[second].label.other_words;
}

static void set_finger(const hand_search *hand, int finger, int32_t root)
{
    int32_t joints[FINGER_BONES + 1] = {root};
    for (int i = 1; i <= FINGER_BONES; i++)
        joints[i] = joints[i - 1] < 0 ? -1 : next_joint(hand, joints[i - 1]);
    bool starts_in_palm =
        finger > 0 && joints[FINGER_BONES] >= 0 && lies_in_palm(hand, root, joints[1]);
    for (int i = 0; i < FINGER_BONES; i++)
        bones_of(hand, finger)[i] = joints[i + starts_in_palm];
}

/* The first joint of the finger that is known by a number only, and has the least above `after`. */
static int32_t find_numbered_root(const hand_search *hand, int after)
{
    const anima_guess_joint *joints = hand->guess->joints;
    int32_t best = -1;
    for (int32_t joint = hand->span.first; joint < hand->span.end; joint++) {
        if (!is_named(hand, joint, ANIMA_BODY_FINGER))
            continue;
        int number = joints[joint].label.number;
        if (number > after && (best < 0 || number < joints[best].label.number))
            best = joint;
        joint = anima_guess_descendants(hand->guess, joint).end - 1;
    }
    return best;
}

/* Numbered fingers take the places that are still free. The first is the thumb if it is number 0,
 * as in Biped, or if there are five. */
static void add_numbered_fingers(const hand_search *hand)
{
    int32_t root = find_numbered_root(hand, -2);
    for (int finger = 0; root >= 0 && finger < FINGER_COUNT; finger++) {
        int number = hand->guess->joints[root].label.number;
        bool may_be_thumb = number == 0 || find_numbered_root(hand, number + 3) >= 0;
        if (*bones_of(hand, finger) >= 0 || (finger == 0 && !may_be_thumb))
            continue;
        set_finger(hand, finger, root);
        root = find_numbered_root(hand, number);
    }
}

void anima_guess_fingers(anima_guess *guess, anima_body_side side)
{
    int32_t wrist = *anima_guess_bone(guess, ANIMA_LEFT_HAND, side);
    if (wrist < 0)
        return;
    hand_search hand = {
        guess, guess->is_rigify ? guess->character : anima_guess_descendants(guess, wrist), side};
    for (int finger = 0; finger < FINGER_COUNT; finger++)
        set_finger(&hand, finger,
                   find_topmost(&hand, hand.span, (anima_body_part)(ANIMA_BODY_THUMB + finger)));
    add_numbered_fingers(&hand);
}
