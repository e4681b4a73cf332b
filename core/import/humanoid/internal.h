/* What the steps of a guess share. guess.c runs the steps. */
#ifndef ANIMA_IMPORT_HUMANOID_INTERNAL_H
#define ANIMA_IMPORT_HUMANOID_INTERNAL_H

#include "core/import/humanoid/guess.h"
#include "core/import/humanoid/labels.h"

/* The places in a limb. An arm's base is its shoulder, and only a leg has toes. */
enum {
    ANIMA_LIMB_BASE,
    ANIMA_LIMB_UPPER,
    ANIMA_LIMB_LOWER,
    ANIMA_LIMB_END,
    ANIMA_LIMB_TOES,
    ANIMA_LIMB_PLACES
};

/* A limb, as the names of a joint and its ancestors tell it. */
typedef struct {
    int limb;                          /* -1 outside any limb */
    int32_t joints[ANIMA_LIMB_PLACES]; /* -1 where it has none */
    int32_t above_base;                /* an earlier joint that is named as a base too, or -1 */
} anima_limb_chain;

typedef struct {
    anima_bone_label label; /* a helper's part is ANIMA_BODY_NONE */
    unsigned doubt;         /* of two joints with the same label, the one with less is taken */
    anima_limb_chain chain;
} anima_guess_joint;

/* The joints from `first` up to `end`. */
typedef struct {
    int32_t first, end;
} anima_joint_span;

typedef struct {
    const anima_rig *rig;
    anima_guess_joint *joints;
    bool is_rigify;             /* only one layer has labels, and limbs may hang anywhere */
    anima_joint_span character; /* where to look */
    int32_t *bones;             /* the result: each bone's joint, or -1 */
} anima_guess;

static inline anima_joint_span anima_guess_descendants(const anima_guess *guess, int32_t joint)
{
    return (anima_joint_span){joint + 1, (int32_t)guess->rig->joints[joint].subtree_end};
}

static inline bool anima_span_has(anima_joint_span span, int32_t joint)
{
    return joint >= span.first && joint < span.end;
}

/* The place in the result of a left bone, or of its opposite. */
static inline int32_t *anima_guess_bone(const anima_guess *guess, int left, anima_body_side side)
{
    return &guess->bones[side == ANIMA_RIGHT_SIDE ? anima_bone_opposite(left) : left];
}

/* The first of the least doubtful joints with this label, or -1. */
int32_t anima_guess_find(const anima_guess *guess, anima_joint_span span, anima_body_part part,
                         anima_body_side side);

/* Labels the joints again without the prefix of their skeleton, if it has one. */
void anima_guess_ignore_prefix(anima_guess *guess, const anima_joint_clues *clues);

/* Sets every joint's chain. */
void anima_guess_trace_limbs(anima_guess *guess);

/* Whether a chain has its upper, lower and end joints. */
bool anima_limb_is_whole(const anima_limb_chain *chain);

/* The steps for one character, in order. */
void anima_guess_limbs(anima_guess *guess);
void anima_guess_torso(anima_guess *guess);
void anima_guess_fingers(anima_guess *guess, anima_body_side side);

#endif
