/* A humanoid's pose, apart from any model, and its conversion to and from a model's own joints.
 *
 * A pose is in VRM 1's space: right-handed, Y up, facing +Z. Each rotation, called a turn, is a
 * quaternion relative to the bone's parent. A pose is normalised, so that a T-pose has no
 * rotations, unless it is called raw. A raw pose has the local transforms of one model's joints,
 * including their rest rotations. */
#ifndef ANIMA_DAEMON_ADAPTERS_TRACKING_BODY_H
#define ANIMA_DAEMON_ADAPTERS_TRACKING_BODY_H

#include "core/anima.h"
#include "core/model/t_pose.h"

/* A zeroed pose has no bones. */
typedef struct {
    float turns[ANIMA_BONE_COUNT][4];
    anima_vec offsets[ANIMA_BONE_COUNT]; /* of leg bones: metres from the parent, or zero */
    uint64_t given;                      /* a bit for each bone */
    float hips[3];                       /* metres from the footing's origin; all 0 if not given */
} anima_body;

static inline bool anima_body_has(const anima_body *body, int bone)
{
    return body->given >> bone & 1;
}

static inline bool anima_body_places_hips(const anima_body *body)
{
    return anima_vec_length(anima_vec_of(body->hips)) > 0;
}

/* The identity if the pose lacks the bone. */
static inline anima_rot anima_body_turn(const anima_body *body, int bone)
{
    return anima_body_has(body, bone) ? anima_rot_of(body->turns[bone]) : ANIMA_NO_ROT;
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

/* Converts a raw pose of this rig. Bones that the rig lacks stay as they are. */
void anima_body_normalise(anima_body *body, const anima_rig *rig);

/* Where a bone that the rig has lies in this pose, in neutral space. */
anima_vec anima_body_position(const anima_body *body, const anima_t_pose *t_pose, int bone);

/* Gives the local transform of the bone's joint in this pose. Returns false if the rig or the pose
 * lacks the bone. A bone also takes on the turns of any ancestors that the rig lacks. */
bool anima_body_pose_joint(const anima_body *body, const anima_rig *rig, int bone,
                           anima_joint_value *value);

/* The reverse: returns the normalised transform of a bone, relative to its nearest ancestor bone
 * or the footing's origin. The rig must have the bone. `joints` are an avatar's, in model space. */
anima_transform anima_read_bone(const anima_rig *rig, const anima_transform *joints, int bone);

/* Returns the raw transform of a bone, relative to its parent joint, which need not be a bone.
 * `joints` are an avatar's local joints. */
anima_transform anima_read_raw_bone(const anima_rig *rig, const anima_transform *joints, int bone);

#endif
