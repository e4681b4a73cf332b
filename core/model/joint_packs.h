/* A motion's joint tracks, laid out for the vector kernels.
 *
 * A pack holds one path (translation, rotation or scale) of ANIMA_PACK neighbouring joints, one in
 * each lane, so the packs of any two motions of a model line up. The tracks are recut to share
 * the motion's key times, which changes none of their values, and a jump becomes two keys at one
 * time. A cubic track is loose: it is in no pack, and is sampled by itself. */
#ifndef ANIMA_MODEL_JOINT_PACKS_H
#define ANIMA_MODEL_JOINT_PACKS_H

#include "core/model/model.h"

#include <stddef.h>

/* Joints are taken in groups, so that a set of them has a fixed size however large the rig is. */
enum {
    ANIMA_GROUP_JOINTS = 256,
    ANIMA_GROUP_PACKS = ANIMA_GROUP_JOINTS / ANIMA_PACK,
};

/* A part is one path of one joint. This is a set of a group's parts, with a bit for each. */
typedef struct {
    uint16_t lanes[ANIMA_JOINT_PATHS][ANIMA_GROUP_PACKS];
    size_t pack_count; /* how many of each path's packs the group has */
} anima_joint_parts;

typedef struct {
    uint32_t joint; /* in the rig */
    anima_track_path path;
} anima_joint_part;

static inline bool anima_parts_have(const anima_joint_parts *parts, anima_joint_part part)
{
    size_t pack = part.joint % ANIMA_GROUP_JOINTS / ANIMA_PACK;
    return parts->lanes[part.path][pack] >> part.joint % ANIMA_PACK & 1;
}

static inline void anima_parts_add(anima_joint_parts *parts, anima_joint_part part)
{
    size_t pack = part.joint % ANIMA_GROUP_JOINTS / ANIMA_PACK;
    parts->lanes[part.path][pack] |= (uint16_t)(1U << part.joint % ANIMA_PACK);
}

/* An anima_transform as an array of floats. */
enum {
    ANIMA_AT_ROTATION = offsetof(anima_transform, r) / sizeof(float),
    ANIMA_AT_SCALE = offsetof(anima_transform, s) / sizeof(float),
    ANIMA_TRANSFORM_FLOATS = sizeof(anima_transform) / sizeof(float),
};

/* The whole transforms of a pack's joints. */
typedef struct {
    _Alignas(64) float rows[ANIMA_TRANSFORM_FLOATS][ANIMA_PACK];
} anima_pose_pack;

/* A pack's joints at rest, in both layouts. */
typedef struct anima_rest_pack {
    anima_pose_pack pack;
    anima_transform transforms[ANIMA_PACK];
} anima_rest_pack;

/* A rig's count of joints, rounded up to whole packs. */
static inline size_t anima_padded_joints(const anima_rig *rig)
{
    return ((size_t)rig->joint_count + ANIMA_PACK - 1) / ANIMA_PACK * ANIMA_PACK;
}

/* How many packs of each path a group has, out of the rig's. */
static inline size_t anima_group_pack_count(size_t packs_per_path, size_t group)
{
    size_t left = packs_per_path - group * ANIMA_GROUP_PACKS;
    return left < ANIMA_GROUP_PACKS ? left : ANIMA_GROUP_PACKS;
}

/* At one key, a pack is a row of ANIMA_PACK floats for each number of its path. Rotations have two
 * more, about the angle h that is half of their arc to the next key: (1 - cos(h)) / 2, and
 * 1 / cos(h), which is negated if the next key must be. */
enum { ANIMA_ARC_HAVERSINE = 4, ANIMA_ARC_SECANT, ANIMA_ROTATION_ROWS };

/* An arc of this haversine is a turn of 46 degrees. Shorter ones are quicker to sample. */
#define ANIMA_SHORT_ARC 0.01F

typedef struct anima_loose_track {
    const anima_joint_track *bound;
    const struct anima_loose_track *next;
} anima_loose_track;

typedef struct {
    anima_joint_parts animated;
    anima_joint_part any_part; /* one of those */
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
    bool has_odd_arcs; /* some arc is not short, or its next key must be negated */
} anima_joint_packs;

/* The rig's rest pose, in `arena`. NULL when memory runs out. */
anima_rest_pack *anima_pack_rest_pose(const anima_rig *rig, anima_arena *arena);

/* Packs the tracks of a binding, in `arena`. Their memory is subtracted from *span_budget, as spans
 * of the same size; if that is too little, they all stay loose. */
anima_status anima_joint_packs_bake(const anima_rig *rig, const anima_rig_binding *binding,
                                    anima_arena *arena, uint32_t *span_budget,
                                    anima_joint_packs *packs, anima_error *err);

#endif
