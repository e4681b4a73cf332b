/* A stance: where a humanoid's bones are in one pose, apart from the joints that carry them.
 * t_pose.c measures one to find which way a rig stands, and straightens it. */
#ifndef ANIMA_MODEL_STANCE_H
#define ANIMA_MODEL_STANCE_H

#include "core/model/spatial.h"
#include "core/model/t_pose.h"

typedef struct {
    const anima_t_pose *t_pose; /* says which bones there are, and their parents */
    anima_affine of[ANIMA_BONE_COUNT];
} anima_stance;

static inline bool anima_stance_has(const anima_stance *stance, int bone)
{
    return anima_t_pose_has(stance->t_pose, bone);
}

static inline anima_vec anima_stance_at(const anima_stance *stance, int bone)
{
    return anima_affine_column(&stance->of[bone], 3);
}

/* From one bone to another; zero if either is missing. */
static inline anima_vec anima_stance_span(const anima_stance *stance, int from, int to)
{
    return anima_stance_has(stance, from) && anima_stance_has(stance, to)
               ? anima_vec_sub(anima_stance_at(stance, to), anima_stance_at(stance, from))
               : ANIMA_VEC(0, 0, 0);
}

/* Midway between the feet, or without feet at the bone nearest the hips. */
anima_vec anima_stance_base(const anima_stance *stance);

/* From the base to the head, or to the nearest bone below it. */
anima_vec anima_stance_height(const anima_stance *stance);

/* The direction from its right to its left; zero if nothing shows it. */
anima_vec anima_stance_left(const anima_stance *stance);

/* Whether its sides differ, as in mid-stride. A rig is modelled with both sides alike. */
bool anima_stance_is_posed(const anima_stance *stance);

/* Whether its toes show that its left bones are on its right. Without toes, gives `otherwise`. */
bool anima_stance_is_mirrored(const anima_stance *stance, bool otherwise);

/* The matrix from the stance's space to neutral space. No body is quite upright or square, so the
 * measured directions give way to nearby axes: of that space, or of `joint` or its ancestors at
 * rest. `joint` may be -1. */
anima_affine anima_stance_axes(const anima_stance *stance, bool mirrored, const anima_rig *rig,
                               int32_t joint);

/* Applies a matrix to a bone and all below it, or with ANIMA_NO_BONE to every bone. */
void anima_stance_move(anima_stance *stance, int top, const anima_affine *matrix);

typedef enum {
    ANIMA_BIND_SPACE_UNKNOWN, /* or of no use, since the rig rests as it was bound */
    ANIMA_BIND_SPACE_SHIFTED, /* its axes are known, but not its origin */
    ANIMA_BIND_SPACE_KNOWN,
} anima_bind_space;

/* So many nodes above a skin's joints are tried as its space. */
enum { ANIMA_MAX_BIND_SPACES = 16 };

/* Brings the stance of rig->bind_pose into model space, where `rest` is. If its space is unknown,
 * `placed` is the rest. */
anima_bind_space anima_stance_place_bind(const anima_rig *rig, const anima_stance *bind,
                                         const anima_stance *rest, anima_stance *placed);

/* Turns a stance in neutral space into a T-pose. */
void anima_stance_straighten(anima_stance *stance);

#endif
