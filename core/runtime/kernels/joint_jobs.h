/* What the kernels for joints are given. kernels.h lists the kernels. */
#ifndef ANIMA_RUNTIME_JOINT_JOBS_H
#define ANIMA_RUNTIME_JOINT_JOBS_H

#include "core/model/joint_packs.h"

/* The local transforms of one group of joints. */
typedef struct {
    anima_pose_pack packs[ANIMA_GROUP_PACKS];
} anima_group_pose;

/* The rows of one path of a pack. */
static inline float *anima_pose_rows(anima_group_pose *pose, anima_track_path path, size_t pack)
{
    size_t row = path == ANIMA_ROTATION ? ANIMA_AT_ROTATION
                 : path == ANIMA_SCALE  ? ANIMA_AT_SCALE
                                        : 0;
    return (float *)&pose->packs[pack] + row * ANIMA_PACK;
}

/* One group of a motion's packs, at a time between two keys. */
typedef struct {
    const float *values;
    const uint32_t *from, *to; /* the starts at those keys, from the group's first pack */
    size_t packs_per_path;
    float share; /* of the way from one to the other */
    bool has_odd_arcs;
} anima_joint_sampling;

/* For each joint, the share of its rotation that has been taken from the rest pose, from 0 to 1.
 * An action is a play that does not loop. Both arrays are padded to whole packs. */
typedef struct {
    float *by_any, *by_actions;
    float *hips; /* the same for the hips' translation, which the kernels leave to the mixer */
} anima_taken_joints;

/* Its arrays all begin at the group's first joint. */
typedef struct {
    anima_transform *local;      /* padded to whole packs */
    const anima_rest_pack *rest; /* if not NULL, it stands in for `local`, which is not set yet */
    const anima_group_pose *pose;
    const anima_joint_parts *parts;
    float weight;
    bool additive;            /* the pose is a difference, which is added and takes nothing */
    anima_taken_joints taken; /* or NULLs, to keep no count */
    float action_weight;      /* how much of `weight` actions take */
    const anima_transform *upcoming; /* another avatar's `local` to prefetch, or NULL */
} anima_joint_application;

/* The scratch that one joint needs while those below it are resolved, counted in anima_lanes. */
enum { ANIMA_ANCESTOR_SIZE = 20 };

typedef struct {
    const anima_rig *rig;
    const anima_transform *local; /* these two are those of the avatar in lane 0 */
    anima_transform *model_space;
    size_t stride;  /* joints from one avatar's to the next one's */
    unsigned lanes; /* a bit for each. Other lanes of the same vector get any numbers. */
    void *scratch;  /* ANIMA_ANCESTOR_SIZE for each level of the rig, and for one more */
} anima_resolve_job;

#endif
