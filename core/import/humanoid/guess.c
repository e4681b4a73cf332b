/* Labels the joints, tells a file's characters apart, and runs the steps of a guess on each. */
#include "core/import/humanoid/internal.h"

/* A known bone's joint has no doubt, and any other has at least UNCONFIRMED. */
enum { UNCONFIRMED = 256, OUTSIDE_SKIN = 64, HOLDS_MESH = 64 };

/* Of a crowd, only so many characters are compared, and any that holds a known bone. */
enum { MAX_CHARACTERS = 16 };

/* What a joint and its descendants hold. */
typedef struct {
    unsigned limbs;  /* a bit for each whole limb */
    unsigned bodies; /* how many separate sets of four limbs */
} subtree_tally;

int32_t anima_guess_find(const anima_guess *guess, anima_joint_span span, anima_body_part part,
                         anima_body_side side)
{
    int32_t best = -1;
    for (int32_t i = span.first; i < span.end; i++) {
        const anima_guess_joint *joint = &guess->joints[i];
        if (joint->label.part == part && joint->label.side == side &&
            (best < 0 || joint->doubt < guess->joints[best].doubt))
            best = i;
    }
    return best;
}

static void label_joints(anima_guess *guess, const anima_joint_clues *clues)
{
    for (uint32_t i = 0; i < guess->rig->joint_count; i++)
        guess->joints[i].label = anima_bone_label_of(clues[i].name);
}

static bool has_hand_and_foot(const anima_guess *guess, anima_rigify_layer layer)
{
    bool has_hand = false, has_foot = false;
    for (uint32_t i = 0; i < guess->rig->joint_count; i++) {
        const anima_bone_label *label = &guess->joints[i].label;
        if (label->layer != layer || label->is_helper)
            continue;
        has_hand |= label->part == ANIMA_BODY_HAND;
        has_foot |= label->part == ANIMA_BODY_FOOT;
    }
    return has_hand && has_foot;
}

/* The ORG bones serve only in a file that has no other skeleton. */
static anima_rigify_layer choose_layer(const anima_guess *guess)
{
    if (has_hand_and_foot(guess, ANIMA_DEF_LAYER))
        return ANIMA_DEF_LAYER;
    if (has_hand_and_foot(guess, ANIMA_ORG_LAYER) && !has_hand_and_foot(guess, ANIMA_NO_LAYER))
        return ANIMA_ORG_LAYER;
    return ANIMA_NO_LAYER;
}

static void weigh_joints(anima_guess *guess, const anima_joint_clues *clues)
{
    anima_rigify_layer layer = choose_layer(guess);
    guess->is_rigify = layer != ANIMA_NO_LAYER;
    for (uint32_t i = 0; i < guess->rig->joint_count; i++) {
        anima_bone_label *label = &guess->joints[i].label;
        label->is_helper |=
            guess->is_rigify ? label->layer != layer : label->layer == ANIMA_ORG_LAYER;
        if (label->is_helper)
            label->part = ANIMA_BODY_NONE;
        guess->joints[i].doubt = UNCONFIRMED + label->other_words +
                                 (clues[i].is_skin_joint ? 0 : OUTSIDE_SKIN) +
                                 (clues[i].holds_mesh ? HOLDS_MESH : 0);
    }
}

static void label_known_bones(anima_guess *guess, const anima_bone_map *known)
{
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        if (known->joints[bone] >= 0)
            guess->joints[known->joints[bone]] =
                (anima_guess_joint){.label = anima_bone_label_of(anima_bone_name(bone))};
}

/* Returns the number of bodies in the whole rig. */
static unsigned tally_subtrees(const anima_guess *guess, subtree_tally *tallies)
{
    unsigned bodies = 0;
    for (uint32_t i = guess->rig->joint_count; i-- > 0;) {
        const anima_limb_chain *chain = &guess->joints[i].chain;
        if (anima_limb_is_whole(chain))
            tallies[i].limbs |= 1U << chain->limb;
        if (tallies[i].bodies == 0 && tallies[i].limbs == (1U << ANIMA_LIMB_COUNT) - 1) {
            tallies[i].bodies = 1;
            bodies++;
        }
        int32_t parent = guess->rig->joints[i].parent;
        if (parent >= 0) {
            tallies[parent].limbs |= tallies[i].limbs;
            tallies[parent].bodies += tallies[i].bodies;
        }
    }
    return bodies;
}

static anima_bone_map guess_character(anima_guess guess, anima_joint_span character)
{
    anima_bone_map map = anima_bone_map_empty();
    guess.character = character;
    guess.bones = map.joints;
    anima_guess_limbs(&guess);
    anima_guess_torso(&guess);
    anima_guess_fingers(&guess, ANIMA_LEFT_SIDE);
    anima_guess_fingers(&guess, ANIMA_RIGHT_SIDE);
    /* In a hierarchy that makes no sense, two steps may choose one joint. */
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        if (anima_bone_map_find(&map, map.joints[bone]) != bone)
            map.joints[bone] = -1;
    return map;
}

static int count_known(const anima_bone_map *known, anima_joint_span character)
{
    int count = 0;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        count += anima_span_has(character, known->joints[bone]);
    return count;
}

/* From 0 to 2: no humanoid, a humanoid, and one that moves a skin. */
static int merit_of(const anima_rig *rig, const anima_joint_clues *clues, const anima_bone_map *map)
{
    if (anima_bone_map_first_missing(map) != ANIMA_NO_BONE || anima_stands_on_all_fours(rig, map))
        return 0;
    return 1 + clues[map->joints[ANIMA_HEAD]].is_skin_joint;
}

/* A character is the largest subtree that has just one body. The one with the most known bones is
 * taken, then the one with the most merit, then the first. */
static anima_bone_map guess_best_character(const anima_guess *guess, const subtree_tally *tallies,
                                           const anima_joint_clues *clues,
                                           const anima_bone_map *known)
{
    anima_bone_map best = anima_bone_map_empty();
    int best_rank = -1, seen = 0;
    for (int32_t joint = 0; joint < (int32_t)guess->rig->joint_count; joint++) {
        if (tallies[joint].bodies != 1)
            continue;
        anima_joint_span character = {joint, anima_guess_descendants(guess, joint).end};
        joint = character.end - 1;
        int known_count = count_known(known, character);
        if (++seen > MAX_CHARACTERS && known_count == 0)
            continue;
        anima_bone_map map = guess_character(*guess, character);
        int rank = 3 * known_count + merit_of(guess->rig, clues, &map);
        if (rank > best_rank) {
            best_rank = rank;
            best = map;
        }
    }
    return best;
}

anima_status anima_guess_bones(const anima_rig *rig, const anima_joint_clues *clues,
                               const anima_bone_map *known, anima_arena *scratch,
                               anima_bone_map *map, anima_error *err)
{
    anima_guess guess = {rig, ANIMA_NEW(scratch, anima_guess_joint, rig->joint_count)};
    subtree_tally *tallies = ANIMA_NEW(scratch, subtree_tally, rig->joint_count);
    if (!guess.joints || !tallies)
        return anima_no_memory(err);
    label_joints(&guess, clues);
    if (choose_layer(&guess) == ANIMA_NO_LAYER)
        anima_guess_ignore_prefix(&guess, clues);
    weigh_joints(&guess, clues);
    label_known_bones(&guess, known);
    anima_guess_trace_limbs(&guess);
    *map = tally_subtrees(&guess, tallies) > 1
               ? guess_best_character(&guess, tallies, clues, known)
               : guess_character(guess, (anima_joint_span){0, (int32_t)rig->joint_count});
    return ANIMA_OK;
}
