/* Converts humanoid poses between trackers' conventions and a model's joints. */
#include "daemon/adapters/tracking/body.h"

#include "core/base/maths.h"
#include "core/base/names.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <uv.h>

#define DEGREE (ANIMA_PI / 180)

void anima_body_set(anima_body *body, int bone, const float turn[4])
{
    memcpy(body->turns[bone], turn, sizeof body->turns[bone]);
    body->given |= UINT64_C(1) << bone;
}

void anima_turn_reflect(float turn[4])
{
    turn[1] = 0 - turn[1];
    turn[2] = 0 - turn[2];
}

void anima_body_mirror(anima_body *body)
{
    anima_body mirrored = {.hips = {-body->hips[0], body->hips[1], body->hips[2]}};
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        anima_turn_reflect(body->turns[bone]);
        mirrored.lengths[anima_bone_opposite(bone)] = body->lengths[bone];
        if (anima_body_has(body, bone))
            anima_body_set(&mirrored, anima_bone_opposite(bone), body->turns[bone]);
    }
    *body = mirrored;
}

void anima_turn_from_angles(const float angles[3], float turn[4])
{
    static const int axes[] = {1, 0, 2};
    memcpy(turn, ANIMA_IDENTITY.r, sizeof ANIMA_IDENTITY.r);
    for (int i = 0; i < 3; i++) {
        double half = angles[i] * (i == 0 ? DEGREE : -DEGREE) / 2;
        float step[4] = {[3] = (float)anima_cos(half)};
        step[axes[i]] = (float)anima_sin(half);
        anima_quat_multiply(turn, step, turn);
    }
}

void anima_turn_to_angles(const float turn[4], float angles[3])
{
    double x = turn[0], y = turn[1], z = turn[2], w = turn[3];
    angles[0] = (float)(atan2(2 * (x * z + w * y), 1 - 2 * (x * x + y * y)) / DEGREE);
    angles[1] = (float)(asin(fmax(-1, fmin(1, 2 * (y * z - w * x)))) / DEGREE);
    angles[2] = (float)(-atan2(2 * (x * y + w * z), 1 - 2 * (x * x + z * z)) / DEGREE);
}

/* Unity's name, then VRM 1's. */
static const char *const thumbs[][2] = {
    {"LeftThumbProximal", "leftThumbMetacarpal"},
    {"LeftThumbIntermediate", "leftThumbProximal"},
    {"RightThumbProximal", "rightThumbMetacarpal"},
    {"RightThumbIntermediate", "rightThumbProximal"},
};

/* Unity's own spellings, indexed once, since a frame has some fifty bones to look up. */
static char unity_names[ANIMA_BONE_COUNT][ANIMA_UNITY_BONE_BYTES];
static anima_names unity_index;

static void make_index(void)
{
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        anima_unity_bone_name(bone, unity_names[bone]);
        (void)anima_names_put(&unity_index, unity_names[bone], unity_names[bone]);
    }
}

int anima_unity_bone_find(const char *name)
{
    static uv_once_t indexed = UV_ONCE_INIT;
    uv_once(&indexed, make_index);
    char(*spelling)[ANIMA_UNITY_BONE_BYTES] = anima_names_find(&unity_index, name);
    if (spelling)
        return (int)(spelling - unity_names);
    for (size_t i = 0; i < ANIMA_COUNT(thumbs); i++)
        if (strcasecmp(name, thumbs[i][0]) == 0)
            return anima_bone_find(thumbs[i][1]);
    return anima_bone_find(name);
}

void anima_unity_bone_name(int bone, char name[ANIMA_UNITY_BONE_BYTES])
{
    const char *own = anima_bone_name(bone);
    snprintf(name, ANIMA_UNITY_BONE_BYTES, "%c%s", own[0] - ('a' - 'A'), own + 1);
    for (size_t i = 0; i < ANIMA_COUNT(thumbs); i++)
        if (strcmp(own, thumbs[i][1]) == 0)
            snprintf(name, ANIMA_UNITY_BONE_BYTES, "%s", thumbs[i][0]);
}

/* Between model space and that of a model that faces +Z, in either direction. */
static anima_transform facing_forward(const anima_rig *rig, anima_transform transform)
{
    if (rig->faces_back) {
        anima_quat_multiply((const float[]){0, 1, 0, 0}, transform.r, transform.r);
        transform.t[0] = -transform.t[0];
        transform.t[2] = -transform.t[2];
    }
    return transform;
}

void anima_skeleton_of(const anima_model *model, anima_skeleton *skeleton)
{
    const anima_rig *rig = skeleton->rig = &model->rig;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        skeleton->bones[bone] = (anima_skeleton_bone){ANIMA_NO_SLOT, anima_bone_parent(bone)};
    for (uint32_t joint = 0; joint < rig->joint_count; joint++) {
        int bone = anima_bone_find(rig->joints[joint].bone);
        if (bone == ANIMA_NO_BONE)
            continue;
        anima_skeleton_bone *found = &skeleton->bones[bone];
        anima_affine rest = anima_rig_rest(rig, (int32_t)joint);
        found->joint = joint;
        found->placed = facing_forward(rig, anima_affine_split(&rest));
        anima_rig_neutral_frame(rig, rig->joints[joint].parent, found->frame);
        if (bone == ANIMA_HIPS) {
            anima_affine parent = anima_rig_rest(rig, rig->joints[joint].parent);
            skeleton->from_hips_parent = skeleton->to_hips_parent = parent;
            anima_affine_invert(&parent, &skeleton->to_hips_parent);
        }
    }
}

