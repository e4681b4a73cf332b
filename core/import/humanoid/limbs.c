/* Finds the arms and legs. A word such as "leg" or "shoulder" means different joints in different
 * rigs, so each is read with the joints above and below it. */
#include "core/import/humanoid/internal.h"

#include <limits.h>

enum { NO_PLACE = -1, NEXT_PLACE = -2 };

static const anima_limb_chain no_chain = {-1, {-1, -1, -1, -1, -1}, -1};

static int place_of(anima_body_part part)
{
    switch (part) {
    case ANIMA_BODY_SHOULDER:
    case ANIMA_BODY_HIPS:
        return ANIMA_LIMB_BASE;
    case ANIMA_BODY_UPPER_ARM:
    case ANIMA_BODY_UPPER_LEG:
        return ANIMA_LIMB_UPPER;
    case ANIMA_BODY_LOWER_ARM:
    case ANIMA_BODY_LOWER_LEG:
        return ANIMA_LIMB_LOWER;
    case ANIMA_BODY_HAND:
    case ANIMA_BODY_ANKLE:
    case ANIMA_BODY_FOOT:
        return ANIMA_LIMB_END;
    case ANIMA_BODY_TOES:
        return ANIMA_LIMB_TOES;
    case ANIMA_BODY_ARM:
    case ANIMA_BODY_LEG:
        return NEXT_PLACE;
    default:
        return NO_PLACE;
    }
}

static int limb_of(const anima_bone_label *label)
{
    if (label->side == ANIMA_NO_SIDE || place_of(label->part) == NO_PLACE)
        return -1;
    bool is_arm = label->part >= ANIMA_BODY_SHOULDER && label->part <= ANIMA_BODY_HAND;
    return (is_arm ? ANIMA_LEFT_ARM : ANIMA_LEFT_LEG) + (label->side == ANIMA_RIGHT_SIDE);
}

static anima_body_part part_at(const anima_guess *guess, const anima_limb_chain *chain, int place)
{
    int32_t joint = chain->joints[place];
    return joint < 0 ? ANIMA_BODY_NONE : guess->joints[joint].label.part;
}

/* The place that a joint takes at the end of a chain, or NO_PLACE. The first joint that is named
 * for a place keeps it, so the later segments of a bone are passed over. */
static int place_in(const anima_guess *guess, const anima_limb_chain *chain, anima_body_part part)
{
    int last = ANIMA_LIMB_TOES, place = place_of(part);
    while (last > ANIMA_LIMB_BASE && chain->joints[last] < 0)
        last--;
    if (place == NEXT_PLACE)
        return last < ANIMA_LIMB_TOES ? last + 1 : NO_PLACE;
    if (part == ANIMA_BODY_FOOT && part_at(guess, chain, ANIMA_LIMB_END) == ANIMA_BODY_ANKLE)
        place = ANIMA_LIMB_TOES;
    if (place == ANIMA_LIMB_BASE)
        return last == ANIMA_LIMB_BASE ? place : NO_PLACE;
    for (int later = place; later <= last; later++)
        if (place_of(part_at(guess, chain, later)) >= 0)
            return NO_PLACE;
    return place;
}

/* The joint between two places, if it has a name that says nothing; or -1. */
static int32_t unnamed_between(const anima_guess *guess, int32_t above, int32_t below)
{
    int32_t joint = guess->rig->joints[below].parent;
    if (above < 0 || joint < 0 || guess->rig->joints[joint].parent != above)
        return -1;
    const anima_bone_label *label = &guess->joints[joint].label;
    return label->part == ANIMA_BODY_NONE && !label->is_helper ? joint : -1;
}

/* Fills the place above the one that was just taken, if no name has claimed it. In shoulder, elbow,
 * wrist, the base's name belongs to the upper joint. */
static void fill_gap(const anima_guess *guess, anima_limb_chain *chain, int taken)
{
    int32_t *joints = chain->joints;
    if ((taken != ANIMA_LIMB_LOWER && taken != ANIMA_LIMB_END) || joints[taken - 1] >= 0)
        return;
    joints[taken - 1] = unnamed_between(guess, joints[taken - 2], joints[taken]);
    if (taken == ANIMA_LIMB_LOWER && joints[ANIMA_LIMB_UPPER] < 0) {
        joints[ANIMA_LIMB_UPPER] = joints[ANIMA_LIMB_BASE];
        joints[ANIMA_LIMB_BASE] = chain->above_base;
    }
}

