/* What the kernels for joints are given. kernels.h lists the kernels. */
#ifndef ANIMA_RUNTIME_JOINT_JOBS_H
#define ANIMA_RUNTIME_JOINT_JOBS_H

#include "core/model/joint_packs.h"

#include <stddef.h>

/* An anima_transform as an array of floats. */
enum {
    ANIMA_AT_ROTATION = offsetof(anima_transform, r) / sizeof(float),
    ANIMA_AT_SCALE = offsetof(anima_transform, s) / sizeof(float),
    ANIMA_TRANSFORM_FLOATS = sizeof(anima_transform) / sizeof(float),
};

/* The local transforms of one group of joints, with a joint in each lane. */
typedef struct {
    _Alignas(64) float packs[ANIMA_GROUP_PACKS][ANIMA_TRANSFORM_FLOATS][ANIMA_PACK];
} anima_group_pose;

/* The first number of a joint's part. Each of its others is ANIMA_PACK floats later. */
static inline float *anima_pose_lane(anima_group_pose *pose, anima_track_path path, size_t joint)
{
    size_t number = path == ANIMA_ROTATION ? ANIMA_AT_ROTATION : 0;
    number = path == ANIMA_SCALE ? ANIMA_AT_SCALE : number;
    return (float *)pose + (joint / ANIMA_PACK * ANIMA_TRANSFORM_FLOATS + number) * ANIMA_PACK +
           joint % ANIMA_PACK;
}

/* One group of a motion's packs, at a time between two keys. */
typedef struct {
    const float *values;
    const uint32_t *from, *to; /* the starts at those keys, from the group's first pack */
    size_t packs_per_path;
    float share; /* of the way from one to the other */
} anima_joint_sampling;

/* For each joint, the share of its rotation that has been taken from the rest pose, from 0 to 1.
 * An action is a play that does not loop. Both arrays are padded to whole packs. */
typedef struct {
    float *by_any, *by_actions;
} anima_taken_joints;

typedef struct {
    anima_transform *local; /* from the group's first joint, and padded to whole packs */
    anima_group_pose *pose;
    const anima_joint_parts *parts;
    float weight;
    bool additive;            /* the pose is a difference, which is added */
    anima_taken_joints taken; /* from the group's first joint; or NULLs, to keep no count */
    float action_weight;      /* how much of `weight` comes from actions */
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
