/* Converts humanoid poses between trackers' conventions and a model's joints. */
#include "daemon/adapters/tracking/body.h"

#include "core/base/maths.h"
#include "core/base/names.h"
#include "core/model/footing.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <uv.h>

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
        body->offsets[bone].v[0] *= -1;
        mirrored.offsets[anima_bone_opposite(bone)] = body->offsets[bone];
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
        double half = angles[i] * (i == 0 ? ANIMA_DEGREE : -ANIMA_DEGREE) / 2;
        float step[4] = {[3] = (float)anima_cos(half)};
        step[axes[i]] = (float)anima_sin(half);
        anima_quat_multiply(turn, step, turn);
    }
}

void anima_turn_to_angles(const float turn[4], float angles[3])
{
    double x = turn[0], y = turn[1], z = turn[2], w = turn[3];
    angles[0] = (float)(atan2(2 * (x * z + w * y), 1 - 2 * (x * x + y * y)) / ANIMA_DEGREE);
    angles[1] = (float)(asin(fmax(-1, fmin(1, 2 * (y * z - w * x)))) / ANIMA_DEGREE);
    angles[2] = (float)(-atan2(2 * (x * y + w * z), 1 - 2 * (x * x + z * z)) / ANIMA_DEGREE);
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

/* The turns from `bone` up to `top`, which is an ancestor or ANIMA_NO_BONE, without that one's. */
static anima_rot turn_below(const anima_body *body, int top, int bone)
{
    anima_rot turn = ANIMA_NO_ROT;
    for (; bone != top; bone = anima_bone_parent(bone))
        turn = anima_rot_mul(anima_body_turn(body, bone), turn);
    return turn;
}

/* How far a bone's parent has turned from the bone that its joint really hangs from. */
static anima_rot turn_from_carrier(const anima_body *body, const anima_t_pose_bone *own)
{
    if (own->carrier == own->parent)
        return ANIMA_NO_ROT;
    return anima_rot_mul(anima_rot_inverse(turn_below(body, ANIMA_NO_BONE, own->carrier)),
                         turn_below(body, ANIMA_NO_BONE, own->parent));
}

/* From the space of a bone's parent joint to neutral space, in the T-pose. */
static anima_affine parent_matrix(const anima_rig *rig, int bone)
{
    return anima_t_pose_matrix(rig->t_pose, rig,
                               rig->joints[rig->t_pose->bones[bone].joint].parent);
}

/* A peer knows nothing of where a model stands in its own space, so hips are measured from there.
 */
static anima_vec origin_of(const anima_t_pose *t_pose)
{
    anima_footing footing;
    anima_footing_measure(t_pose, &footing);
    return anima_footing_origin(&footing);
}

static bool is_of_leg(int bone)
{
    int left = anima_bone_on_left(bone);
    return left >= ANIMA_LEFT_UPPER_LEG && left <= ANIMA_LEFT_FOOT;
}

/* A raw translation says nothing of a bone's length unless its joint hangs from the parent bone. */
static anima_vec normalise_offset(const anima_rig *rig, int bone, const float translation[3])
{
    const anima_t_pose *t_pose = rig->t_pose;
    const anima_t_pose_bone *own = &t_pose->bones[bone];
    if (own->parent == ANIMA_NO_BONE)
        return ANIMA_VEC(0, 0, 0);
    if (rig->joints[own->joint].parent != t_pose->bones[own->parent].joint)
        return anima_t_pose_span(t_pose, own->parent, bone);
    anima_affine parent = parent_matrix(rig, bone);
    anima_vec offset;
    anima_affine_apply(&parent, translation, false, offset.v);
    return offset;
}

static void normalise_bone(anima_body *body, const anima_rig *rig, int bone)
{
    const anima_t_pose_bone *own = &rig->t_pose->bones[bone];
    anima_transform local = ANIMA_IDENTITY;
    memcpy(local.r, body->turns[bone], sizeof local.r);
    memcpy(local.t, bone == ANIMA_HIPS ? body->hips : body->offsets[bone].v, sizeof local.t);
    local = raw_axes(rig, local);

    anima_rot frame = anima_rot_of(own->frame);
    anima_rot in_t_pose = anima_rot_mul(frame, anima_rot_of(own->local.r));
    anima_rot turn =
        anima_rot_mul(anima_rot_mul(frame, anima_rot_of(local.r)), anima_rot_inverse(in_t_pose));
    anima_rot_store(anima_rot_mul(anima_rot_inverse(turn_from_carrier(body, own)), turn),
                    body->turns[bone]);

    if (bone == ANIMA_HIPS && anima_vec_length(anima_vec_of(local.t)) > 0) {
        anima_affine parent = parent_matrix(rig, bone);
        anima_vec hips = anima_affine_point(&parent, anima_vec_of(local.t));
        anima_vec_store(anima_vec_sub(hips, origin_of(rig->t_pose)), body->hips);
    }
    if (is_of_leg(bone))
        body->offsets[bone] = normalise_offset(rig, bone, local.t);
}

void anima_body_normalise(anima_body *body, const anima_rig *rig)
{
    for (int bone = 0; body->given >> bone; bone++)
        if (anima_body_has(body, bone) && anima_t_pose_has(rig->t_pose, bone))
            normalise_bone(body, rig, bone);
}

anima_vec anima_body_position(const anima_body *body, const anima_t_pose *t_pose, int bone)
{
    int parent = t_pose->bones[bone].parent;
    if (parent == ANIMA_NO_BONE)
        return bone == ANIMA_HIPS && anima_body_places_hips(body)
                   ? anima_vec_add(origin_of(t_pose), anima_vec_of(body->hips))
                   : anima_vec_of(t_pose->bones[bone].position);
    return anima_vec_add(anima_body_position(body, t_pose, parent),
                         anima_rot_apply(turn_below(body, ANIMA_NO_BONE, parent),
                                         anima_t_pose_span(t_pose, parent, bone)));
}

static void place_loose_bone(const anima_body *body, const anima_rig *rig, int bone,
                             float translation[3])
{
    const anima_t_pose *t_pose = rig->t_pose;
    int carrier = t_pose->bones[bone].carrier;
    anima_vec position = anima_body_position(body, t_pose, bone);
    if (carrier != ANIMA_NO_BONE)
        position = anima_t_pose_uncarry(t_pose, carrier, anima_body_position(body, t_pose, carrier),
                                        turn_below(body, ANIMA_NO_BONE, carrier), position);
    anima_affine parent = parent_matrix(rig, bone);
    if (anima_affine_invert(&parent, &parent))
        anima_affine_apply(&parent, position.v, true, translation);
}

bool anima_body_pose_joint(const anima_body *body, const anima_rig *rig, int bone,
                           anima_joint_value *value)
{
    if (!anima_t_pose_has(rig->t_pose, bone) || !anima_body_has(body, bone))
        return false;
    const anima_t_pose_bone *own = &rig->t_pose->bones[bone];
    *value = (anima_joint_value){(uint32_t)own->joint, 1 << ANIMA_ROTATION, own->local};
    anima_rot frame = anima_rot_of(own->frame);
    anima_rot turn =
        anima_rot_mul(turn_from_carrier(body, own), turn_below(body, own->parent, bone));
    turn = anima_rot_mul(turn, anima_rot_mul(frame, anima_rot_of(own->local.r)));
    anima_rot_store(anima_rot_mul(anima_rot_inverse(frame), turn), value->transform.r);
    if (bone == ANIMA_HIPS ? anima_body_places_hips(body) : own->carrier != own->parent) {
        place_loose_bone(body, rig, bone, value->transform.t);
        value->paths |= 1 << ANIMA_TRANSLATION;
    }
    return true;
}

/* How far a bone has turned from the T-pose, in neutral space. */
static anima_rot departure(const anima_t_pose *t_pose, anima_rot to_neutral,
                           const anima_transform *joints, int bone)
{
    const anima_t_pose_bone *own = &t_pose->bones[bone];
    return anima_rot_mul(anima_rot_mul(to_neutral, anima_split_rotation(&joints[own->joint])),
                         anima_rot_inverse(anima_rot_of(own->rotation)));
}

anima_transform anima_read_bone(const anima_rig *rig, const anima_transform *joints, int bone)
{
    const anima_t_pose *t_pose = rig->t_pose;
    const anima_t_pose_bone *own = &t_pose->bones[bone];
    anima_rot to_neutral = anima_affine_rotation(&t_pose->axes);
    anima_rot turn = departure(t_pose, to_neutral, joints, bone);
    anima_transform read = ANIMA_IDENTITY;
    if (own->parent == ANIMA_NO_BONE) {
        anima_vec place = anima_affine_point(&t_pose->axes, anima_vec_of(joints[own->joint].t));
        anima_vec_store(anima_vec_sub(place, origin_of(t_pose)), read.t);
    } else {
        turn = anima_rot_mul(anima_rot_inverse(departure(t_pose, to_neutral, joints, own->parent)),
                             turn);
        anima_vec_store(anima_t_pose_span(t_pose, own->parent, bone), read.t);
    }
    anima_rot_store(turn, read.r);
    return read;
}

anima_transform anima_read_raw_bone(const anima_rig *rig, const anima_transform *joints, int bone)
{
    return raw_axes(rig, joints[rig->t_pose->bones[bone].joint]);
}
