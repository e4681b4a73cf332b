/* A motion's joint tracks, laid out for the vector kernels.
 *
 * A pack holds one path (translation, rotation or scale) of ANIMA_PACK neighbouring joints, one in
 * each lane, so the packs of any two motions of a model line up. Linear tracks are recut to share
 * the motion's key times, which changes none of their values. Any other track that moves is loose:
 * it is in no pack, and is sampled by itself. */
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

static inline unsigned anima_path_width(anima_track_path path)
{
    return path == ANIMA_ROTATION ? 4 : 3;
}

/* A rig's count of joints, rounded up to whole packs. */
static inline size_t anima_padded_joints(const anima_rig *rig)
{
    return ((size_t)rig->joint_count + ANIMA_PACK - 1) / ANIMA_PACK * ANIMA_PACK;
}

/* At key k, a pack's first number starts at values[first + k * stride], and each of its other
 * numbers ANIMA_PACK floats later. The stride is 0 if no lane moves. */
typedef struct {
    uint32_t first, stride;
} anima_joint_pack;

typedef struct {
    anima_joint_parts animated;
    const anima_joint_pack *packs; /* for each ANIMA_PACK parts; NULL if all tracks are loose */
    const anima_joint_track **loose;
    uint32_t loose_count;
} anima_joint_group;

typedef struct {
    const anima_joint_group *const *groups; /* NULL, or for each group, NULL if it has no track */
    const float *times, *values;
    uint32_t key_count; /* 0 if all tracks are loose */
} anima_joint_packs;

/* Packs the tracks of a binding, in `arena`. Their memory is subtracted from *span_budget, as spans
 * of the same size; if that is too little, they all stay loose. */
anima_status anima_joint_packs_bake(const anima_rig *rig, const anima_rig_binding *binding,
                                    anima_arena *arena, uint32_t *span_budget,
                                    anima_joint_packs *packs, anima_error *err);

#endif