/* Between a joint's local transform and its raw one, in either direction. Unity's importer flips
 * another axis for VRM 0.x than for VRM 1, which comes to half a turn of every joint's axes. */
static anima_transform raw_axes(const anima_rig *rig, anima_transform local)
{
    for (int axis = 0; rig->faces_back && axis < 3; axis += 2) {
        local.t[axis] = 0 - local.t[axis];
        local.r[axis] = 0 - local.r[axis];
    }
    return local;
}

static void normalise_bone(const anima_skeleton *skeleton, int bone, anima_body *body)
{
    const anima_skeleton_bone *own = &skeleton->bones[bone];
    anima_transform local = ANIMA_IDENTITY;
    float *turn = body->turns[bone], back[4];
    memcpy(local.r, turn, sizeof local.r);
    memcpy(local.t, body->hips, sizeof local.t);
    local = raw_axes(skeleton->rig, local);

    anima_quat_multiply(own->frame, skeleton->rig->joints[own->joint].rest.r, back);
    anima_quat_invert(back, back);
    anima_quat_multiply(own->frame, local.r, turn);
    anima_quat_multiply(turn, back, turn);
    anima_quat_normalise(turn);

    if (bone == ANIMA_HIPS && anima_length(local.t) > 0) {
        anima_transform placed = ANIMA_IDENTITY;
        anima_affine_apply(&skeleton->from_hips_parent, local.t, true, placed.t);
        placed = facing_forward(skeleton->rig, placed);
        memcpy(body->hips, placed.t, sizeof body->hips);
    }
    body->lengths[bone] *= fabsf(own->placed.s[1]);
}

void anima_skeleton_normalise(const anima_skeleton *skeleton, anima_body *body)
{
    for (int bone = 0; body->given >> bone; bone++)
        if (anima_body_has(body, bone) && skeleton->bones[bone].joint != ANIMA_NO_SLOT)
            normalise_bone(skeleton, bone, body);
}

bool anima_skeleton_pose(const anima_skeleton *skeleton, const anima_body *body, int bone,
                         anima_joint_value *value)
{
    const anima_skeleton_bone *bones = skeleton->bones, *own = &bones[bone];
    if (own->joint == ANIMA_NO_SLOT || !anima_body_has(body, bone))
        return false;
    *value = (anima_joint_value){own->joint, 1 << ANIMA_ROTATION,
                                 skeleton->rig->joints[own->joint].rest};
    float *rotation = value->transform.r, back[4];
    anima_quat_multiply(own->frame, rotation, rotation);
    anima_quat_multiply(body->turns[bone], rotation, rotation);
    for (int up = own->parent; up >= 0 && bones[up].joint == ANIMA_NO_SLOT; up = bones[up].parent)
        if (anima_body_has(body, up))
            anima_quat_multiply(body->turns[up], rotation, rotation);
    anima_quat_invert(own->frame, back);
    anima_quat_multiply(back, rotation, rotation);
    anima_quat_normalise(rotation);

    const float *hips = body->hips;
    if (bone == ANIMA_HIPS && anima_length(hips) > 0) {
        anima_transform placed =
            facing_forward(skeleton->rig, (anima_transform){.t = {hips[0], hips[1], hips[2]}});
        anima_affine_apply(&skeleton->to_hips_parent, placed.t, true, value->transform.t);
        value->paths |= 1 << ANIMA_TRANSLATION;
    }
    return true;
}

/* Where the bone is, and how far it has turned from rest, both in model space. */
static anima_transform departure(const anima_skeleton *skeleton, const anima_transform *joints,
                                 int bone)
{
    const anima_skeleton_bone *own = &skeleton->bones[bone];
    anima_transform now = facing_forward(skeleton->rig, joints[own->joint]);
    float from_rest[4];
    anima_quat_invert(own->placed.r, from_rest);
    anima_quat_multiply(now.r, from_rest, now.r);
    return now;
}

anima_transform anima_skeleton_read(const anima_skeleton *skeleton, const anima_transform *joints,
                                    int bone)
{
    const anima_skeleton_bone *bones = skeleton->bones;
    anima_transform read = departure(skeleton, joints, bone);
    int parent = bones[bone].parent;
    while (parent >= 0 && bones[parent].joint == ANIMA_NO_SLOT)
        parent = bones[parent].parent;
    if (parent < 0)
        return read;
    anima_transform above = departure(skeleton, joints, parent);
    anima_quat_invert(above.r, above.r);
    anima_quat_multiply(above.r, read.r, read.r);
    for (int axis = 0; axis < 3; axis++)
        read.t[axis] = bones[bone].placed.t[axis] - bones[parent].placed.t[axis];
    return read;
}

anima_transform anima_skeleton_read_raw(const anima_skeleton *skeleton,
                                        const anima_transform *joints, int bone)
{
    return raw_axes(skeleton->rig, joints[skeleton->bones[bone].joint]);
}