static void extend(const anima_guess *guess, anima_limb_chain *chain, int32_t joint)
{
    const anima_bone_label *label = &guess->joints[joint].label;
    int limb = limb_of(label);
    if (limb < 0)
        return;
    if (limb != chain->limb)
        *chain = no_chain;
    chain->limb = limb;
    int place = place_in(guess, chain, label->part);
    if (place == NO_PLACE)
        return;
    if (place == ANIMA_LIMB_BASE && chain->above_base < 0)
        chain->above_base = chain->joints[place];
    chain->joints[place] = joint;
    for (int later = place + 1; later < ANIMA_LIMB_PLACES; later++)
        chain->joints[later] = -1;
    fill_gap(guess, chain, place);
}

void anima_guess_trace_limbs(anima_guess *guess)
{
    for (int32_t joint = 0; joint < (int32_t)guess->rig->joint_count; joint++) {
        int32_t parent = guess->rig->joints[joint].parent;
        guess->joints[joint].chain = parent < 0 ? no_chain : guess->joints[parent].chain;
        extend(guess, &guess->joints[joint].chain, joint);
    }
}

bool anima_limb_is_whole(const anima_limb_chain *chain)
{
    const int32_t *joints = chain->joints;
    return joints[ANIMA_LIMB_UPPER] >= 0 && joints[ANIMA_LIMB_LOWER] >= 0 &&
           joints[ANIMA_LIMB_END] >= 0;
}

/* Lower is better. A missing joint costs more than any doubt, and the toes only break ties. */
static unsigned cost_of(const anima_guess *guess, const anima_limb_chain *chain)
{
    enum { MISSING = 1 << 12 };
    unsigned cost = 0;
    for (int place = ANIMA_LIMB_UPPER; place <= ANIMA_LIMB_TOES; place++) {
        int32_t joint = chain->joints[place];
        bool is_vague = place_of(part_at(guess, chain, place)) == NEXT_PLACE;
        unsigned doubt = joint < 0 ? MISSING : guess->joints[joint].doubt + is_vague;
        cost += place == ANIMA_LIMB_TOES ? doubt : doubt * (MISSING + 1);
    }
    return cost;
}

static const anima_limb_chain *best_chain(const anima_guess *guess, int limb)
{
    const anima_limb_chain *best = &no_chain;
    unsigned least = UINT_MAX;
    for (int32_t joint = guess->character.first; joint < guess->character.end; joint++) {
        const anima_limb_chain *chain = &guess->joints[joint].chain;
        unsigned cost = chain->limb == limb ? cost_of(guess, chain) : UINT_MAX;
        if (cost < least) {
            least = cost;
            best = chain;
        }
    }
    return best;
}

void anima_guess_limbs(anima_guess *guess)
{
    for (anima_body_side side = ANIMA_LEFT_SIDE; side <= ANIMA_RIGHT_SIDE; side++) {
        int right = side == ANIMA_RIGHT_SIDE;
        const int32_t *arm = best_chain(guess, ANIMA_LEFT_ARM + right)->joints;
        const int32_t *leg = best_chain(guess, ANIMA_LEFT_LEG + right)->joints;
        int32_t *shoulder = anima_guess_bone(guess, ANIMA_LEFT_SHOULDER, side);
        int32_t *upper_leg = anima_guess_bone(guess, ANIMA_LEFT_UPPER_LEG, side);
        for (int i = 0; i < 4; i++) {
            shoulder[i] = arm[ANIMA_LIMB_BASE + i];
            upper_leg[i] = leg[ANIMA_LIMB_UPPER + i];
        }
        if (guess->is_rigify && *shoulder < 0) {
            int32_t beside = anima_guess_find(guess, guess->character, ANIMA_BODY_SHOULDER, side);
            *shoulder = beside == arm[ANIMA_LIMB_UPPER] ? -1 : beside;
        }
    }
}
