/* A humanoid's pose, apart from any model, and its conversion to and from a model's own joints.
 *
 * A pose is in VRM 1's space: right-handed, Y up, facing +Z. Each rotation, called a turn, is a
 * quaternion relative to the bone's parent. A pose is normalised, so that a T-pose has no
 * rotations, unless it is called raw. A raw pose has the local transforms of one model's joints,
 * including their rest rotations. */
#ifndef ANIMA_DAEMON_ADAPTERS_TRACKING_BODY_H
#define ANIMA_DAEMON_ADAPTERS_TRACKING_BODY_H

#include "core/anima.h"
#include "core/model/humanoid.h"

#include <math.h>

/* A zeroed pose has no bones. */
typedef struct {
    float turns[ANIMA_BONE_COUNT][4];
    float lengths[ANIMA_BONE_COUNT]; /* metres from each bone's parent; 0 if not given */
    uint64_t given;                  /* a bit for each bone */
    float hips[3];                   /* metres; all 0 if not given */
} anima_body;

static inline bool anima_body_has(const anima_body *body, int bone)
{
    return body->given >> bone & 1;
}

static inline float anima_length(const float vector[3])
{
    return sqrtf(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
}

void anima_body_set(anima_body *body, int bone, const float turn[4]);
void anima_body_mirror(anima_body *body);

/* These convert between a quaternion and three angles in degrees: to the left, upward, and leaning
 * to the left. */
void anima_turn_from_angles(const float angles[3], float turn[4]);
void anima_turn_to_angles(const float turn[4], float angles[3]);

/* Converts a rotation to or from Unity's space, whose X runs the other way. */
void anima_turn_reflect(float turn[4]);

/* Unity's names of the bones, whose thumbs are one joint off VRM 1's. */
enum { ANIMA_UNITY_BONE_BYTES = 32 };
int anima_unity_bone_find(const char *name); /* or ANIMA_NO_BONE */
void anima_unity_bone_name(int bone, char name[ANIMA_UNITY_BONE_BYTES]);

typedef struct {
    uint32_t joint;         /* ANIMA_NO_SLOT if the model lacks it */
    int parent;             /* in a humanoid that has every bone */
    float frame[4];         /* its parent joint's neutral frame */
    anima_transform placed; /* at rest, in model space, as if the model faced +Z */
} anima_skeleton_bone;

typedef struct {
    const anima_rig *rig;
    anima_skeleton_bone bones[ANIMA_BONE_COUNT];
    anima_affine from_hips_parent, to_hips_parent; /* between its space and the model's */
} anima_skeleton;

/* Finds the model's humanoid bones. The skeleton borrows the model's rig. */
void anima_skeleton_of(const anima_model *model, anima_skeleton *skeleton);

/* Converts a raw pose of this model. Bones that the model lacks stay as they are. */
void anima_skeleton_normalise(const anima_skeleton *skeleton, anima_body *body);

/* Gives the local transform of the bone's joint in this pose. Returns false if the model or the
 * pose lacks the bone. A bone also takes on the turns of any ancestors that the model lacks. */
bool anima_skeleton_pose(const anima_skeleton *skeleton, const anima_body *body, int bone,
                         anima_joint_value *value);

/* The reverse: returns the normalised transform of a bone, relative to its nearest ancestor bone.
 * The model must have the bone. `joints` are an avatar's, in model space. */
anima_transform anima_skeleton_read(const anima_skeleton *skeleton, const anima_transform *joints,
                                    int bone);

/* Returns the raw transform of a bone, relative to its parent joint, which need not be a bone.
 * `joints` are an avatar's local joints. */
anima_transform anima_skeleton_read_raw(const anima_skeleton *skeleton,
                                        const anima_transform *joints, int bone);

#endif
