/* A motion's joint tracks, laid out for the vector kernels.
 *
 * A pack holds one path (translation, rotation or scale) of ANIMA_PACK neighbouring joints, one in
 * each lane, so the packs of any two motions of a model line up. The tracks are recut to share
 * the motion's key times, which changes none of their values, and a jump becomes two keys at one
 * time. A cubic track is loose: it is in no pack, and is sampled by itself. */
#ifndef ANIMA_MODEL_JOINT_PACKS_H
#define ANIMA_MODEL_JOINT_PACKS_H

#include "core/model/model.h"

/* Joints are taken in groups, so that a set of them has a fixed size however large the rig is. */
enum {
    ANIMA_JOINT_PATHS = ANIMA_SCALE + 1,
    ANIMA_GROUP_JOINTS = 256,
    ANIMA_GROUP_PACKS = ANIMA_GROUP_JOINTS / ANIMA_PACK,
    ANIMA_PATH_WORDS = ANIMA_GROUP_JOINTS / 64,
    ANIMA_SET_WORDS = ANIMA_JOINT_PATHS * ANIMA_PATH_WORDS,
};

/* A part is one path of one joint of a group. This is a set of parts, with a bit for each. */
typedef struct {
    uint64_t words[ANIMA_SET_WORDS];
} anima_joint_parts;

static inline unsigned anima_part_of(uint32_t joint, anima_track_path path)
{
    return path * ANIMA_GROUP_JOINTS + joint % ANIMA_GROUP_JOINTS;
}

static inline bool anima_parts_have(const anima_joint_parts *parts, unsigned part)
{
    return parts->words[part / 64] >> part % 64 & 1;
}

static inline void anima_parts_add(anima_joint_parts *parts, unsigned part)
{
    parts->words[part / 64] |= UINT64_C(1) << part % 64;
}

/* A rig's count of joints, rounded up to whole packs. */
static inline size_t anima_padded_joints(const anima_rig *rig)
{
    return ((size_t)rig->joint_count + ANIMA_PACK - 1) / ANIMA_PACK * ANIMA_PACK;
}

/* At one key, a pack is a row of ANIMA_PACK floats for each number of its path. Rotations have two
 * more, about the angle h that is half of their arc to the next key: (1 - cos(h)) / 2, and
 * 1 / cos(h), which is negated if the next key must be. */
enum { ANIMA_ARC_HAVERSINE = 4, ANIMA_ARC_SECANT, ANIMA_ROTATION_ROWS };

typedef struct anima_loose_track {
    const anima_joint_track *bound;
    const struct anima_loose_track *next;
} anima_loose_track;

typedef struct {
    anima_joint_parts animated;
    const anima_loose_track *loose;
} anima_joint_group;

typedef struct {
    const anima_joint_group *const *groups; /* NULL, or for each group, NULL if it has no track */
    const float *times, *values;
    /* Where each pack's rows start in `values`: by key, then by path, then by joint. A pack that
     * stands still has the same rows from one key to the next. */
    const uint32_t *starts;
    uint32_t key_count; /* 0 if all tracks are loose */
    uint32_t packs_per_path;
} anima_joint_packs;

/* Packs the tracks of a binding, in `arena`. Their memory is subtracted from *span_budget, as spans
 * of the same size; if that is too little, they all stay loose. */
anima_status anima_joint_packs_bake(const anima_rig *rig, const anima_rig_binding *binding,
                                    anima_arena *arena, uint32_t *span_budget,
                                    anima_joint_packs *packs, anima_error *err);

#endif
